package codec

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/text/timefmt"
)

const tagCEFFailure = "_cefparsefailure"

func cefInputSchema() []abi.Option {
	return append(cefNamingSchema(),
		abi.Option{Name: "default_timezone", Type: abi.TypeString, Description: "With ECS names, the zone of times that name none. The default is this machine's."},
		abi.Option{Name: "raw_data_field", Type: abi.TypeField, Description: "A field for the whole line."},
	)
}

// cefReader is immutable.
type cefReader struct {
	header       []event.Path
	syslogHeader event.Path
	// raw is empty without raw_data_field.
	raw event.Path
	// names are by short key and by full name.
	names   map[string]cefName
	zone    *time.Location
	formats []*timefmt.Parser
}

func newCEFReader(options event.Value) (r *cefReader, err error) {
	r = &cefReader{names: map[string]cefName{}, zone: time.Local, syslogHeader: event.Path{"syslog"}}
	header := "cefVersion deviceVendor deviceProduct deviceVersion deviceEventClassId name severity"
	if isECS(options) {
		header = "cef.version observer.vendor observer.product observer.version event.code cef.name event.severity"
		r.syslogHeader = event.Path{"log", "syslog", "header"}
	}
	for name := range strings.FieldsSeq(header) {
		r.header = append(r.header, strings.Split(name, "."))
	}
	for _, name := range cefNames(options) {
		r.names[name.key] = name
		r.names[name.full] = name
	}
	formats := []string{"UNIX_MS", "ISO8601"}
	for _, format := range []string{"MMM dd yyyy HH:mm:ss", "MMM dd yyyy HH:mm:ss.SSSSSSSSS", "MMM dd HH:mm:ss", "MMM dd HH:mm:ss.SSSSSSSSS"} {
		formats = append(formats, format, format+" zzz")
	}
	for _, format := range formats {
		parser, err := timefmt.NewParser(format, "")
		if err != nil {
			return nil, err
		}
		r.formats = append(r.formats, parser)
	}
	if zone := options.Get("default_timezone"); zone.Exists() {
		if r.zone, err = timefmt.LoadZone(zone.Text()); err != nil {
			return nil, fmt.Errorf("default_timezone: %w", err)
		}
	}
	if raw := options.Get("raw_data_field"); raw.Exists() {
		r.raw, err = event.ParsePath(raw.Text())
	}
	return r, err
}

// read returns the event for a line. One that is not CEF is kept whole, and tagged.
func (r *cefReader) read(arena *event.Arena, line string, now time.Time) *event.Event {
	e := arena.New(arena.Time(now))
	text := line
	if len(text) > 1 && text[0] == '"' {
		text = text[1 : len(text)-1]
	}
	extensions, ok := r.readHeader(e, text)
	if ok && r.readExtensions(e, strings.TrimSpace(extensions), now) && (len(r.raw) == 0 || e.Set(r.raw, event.String(line)) == nil) {
		return e
	}
	e = arena.NewText(line, arena.Time(now))
	e.Tag(tagCEFFailure)
	return e
}

func (r *cefReader) readHeader(e *event.Event, text string) (rest string, ok bool) {
	for i, path := range r.header {
		var value string
		if value, text, ok = cutCEFHeader(text); !ok {
			return "", false
		}
		// A header's fields are distinct, so each can be set.
		if i == 0 {
			if space := strings.LastIndexByte(value, ' '); space >= 0 {
				_ = e.Set(r.syslogHeader, event.String(value[:space]))
				value = value[space+1:]
			}
			value = strings.TrimPrefix(value, "CEF:")
		}
		_ = e.Set(path, event.String(value))
	}
	return text, true
}

// cutCEFHeader returns the text before the next bar that is not escaped.
func cutCEFHeader(text string) (value, rest string, ok bool) {
	for i := 0; i < len(text); i++ {
		if text[i] == '|' {
			return unescapeCEF(text[:i], `\|`, `\|`), text[i+1:], true
		}
		if strings.HasPrefix(text[i:], `\|`) || strings.HasPrefix(text[i:], `\\`) {
			i++
		}
	}
	return "", "", false
}

// unescapeCEF replaces a backslash and a letter of escapes with the byte at that place in meanings.
func unescapeCEF(text, escapes, meanings string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	plain := make([]byte, 0, len(text))
	for i := 0; i < len(text); i++ {
		b := text[i]
		if b == '\\' && i+1 < len(text) {
			if at := strings.IndexByte(escapes, text[i+1]); at >= 0 {
				b = meanings[at]
				i++
			}
		}
		plain = append(plain, b)
	}
	return string(plain)
}

// cefKey matches a key and its equals sign.
var cefKey = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\w+(?:\.[^.=\s|\\\[\]]+)*(?:\[[0-9]+\])?=`) })

// splitExtensions returns keys and values in turn. A value runs to the white space before the next key.
func splitExtensions(text string) (pairs []string, ok bool) {
	const space = " \t\r\n"
	valueStart := 0
	for rest := text; rest != ""; {
		at := len(text) - len(rest)
		if key := cefKey().FindString(rest); key != "" {
			if at > 0 {
				pairs = append(pairs, strings.TrimRight(text[valueStart:at], space))
			}
			pairs = append(pairs, key[:len(key)-1])
			valueStart = at + len(key)
		} else if at == 0 {
			return nil, false
		}
		end := strings.IndexAny(rest, space)
		if end < 0 {
			break
		}
		rest = strings.TrimLeft(rest[end:], space)
	}
	if len(pairs) > 0 {
		pairs = append(pairs, text[valueStart:])
	}
	return pairs, true
}

func (r *cefReader) readExtensions(e *event.Event, text string, now time.Time) bool {
	pairs, ok := splitExtensions(text)
	zone := r.zone
	for pair := range slices.Chunk(pairs, 2) {
		if r.names[pair[0]].full == "deviceTimeZone" {
			if given, err := timefmt.LoadZone(pair[1]); err == nil {
				zone = given
			}
		}
	}
	for pair := range slices.Chunk(pairs, 2) {
		name, isKnown := r.names[pair[0]]
		if !isKnown {
			name.path = strings.FieldsFunc(pair[0], func(r rune) bool { return r == '[' || r == ']' })
		}
		value := event.String(unescapeCEF(pair[1], `\=nr`, "\\=\n\r"))
		if name.isTime && value.Text() == "" {
			continue
		}
		if name.isTime {
			t, isTime := r.timeOf(value.Text(), zone, now)
			ok = ok && isTime
			value = e.Arena().Time(t)
		}
		ok = ok && e.Set(name.path, value) == nil
	}
	return ok
}

func (r *cefReader) timeOf(text string, zone *time.Location, now time.Time) (time.Time, bool) {
	if space := strings.LastIndexByte(text, ' '); space > 0 && strings.Contains(text[:space], ":") {
		if named, err := timefmt.LoadZone(text[space+1:]); err == nil {
			text, zone = text[:space], named
		}
	}
	for _, format := range r.formats {
		if t, ok := format.ParseDecimals(text, false, zone, now, 9); ok {
			return t, true
		}
	}
	return time.Time{}, false
}
