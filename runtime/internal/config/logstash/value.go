package logstash

import (
	"os"
	"regexp"
	"strings"
	"sync"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/config/syntax"
)

// placeholder matches ${NAME} and ${NAME:default}.
var placeholder = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$\{([a-zA-Z_.][a-zA-Z0-9_.]*)(?::([^}]*))?\}`) })

func (v *value) hasPlaceholder() bool {
	return (v.kind == text || v.kind == pattern) && strings.Contains(v.text, "${") && placeholder().MatchString(v.text)
}

// substitute returns text with env() for each placeholder, so that converted files hold no value from the environment.
func substitute(v *value) syntax.Expr {
	if !v.hasPlaceholder() {
		return syntax.NewText(v.text, v.at)
	}
	var parts []syntax.Expr
	copied := 0
	addText := func(end int) {
		if copied < end {
			parts = append(parts, syntax.NewText(v.text[copied:end], v.at))
		}
	}
	for _, match := range placeholder().FindAllStringSubmatchIndex(v.text, -1) {
		addText(match[0])
		// The name has an empty place. Messages may show that of env()'s first argument, and the string may hold a secret default.
		args := []syntax.Expr{syntax.NewText(v.text[match[2]:match[3]], syntax.Range{Filename: v.at.Filename, Start: v.at.Start, End: v.at.Start})}
		if match[4] >= 0 {
			args = append(args, syntax.NewText(v.text[match[4]:match[5]], v.at))
		}
		parts = append(parts, call("env", v.at, args...))
		copied = match[1]
	}
	addText(len(v.text))
	if len(parts) == 1 {
		return parts[0]
	}
	return &syntax.Template{Node: syntax.Node{At: v.at}, Parts: parts}
}

// resolved returns a value's text with its placeholders filled in. It reports false if a variable is not set.
func (v *value) resolved() (_ string, ok bool) {
	if !v.hasPlaceholder() {
		return v.text, true
	}
	ok = true
	return placeholder().ReplaceAllStringFunc(v.text, func(written string) string {
		name, fallback, hasFallback := strings.Cut(written[len("${"):len(written)-len("}")], ":")
		if given, isSet := os.LookupEnv(name); isSet {
			return given
		}
		ok = ok && hasFallback
		return fallback
	}), ok
}

// expr returns an option's value.
func (t *translator) expr(v *value) syntax.Expr {
	node := syntax.Node{At: v.at}
	switch v.kind {
	case number:
		return &syntax.Literal{Node: node, Value: syntax.Value{Kind: abi.Number, Text: v.text, Range: v.at}}
	case list:
		items := &syntax.List{Node: node}
		for _, item := range v.items {
			items.Items = append(items.Items, t.expr(item))
		}
		return items
	case hash:
		entries := &syntax.Map{Node: node}
		for i, key := range v.keys {
			entries.Entries = append(entries.Entries, syntax.Entry{Key: syntax.NewText(key.text, key.at), Value: t.expr(v.items[i])})
		}
		return entries
	case codec:
		t.fail(v.plugin.at, "only codec takes a name with options of its own")
	}
	return substitute(v)
}

// mergeRepeats joins the values of an option that is written more than once, as Logstash does.
func mergeRepeats(options []*option) (merged []*option) {
	places := map[string]*option{}
	for _, o := range options {
		first := places[o.name]
		switch {
		case first == nil:
			first = new(*o)
			places[o.name] = first
			merged = append(merged, first)
		case first.value.kind == hash && o.value.kind == hash:
			mergeHashes(first.value, o.value)
		case !isSame(first.value, o.value) || first.value.kind == list:
			first.value = &value{kind: list, items: append(flatten(first.value), flatten(o.value)...), at: first.value.at}
		}
	}
	return merged
}

// flatten is asList, with a hash as its keys and values in turn.
func flatten(v *value) (items []*value) {
	if v.kind != hash {
		return v.asList()
	}
	for i, key := range v.keys {
		items = append(items, &value{kind: plainText, text: key.text, at: key.at}, v.items[i])
	}
	return items
}

func mergeHashes(into, from *value) {
	places := make(map[string]int, len(into.keys))
	for i, key := range into.keys {
		places[key.text] = i
	}
	for i, key := range from.keys {
		added := from.items[i]
		switch at, isRepeat := places[key.text]; {
		case !isRepeat:
			into.keys = append(into.keys, key)
			into.items = append(into.items, added)
		case into.items[at].kind == hash && added.kind == hash:
			mergeHashes(into.items[at], added)
		case !isSame(into.items[at], added):
			into.items[at] = union(into.items[at], added)
		}
	}
}

// union returns a list of a's items, and those of b that are new.
func union(a, b *value) *value {
	items := a.asList()
	seen := map[string]bool{}
	for _, item := range items {
		seen[item.text] = item.isScalar()
	}
	for _, item := range b.asList() {
		if !item.isScalar() || !seen[item.text] {
			items = append(items, item)
		}
	}
	return &value{kind: list, items: items, at: a.at}
}

func isSame(a, b *value) bool {
	return a.isScalar() && b.isScalar() && a.text == b.text && (a.kind == number) == (b.kind == number)
}
