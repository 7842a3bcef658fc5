// Package jsonencode is the filter that turns a value into JSON text.
package jsonencode

import (
	"bytes"
	"strings"

	"github.com/wasmpipe/wasmpipe/plugins/internal/logstash"
	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

type options struct {
	Source sdk.Field `option:"source,required" help:"The field to encode."`
	Target sdk.Field `option:"target" help:"Where the text goes; by default the source."`
	ECS    string    `option:"ecs_compatibility" choices:"disabled,v1,v8" help:"Accepted for Logstash's sake. It changes nothing in this filter."`
}

// Register adds the filter to the module.
func Register() {
	sdk.RegisterFilter(sdk.Info{
		Name: "json_encode", Version: "1.0.0", Threadsafe: true,
		Summary:     "Turns a field's value into JSON text.",
		Unsupported: logstash.FilterAdvice(),
	}, configure)
}

func configure(s *sdk.Setup, o *options) (sdk.Filter, error) {
	source := s.Read(o.Source)
	if !o.Target.IsSet() {
		o.Target = o.Source
	}
	s.TagFailures("_jsongeneratefailure")
	var text []byte
	return sdk.EachEvent(func(e sdk.Event) {
		text = e.Get(source).AppendJSON(text[:0])
		e.Set(o.Target, sdk.Text(shortenEscapes(text)))
	}), nil
}

// shortenEscapes rewrites JSON in place, with \t for \u0009 and the like, as Logstash spells it.
func shortenEscapes(text []byte) []byte {
	if !bytes.Contains(text, []byte(`\u000`)) {
		return text
	}
	short := text[:0]
	for i := 0; i < len(text); i++ {
		short = append(short, text[i])
		if text[i] != '\\' {
			continue
		}
		i++
		letter := text[i]
		if letter == 'u' && text[i+3] == '0' {
			if at := strings.IndexByte("89cd", text[i+4]); at >= 0 {
				letter = "btfr"[at]
				i += len("0009")
			}
		}
		short = append(short, letter)
	}
	return short
}
