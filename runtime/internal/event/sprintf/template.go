// Package sprintf expands %{field} and %{+time format} in text, as Logstash does.
package sprintf

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/text/timefmt"
)

// Template is compiled text. It is immutable.
type Template struct {
	source string
	parts  []part
	escape Escape
	limit  int
}

// maxExpansion stops a template that repeats a large field from using all memory.
const maxExpansion = 256 << 20

type partKind uint8

const (
	literal partKind = iota
	fieldValue
	formattedTime
	epochSeconds
	clockTime
)

type part struct {
	kind      partKind
	text      string // as written
	path      event.Path
	formatter *timefmt.Formatter
}

// Compile reads a template. An unclosed %{ is plain text.
func Compile(text string) (*Template, error) { return CompileEscaped(text, Verbatim) }

// CompileEscaped reads a template that escapes the fields that it expands.
func CompileEscaped(text string, escape Escape) (*Template, error) {
	t := &Template{source: text, escape: escape, limit: maxExpansion}
	for rest := text; rest != ""; {
		start, end := nextPlaceholder(rest)
		if start > 0 {
			t.parts = append(t.parts, part{text: rest[:start]})
		}
		if start < end {
			p, err := compilePlaceholder(rest[start:end])
			if err != nil {
				return nil, fmt.Errorf("in %s: %w", rest[start:end], err)
			}
			t.parts = append(t.parts, p)
		}
		rest = rest[end:]
	}
	return t, nil
}

// nextPlaceholder returns an empty range at the end of text if there is none.
func nextPlaceholder(text string) (start, end int) {
	start = strings.Index(text, "%{")
	if start < 0 {
		return len(text), len(text)
	}
	closer := "}"
	if strings.HasPrefix(text[start:], "%{{") {
		closer = "}}"
	}
	size := strings.Index(text[start:], closer)
	if size < 0 {
		return len(text), len(text)
	}
	return start, start + size + len(closer)
}

func compilePlaceholder(text string) (p part, err error) {
	p.text = text
	switch inner := text[2 : len(text)-1]; {
	case inner == "":
	case inner == "+%s":
		p.kind = epochSeconds
	case inner == "{TIME_NOW}":
		p.kind = clockTime
	case inner[0] == '+':
		p.kind = formattedTime
		p.formatter, err = timefmt.NewFormatter(inner[1:], timefmt.Joda)
	case inner[0] == '{':
		p.kind = formattedTime
		p.formatter, err = timefmt.NewFormatter(inner[1:len(inner)-1], timefmt.JavaTime)
	default:
		p.kind = fieldValue
		p.path, err = event.ParsePath(inner)
	}
	return p, err
}

// Limit stops expansion once the text is longer than size. Call it before the template is shared.
func (t *Template) Limit(size int) { t.limit = min(size, maxExpansion) }

// String returns the template as written.
func (t *Template) String() string { return t.source }

// IsConstant reports whether the template has nothing to expand.
func (t *Template) IsConstant() bool {
	return len(t.parts) == 0 || len(t.parts) == 1 && t.parts[0].kind == literal
}

// Append appends the text for e. A field that is missing or null leaves its
// placeholder as written, a missing timestamp leaves nothing, and either makes
// complete false.
func (t *Template) Append(dst []byte, e *event.Event, now func() time.Time) (_ []byte, complete bool) {
	complete = true
	for i := range t.parts {
		switch p := &t.parts[i]; p.kind {
		case literal:
			dst = append(dst, p.text...)
		case clockTime:
			dst = timefmt.AppendTimestamp(dst, now())
		case fieldValue:
			if v := e.Get(p.path); v.Exists() && len(dst) <= t.limit {
				dst = t.escape.apply(AppendValue(dst, v), len(dst))
			} else {
				dst, complete = append(dst, p.text...), false
			}
		default:
			switch at, ok := e.Time(); {
			case !ok:
				complete = false
			case p.kind == epochSeconds:
				dst = strconv.AppendInt(dst, at.Unix(), 10)
			default:
				dst = p.formatter.Append(dst, at)
			}
		}
	}
	return dst, complete
}

// Render is Append into the event's arena.
func (t *Template) Render(e *event.Event, now func() time.Time) (text string, complete bool) {
	if t.IsConstant() {
		return t.source, true
	}
	arena := e.Arena()
	scratch, complete := t.Append(arena.Scratch[:0], e, now)
	arena.Scratch = scratch
	return arena.Copy(scratch), complete
}

// AppendValue appends v as sprintf shows it: arrays joined with commas, objects as JSON.
func AppendValue(dst []byte, v event.Value) []byte {
	switch v.Kind() {
	case abi.Object:
		return v.AppendJSON(dst)
	case abi.Array:
		for i := range v.Len() {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = AppendValue(dst, v.Index(i))
		}
		return dst
	}
	return append(dst, v.Text()...)
}
