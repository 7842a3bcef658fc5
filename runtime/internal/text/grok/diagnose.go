package grok

import (
	"slices"
	"sort"
	"strings"
	"unicode/utf8"

	"github.com/wasmpipe/wasmpipe/runtime/internal/text/regex"
)

// maxDiagnosed bounds the compiled prefixes that a Diagnoser keeps.
const maxDiagnosed = 4096

// Failure says how far a pattern got in a text that it does not match.
type Failure struct {
	// Start and End are the bytes that the pattern before Part matched.
	Start, End int
	Part       string
	// Within names the definitions that Part is in, outermost first.
	Within []string
}

// Diagnoser explains failures to match. It belongs to one goroutine.
type Diagnoser struct {
	Library  *Library
	matcher  regex.Matcher
	prefixes map[string]*Pattern
}

// Diagnose finds the first part of a pattern that cannot be matched together with all before it.
func (d *Diagnoser) Diagnose(pattern, text string) Failure { return d.after("", pattern, text) }

// after diagnoses pattern, which follows a prefix that matches. Of several branches it takes the one that gets furthest.
func (d *Diagnoser) after(prefix, pattern, text string) (best Failure) {
	for i, parts := range branches(pattern) {
		joined := func(n int) string { return prefix + strings.Join(parts[:n], "") }
		n := sort.Search(len(parts), func(n int) bool { return d.span(joined(n+1), text) == nil })
		if n == len(parts) {
			continue
		}
		f := Failure{Part: parts[n]}
		if span := d.span(joined(n), text); span != nil {
			f.Start, f.End = int(span[0]), int(span[1])
		}
		if name, inner := d.inside(parts[n]); inner != "" {
			if deeper := d.after(joined(n), inner, text); deeper.End > f.End {
				f = deeper
				if name != "" {
					f.Within = slices.Insert(f.Within, 0, name)
				}
			}
		} else if isLiteral(parts[n]) {
			for _, part := range parts[n+1:] {
				if !isLiteral(part) {
					break
				}
				f.Part += part
			}
		}
		if i == 0 || f.End > best.End {
			best = f
		}
	}
	return best
}

// inside returns what a part that must match once is made of, if that is worth a closer look.
func (d *Diagnoser) inside(part string) (name, inner string) {
	if ref := nextReference(part, 0); ref.start == 0 && ref.end == len(part) {
		inner, _ = d.Library.lookUp(ref.name)
		if strings.Contains(inner, "%{") {
			return ref.name, inner
		}
	} else if inner, ok := strings.CutPrefix(part, "(?:"); ok && strings.HasSuffix(inner, ")") {
		return "", inner[:len(inner)-1]
	}
	return "", ""
}

func (d *Diagnoser) span(pattern, text string) []int32 {
	compiled, ok := d.prefixes[pattern]
	if !ok {
		if d.prefixes == nil || len(d.prefixes) >= maxDiagnosed {
			d.prefixes = map[string]*Pattern{}
		}
		compiled, _ = d.Library.Compile(pattern, Options{}) // one that cannot stand alone counts as failing
		d.prefixes[pattern] = compiled
	}
	if compiled == nil || d.matcher.Find(compiled.Regexp, text, 0, regex.DefaultBudget(len(text))) != regex.Match {
		return nil
	}
	return d.matcher.Spans()
}

func isLiteral(part string) bool {
	return utf8.RuneCountInString(part) == 1 || len(part) == 2 && part[0] == '\\' && !isNameChar(rune(part[1]))
}

// branches splits a valid pattern at its outermost |, and each branch into atoms with their repeats.
func branches(pattern string) [][]string {
	all := [][]string{nil}
	for pattern != "" {
		size, parts := atomSize(pattern), &all[len(all)-1]
		switch atom := pattern[:size]; {
		case atom == "|":
			all = append(all, nil)
		case len(*parts) > 0 && (strings.Contains("?*+", atom) || atom[0] == '{' && size > 1):
			(*parts)[len(*parts)-1] += atom
		default:
			*parts = append(*parts, atom)
		}
		pattern = pattern[size:]
	}
	return all
}

func atomSize(pattern string) int {
	through := func(closer string) int { return max(strings.Index(pattern, closer)+1, 1) }
	_, size := utf8.DecodeRuneInString(pattern)
	switch pattern[0] {
	case '%':
		if ref := nextReference(pattern, 0); ref.start == 0 {
			return ref.end
		}
	case '{':
		if strings.Trim(pattern[1:max(through("}")-1, 1)], "0123456789,") == "" {
			return through("}")
		}
	case '\\':
		if len(pattern) > 2 && strings.Contains("pPx", pattern[1:2]) && pattern[2] == '{' {
			return through("}")
		}
		if strings.HasPrefix(pattern, `\k<`) {
			return through(">")
		}
		_, escaped := utf8.DecodeRuneInString(pattern[1:])
		return 1 + escaped
	case '(':
		for size < len(pattern) && pattern[size] != ')' {
			size += atomSize(pattern[size:])
		}
		return min(size+1, len(pattern))
	case '[':
		return classSize(pattern)
	}
	return size
}

func classSize(pattern string) int {
	i := len(pattern) - len(strings.TrimPrefix(strings.TrimPrefix(pattern[1:], "^"), "]"))
	for depth := 1; depth > 0 && i < len(pattern); i++ {
		switch pattern[i] {
		case '\\':
			i++
		case '[':
			depth++
		case ']':
			depth--
		}
	}
	return min(i, len(pattern))
}
