package grok

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agext/levenshtein"

	"github.com/wasmpipe/wasmpipe/runtime/internal/text/regex"
)

const maxDepth = 64

// expansion writes out one pattern with its references replaced.
type expansion struct {
	library *Library
	options Options
	out     strings.Builder
	open    []string // the definitions being expanded, outermost first
	pieces  []piece
	used    []string // the user's definitions that were expanded, innermost first
}

// piece records where a stretch of the output was written.
type piece struct {
	outOffset      int
	name, source   string
	offset, length int
}

// reference is %{name} or %{name:capture}, found at source[start:end].
type reference struct {
	start, end    int
	name, capture string
}

func (e *expansion) expand(source string) error {
	owner := ""
	if len(e.open) > 0 {
		owner = e.open[len(e.open)-1]
	}
	for pos := 0; ; {
		ref := nextReference(source, pos)
		e.pieces = append(e.pieces, piece{e.out.Len(), owner, source, pos, ref.start - pos})
		if e.out.Len()+ref.start-pos > regex.MaxPatternBytes {
			return fmt.Errorf("pattern expands to more than %d bytes", regex.MaxPatternBytes)
		}
		e.out.WriteString(source[pos:ref.start])
		if ref.name == "" {
			return nil
		}
		if err := e.check(ref, source[ref.start:ref.end]); err != nil {
			return e.library.within(owner, err)
		}
		if err := e.insert(ref); err != nil {
			return err
		}
		pos = ref.end
	}
}

func (e *expansion) insert(ref reference) error {
	if e.library.lacksPattern(ref.name) {
		return e.library.within(ref.name, errors.New("the line has no pattern; it must be a name, a space and a pattern"))
	}
	switch {
	case ref.capture != "":
		e.out.WriteString("(?<" + strings.TrimSuffix(ref.capture, ":string") + ">")
	case e.options.CaptureUnnamed:
		e.out.WriteString("(?<" + ref.name + ">")
	default:
		e.out.WriteString("(?:")
	}
	e.open = append(e.open, ref.name)
	definition, _ := e.library.lookUp(ref.name)
	err := e.expand(definition)
	e.open = e.open[:len(e.open)-1]
	e.out.WriteByte(')')
	if _, isUsers := e.library.definitions[ref.name]; isUsers {
		e.used = append(e.used, ref.name)
	}
	return err
}

func (e *expansion) check(ref reference, text string) error {
	if !strings.HasSuffix(text, "}") {
		return fmt.Errorf("%.60s lacks its closing }", text)
	}
	if _, ok := e.library.lookUp(ref.name); !ok {
		return fmt.Errorf("unknown pattern %%{%s}%s", ref.name, e.library.suggestion(ref.name))
	}
	if i := slices.Index(e.open, ref.name); i >= 0 {
		return fmt.Errorf("pattern refers to itself: %s -> %s", strings.Join(e.open[i:], " -> "), ref.name)
	}
	if len(e.open) >= maxDepth {
		return fmt.Errorf("patterns refer to each other more than %d deep", maxDepth)
	}
	if !strings.Contains(text, ":") {
		return nil
	}
	// A colon inside [brackets] is part of the field's name.
	tail := ref.capture[strings.LastIndexByte(ref.capture, ']')+1:]
	_, typ, typed := strings.Cut(tail, ":")
	switch {
	case ref.capture == "" || ref.capture[0] == ':':
		return fmt.Errorf("%s has an empty field name", text)
	case strings.Contains(ref.capture, ">") || ref.capture[0] == '=' || ref.capture[0] == '!':
		return fmt.Errorf("%s: a field name cannot hold > or start with = or an exclamation mark", text)
	case typed && typ != "int" && typ != "long" && typ != "float" && typ != "string":
		return fmt.Errorf("%s: unknown type %q; the types are int and float", text, typ)
	}
	return nil
}

// nextReference finds the first reference from pos on. Without one it returns
// an empty reference at the end of source.
func nextReference(source string, pos int) reference {
	for {
		i := strings.Index(source[pos:], "%{")
		if i < 0 {
			return reference{start: len(source)}
		}
		ref := reference{start: pos + i}
		pos += i + 2
		rest := strings.TrimLeftFunc(source[pos:], isNameChar)
		ref.name = source[pos : len(source)-len(rest)]
		// %{2} is a repeated percent sign.
		if strings.Trim(ref.name, "0123456789") == "" || rest != "" && rest[0] != ':' && rest[0] != '}' {
			continue
		}
		ref.end = len(source)
		if end := strings.IndexAny(rest, "{}"); end >= 0 {
			ref.capture = strings.TrimPrefix(rest[:end], ":")
			ref.end = pos + len(ref.name) + end + 1
		}
		return ref
	}
}

func isNameChar(r rune) bool {
	return r == '_' || '0' <= r && r <= '9' || 'A' <= r && r <= 'Z' || 'a' <= r && r <= 'z'
}

// suggestion offers the defined name closest to a misspelled one, if any is close.
func (l *Library) suggestion(name string) string {
	if len(name) > 100 {
		return ""
	}
	best, limit := "", 2+len(name)/4
	for _, known := range l.names() {
		if d := levenshtein.Distance(strings.ToUpper(name), strings.ToUpper(known), nil); d < limit {
			best, limit = known, d
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf("; did you mean %%{%s}?", best)
}
