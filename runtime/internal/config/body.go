package config

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/config/syntax"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
)

// body reads the inside of a block. Asking for a setting or a block is what
// makes it known there: close refuses the rest, and suggests from what was asked.
type body struct {
	*loader
	tree *syntax.Body
	// owner names the block in messages.
	owner                      string
	knownSettings, knownBlocks []string
	// advice explains names that are refused.
	advice map[string]string
	// secretOptions are the known settings that hold secrets.
	secretOptions []string
	// lacking are the required options that are not written, for close to report.
	lacking []lack
}

type lack struct {
	name string
	err  syntax.Error
}

func (l *loader) open(tree *syntax.Body, owner string) *body {
	return &body{loader: l, tree: tree, owner: owner}
}

// label returns the name of a block that takes one.
func (l *loader) label(block *syntax.Block) (string, bool) {
	if len(block.Labels) == 1 {
		return block.Labels[0].Text, true
	}
	example := "name"
	if len(block.Labels) == 0 && len(block.Body.Blocks) > 0 && block.Type != "pipeline" {
		example = block.Body.Blocks[0].Type // Logstash's filter { grok { ... } }
	}
	l.errorf(block.Range, "this block takes one name; did you mean %s %q { ... }?", block.Type, example)
	l.concealBody(block.Body)
	return "", false
}

func (l *loader) noLabel(block *syntax.Block) {
	if len(block.Labels) > 0 {
		l.errorf(block.Labels[0].Range, "a %s block takes no name", block.Type)
	}
}

// blocks returns those of some types, in source order.
func (b *body) blocks(types ...string) (found []*syntax.Block) {
	b.knownBlocks = append(b.knownBlocks, types...)
	for _, block := range b.tree.Blocks {
		if slices.Contains(types, block.Type) {
			found = append(found, block)
		}
	}
	return found
}

// section calls read for a block of settings that may be written once, and returns its place.
func (b *body) section(name string, read func(*body)) (at Range) {
	for i, block := range b.blocks(name) {
		if i > 0 {
			b.errorf(block.Range, "there is already a %s block at %s", name, place(at))
			continue
		}
		b.noLabel(block)
		at = block.Range
		inner := b.open(block.Body, name)
		read(inner)
		inner.close()
	}
	return at
}

// attribute returns a setting unevaluated, or nil.
func (b *body) attribute(name string) *syntax.Attribute {
	b.knownSettings = append(b.knownSettings, name)
	return b.written(name)
}

// written is attribute, but does not make the name known.
func (b *body) written(name string) *syntax.Attribute {
	for _, attribute := range b.tree.Attributes {
		if attribute.Name == name {
			return attribute
		}
	}
	return nil
}

// placeOf returns where the value of a setting that was written stands.
func (b *body) placeOf(name string) Range { return b.written(name).Expr.Range() }

// value returns a setting as its type. It is missing if it is null or not
// written, and also if it is wrong, which makes ok false.
func (b *body) value(rule rule) (v event.Value, ok bool) {
	attribute := b.attribute(rule.name)
	isSecret := elementType(rule.kind) == abi.TypeSecret
	if isSecret {
		b.secretOptions = append(b.secretOptions, rule.name)
	}
	if attribute == nil {
		return event.Value{}, true
	}
	if isSecret {
		b.conceal(attribute.Expr)
	}
	written, ok := b.evaluate(attribute.Expr)
	if !ok || written.Kind == abi.Null {
		return event.Value{}, ok
	}
	if isSecret {
		b.concealValue(written)
	}
	v, errs := rule.apply(b.arena, written)
	b.errors = append(b.errors, errs...)
	return v, len(errs) == 0
}

// setting is value for a setting of wasmpipe's own, as opposed to a plugin's option.
func (b *body) setting(name string, kind abi.Type, choices ...string) event.Value {
	v, _ := b.value(settingRule(name, kind, choices))
	return v
}

func (b *body) text(name, fallback string, choices ...string) string {
	if v := b.setting(name, abi.TypeString, choices...); v.Exists() {
		return v.Text()
	}
	return fallback
}

// bounded reads a whole number, a size or a duration. span describes low and high in a message.
func (b *body) bounded(name string, kind abi.Type, fallback, low, high int64, span string) int64 {
	v := b.setting(name, kind)
	if !v.Exists() {
		return fallback
	}
	n, err := strconv.ParseInt(v.Text(), 10, 64)
	if err != nil || n < low || n > high {
		b.errorf(b.placeOf(name), "%s must be %s", name, span)
		return fallback
	}
	return n
}

func (b *body) integer(name string, fallback, low, high int) int {
	span := "from " + strconv.Itoa(low) + " to " + strconv.Itoa(high)
	return int(b.bounded(name, abi.TypeInt, int64(fallback), int64(low), int64(high), span))
}

func (b *body) size(name string, fallback int64) int64 {
	return b.bounded(name, abi.TypeSize, fallback, 1, 1<<62, "above 0")
}

func (b *body) period(name string, fallback time.Duration) time.Duration {
	return time.Duration(b.bounded(name, abi.TypeDuration, int64(fallback), 1, 1<<62, "above 0"))
}

// misspells reports whether the body has something unknown that close takes to be meant as name.
// That is one mistake, so the lack of name is not reported too.
func (b *body) misspells(name string) bool {
	for _, attribute := range b.tree.Attributes {
		_, isRefused := b.advice[attribute.Name]
		if !isRefused && !slices.Contains(b.knownSettings, attribute.Name) && closest(attribute.Name, b.knownSettings) == name {
			return true
		}
	}
	for _, block := range b.tree.Blocks {
		if !slices.Contains(b.knownBlocks, block.Type) && (block.Type == name || closest(block.Type, b.knownBlocks) == name) {
			return true
		}
	}
	return false
}

// close reports the options that are lacking, and every attribute and block that was not asked for.
func (b *body) close() {
	for _, lacking := range b.lacking {
		if !b.misspells(lacking.name) {
			b.errors = append(b.errors, lacking.err)
		}
	}
	for _, attribute := range b.tree.Attributes {
		name := attribute.Name
		switch advice, isRefused := b.advice[name]; {
		case slices.Contains(b.knownSettings, name):
			continue
		case isRefused:
			b.errorf(attribute.NameRange, "%s does not support %q: %s", b.owner, name, advice)
		case slices.Contains(b.knownBlocks, name):
			b.errorf(attribute.NameRange, "%s is a block; did you mean %s { ... }, without \"=\"?", name, name)
		default:
			b.errorf(attribute.NameRange, "%s has no option %q%s", b.owner, name, suggest(name, b.knownSettings))
		}
		// It may be a secret under the wrong name.
		_, isMap := attribute.Expr.(*syntax.Map)
		if len(b.secretOptions) > 0 || isMap || isSecretName(name) {
			b.conceal(attribute.Expr)
		}
	}
	for _, block := range b.tree.Blocks {
		name := block.Type
		switch advice, isRefused := b.advice[name]; {
		case slices.Contains(b.knownBlocks, name):
			continue
		case isRefused:
			b.errorf(block.TypeRange, "%s does not support %q: %s", b.owner, name, advice)
		case slices.Contains(b.knownSettings, name):
			b.errorf(block.TypeRange, "%s is an option, not a block; did you mean %s = { ... }?", name, name)
		case slices.Contains(b.knownBlocks, "pipeline") && slices.Contains([]string{"input", "filter", "output"}, name):
			b.errorf(block.TypeRange, `%s blocks belong inside a pipeline: pipeline "main" { %s "name" { ... } }`, name, name)
		default:
			b.errorf(block.TypeRange, "%s takes no %q block%s", b.owner, name, suggest(strings.ToLower(name), b.knownBlocks))
		}
		b.concealBody(block.Body)
	}
}
