package expression

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/wasmpipe/wasmpipe/runtime/internal/config/syntax"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/text/regex"
)

// pattern compiles the argument at i. It returns nil after an error.
func (c *compiler) pattern(expr *syntax.Call, i int, written event.Value) *regex.Regexp {
	text, ok := c.fixedText(expr, i, "pattern", written)
	if !ok {
		return nil
	}
	compiled, err := regex.Compile(text, regex.Options{})
	if err != nil {
		c.fail(expr.Args[i].Range(), "bad pattern: %v", err)
	}
	return compiled
}

// eachMatch calls visit with the spans of each match until it returns false. It reports false after a failure.
func (s *state) eachMatch(pattern *regex.Regexp, subject string, visit func(spans []int32) bool) bool {
	budget := regex.DefaultBudget(len(subject))
	for from := 0; from <= len(subject); {
		result := s.matcher.Find(pattern, subject, from, budget)
		s.Spend(s.matcher.Steps())
		budget -= s.matcher.Steps()
		if result == regex.OutOfSteps {
			s.refuse("the match took too many steps")
			return false
		}
		if result == regex.NoMatch || !visit(s.matcher.Spans()) {
			break
		}
		spans := s.matcher.Spans()
		from = int(spans[1])
		if spans[0] == spans[1] {
			_, size := utf8.DecodeRuneInString(subject[from:])
			from += max(size, 1)
		}
	}
	return true
}

func group(subject string, spans []int32, i int) event.Value {
	if spans[2*i] < 0 {
		return event.Null()
	}
	return event.String(subject[spans[2*i]:spans[2*i+1]])
}

// captured returns a match as Terraform does: a map of the named groups, or else a list of the groups, or else the text.
func (s *state) captured(pattern *regex.Regexp, subject string, spans []int32) event.Value {
	names := pattern.GroupNames()
	if len(names) == 1 {
		return group(subject, spans, 0)
	}
	if !slices.ContainsFunc(names, func(name string) bool { return name != "" }) {
		list := s.arena.Array()
		for i := 1; i < len(names); i++ {
			list = s.append(list, group(subject, spans, i))
		}
		return list
	}
	object := s.arena.Object()
	for i, name := range names {
		if name != "" && !object.Get(name).Exists() {
			object = s.put(object, name, group(subject, spans, i))
		}
	}
	return object
}

// firstMatch returns a missing value if there is none.
func (s *state) firstMatch(pattern *regex.Regexp, subject string) (match event.Value) {
	s.eachMatch(pattern, subject, func(spans []int32) bool {
		match = s.captured(pattern, subject, spans)
		return false
	})
	return match
}

func (c *compiler) captures(expr *syntax.Call, args []operand) native {
	pattern := c.pattern(expr, 1, args[1].value)
	return func(s *state, args []event.Value) event.Value { return s.firstMatch(pattern, args[0].Text()) }
}

func (c *compiler) regex(expr *syntax.Call, args []operand) native {
	pattern := c.pattern(expr, 0, args[0].value)
	return func(s *state, args []event.Value) event.Value {
		if match := s.firstMatch(pattern, args[1].Text()); match.Exists() {
			return match
		}
		return s.refuse("the pattern does not match; captures() gives null instead")
	}
}

func (c *compiler) regexAll(expr *syntax.Call, args []operand) native {
	pattern := c.pattern(expr, 0, args[0].value)
	return func(s *state, args []event.Value) event.Value {
		subject := args[1].Text()
		list := s.arena.Array()
		s.eachMatch(pattern, subject, func(spans []int32) bool {
			list = s.append(list, s.captured(pattern, subject, spans))
			return true
		})
		return list
	}
}

// replace takes fixed text between slashes for a pattern. Text from an event is never one.
func (c *compiler) replace(expr *syntax.Call, args []operand) native {
	old := args[1].value.Text()
	if len(old) < 2 || old[0] != '/' || old[len(old)-1] != '/' {
		return replaceText
	}
	pattern := c.pattern(expr, 1, event.String(old[1:len(old)-1]))
	expands := args[2].isConstant
	return func(s *state, args []event.Value) event.Value {
		subject, replacement := args[0].Text(), args[2].Text()
		text := s.scratch[:0]
		copied := 0
		ok := s.eachMatch(pattern, subject, func(spans []int32) bool {
			text = append(text, subject[min(copied, int(spans[0])):spans[0]]...)
			copied = int(spans[1])
			s.afford(len(replacement))
			if expands {
				text = s.expand(text, replacement, pattern, subject, spans)
			} else {
				text = append(text, replacement...)
			}
			return true
		})
		if !ok {
			return event.Null()
		}
		return s.text(append(text, subject[copied:]...))
	}
}

func replaceText(s *state, args []event.Value) event.Value {
	subject, old, replacement := args[0].Text(), args[1].Text(), args[2].Text()
	s.afford(len(subject) + strings.Count(subject, old)*len(replacement))
	return event.String(strings.ReplaceAll(subject, old, replacement))
}

// expand appends a replacement, in which $1, $name and ${name} stand for groups, and $$ for $.
func (s *state) expand(dst []byte, replacement string, pattern *regex.Regexp, subject string, spans []int32) []byte {
	for {
		before, rest, found := strings.Cut(replacement, "$")
		dst = append(dst, before...)
		if !found {
			return dst
		}
		name, after := cutGroupName(rest)
		if name == "" {
			dst = append(dst, '$')
			replacement = strings.TrimPrefix(rest, "$")
			continue
		}
		replacement = after
		for i, groupName := range pattern.GroupNames() {
			if name == groupName || name == strconv.Itoa(i) {
				text := group(subject, spans, i).Text()
				s.afford(len(text))
				dst = append(dst, text...)
			}
		}
	}
}

func cutGroupName(text string) (name, rest string) {
	if end := strings.IndexByte(text, '}'); strings.HasPrefix(text, "{") && end > 0 {
		return text[1:end], text[end+1:]
	}
	rest = strings.TrimLeftFunc(text, func(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) })
	return text[:len(text)-len(rest)], rest
}
