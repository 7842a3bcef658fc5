package codec

import (
	"bytes"
	"encoding/json"
	"fmt"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event/sprintf"
)

// NewEncoder returns an output codec. The zero Spec is the default, json_lines.
func NewEncoder(spec Spec) (Encoder, error) {
	switch spec.Name {
	case "", "json_lines", "json":
		return appendJSONLine, nil
	case "pretty":
		return appendPretty, nil
	case "rubydebug":
		return newRubyDebug(spec.Options.Get("metadata").Text() == "true"), nil
	case "dots":
		return func(dst []byte, _ *event.Event) []byte { return append(dst, '.') }, nil
	case "cef":
		return newCEFEncoder(spec.Options)
	case "line", "plain":
		format, err := sprintf.Compile(textOption(spec.Options, "format", defaultFormat))
		if err != nil {
			return nil, fmt.Errorf("codec %q: format: %w", spec.Name, err)
		}
		return func(dst []byte, e *event.Event) []byte {
			dst, _ = format.Append(dst, e, time.Now)
			return append(dst, '\n')
		}, nil
	}
	return nil, unknownCodec(spec.Name, OutputSchemas())
}

func appendJSONLine(dst []byte, e *event.Event) []byte { return append(e.AppendJSON(dst), '\n') }

func appendPretty(dst []byte, e *event.Event) []byte {
	indented := bytes.NewBuffer(dst)
	if json.Indent(indented, e.AppendJSON(nil), "", "  ") != nil {
		// Indent has a limit on nesting of its own.
		return appendJSONLine(dst, e)
	}
	return append(indented.Bytes(), '\n')
}
