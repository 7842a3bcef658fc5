package codec

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event/sprintf"
)

// cefHeader has the options that fill the header, in its order, with their defaults.
var cefHeader = [...][2]string{
	{"vendor", "Elasticsearch"}, {"product", "Logstash"}, {"version", "1.0"}, {"signature", "Logstash"}, {"name", "Logstash"}, {"severity", "6"},
}

func cefOutputSchema() (options []abi.Option) {
	for _, part := range cefHeader {
		options = append(options, abi.Option{Name: part[0], Type: abi.TypeTemplate, Default: part[1], Description: "The header's " + part[0] + "."})
	}
	return slices.Concat(options, cefNamingSchema(), []abi.Option{
		{Name: "fields", Type: abi.ListOf(abi.TypeField), Description: "The fields to write as extensions."},
		{Name: "reverse_mapping", Type: abi.TypeBool, Default: false, Description: "Whether extensions have their short keys, such as src."},
	})
}

type cefWriter struct {
	header []*sprintf.Template
	// keys has the key for each of paths.
	paths                       []event.Path
	keys                        []string
	headerEscaper, valueEscaper *strings.Replacer
}

func newCEFEncoder(options event.Value) (Encoder, error) {
	w := &cefWriter{
		headerEscaper: strings.NewReplacer(`\`, `\\`, "|", `\|`, "\r\n", " ", "\n", " ", "\r", " "),
		valueEscaper:  strings.NewReplacer(`\`, `\\`, "=", `\=`, "\r\n", `\n`, "\n", `\n`, "\r", `\n`),
	}
	for _, part := range cefHeader {
		template, err := sprintf.Compile(textOption(options, part[0], part[1]))
		if err != nil {
			return nil, fmt.Errorf(`codec "cef": %s: %w`, part[0], err)
		}
		w.header = append(w.header, template)
	}
	names := cefNames(options)
	isShort := textOption(options, "reverse_mapping", "false") == "true"
	for _, field := range options.Get("fields").All() {
		path, _ := event.AppendPath(nil, field.Text()) // a malformed reference is one key
		w.paths = append(w.paths, path)
		w.keys = append(w.keys, cefKeyOf(path, names, isShort))
	}
	return w.append, nil
}

func cefKeyOf(path event.Path, names []cefName, isShort bool) string {
	for _, name := range slices.Backward(names) {
		if !slices.Equal(path, name.path) && !slices.Equal(path, event.Path{name.full}) {
			continue
		}
		if isShort {
			return name.key
		}
		return name.full
	}
	return strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			return -1
		}
		return r
	}, path.String())
}

func (w *cefWriter) append(dst []byte, e *event.Event) []byte {
	dst = append(dst, "CEF:0|"...)
	for i, template := range w.header {
		expanded, _ := template.Append(nil, e, time.Now)
		text := w.headerEscaper.Replace(string(expanded))
		if cefHeader[i][0] == "severity" {
			text = cefSeverity(text)
		}
		dst = append(append(dst, cmp.Or(text, cefHeader[i][1])...), '|')
	}
	start := len(dst)
	for i, path := range w.paths {
		v := e.Get(path)
		if !v.Exists() {
			continue
		}
		text := v.Text()
		if v.IsContainer() {
			text = string(v.AppendJSON(nil))
		}
		if len(dst) > start {
			dst = append(dst, ' ')
		}
		dst = append(append(append(dst, w.keys[i]...), '='), w.valueEscaper.Replace(text)...)
	}
	return append(dst, '\n')
}

// cefSeverity returns "" unless text is a whole number from 0 to 10.
func cefSeverity(text string) string {
	n, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil || n < 0 || n > 10 || n != math.Trunc(n) {
		return ""
	}
	return strconv.Itoa(int(n))
}
