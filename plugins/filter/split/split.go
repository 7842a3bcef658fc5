// Package split is the filter that makes an event of each part of a field.
package split

import (
	"bytes"

	"github.com/wasmpipe/wasmpipe/plugins/internal/logstash"
	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

type options struct {
	Field      sdk.Field `option:"field" default:"message" help:"The field that holds an array, or text to split."`
	Terminator string    `option:"terminator" default:"\n" help:"The text between parts. One space means any run of white space."`
	Target     sdk.Field `option:"target" help:"The field that gets each part. The default is field itself."`
	ECS        string    `option:"ecs_compatibility" choices:"disabled,v1,v8" help:"Accepted for Logstash's sake. It changes nothing in this filter."`
}

// Register adds the filter to the module.
func Register() {
	sdk.RegisterFilter(sdk.Info{
		Name: "split", Version: "1.0.0", Threadsafe: true,
		Summary:     "Makes an event of each element of an array, or each part of a text.",
		Unsupported: logstash.FilterAdvice(),
	}, configure)
}

func configure(s *sdk.Setup, o *options) (sdk.Filter, error) {
	source, target := s.Read(o.Field), o.Target
	if !target.IsSet() {
		target = o.Field
	}
	emit := func(e sdk.Event, part sdk.Value) {
		if part.Exists() && (part.Kind != sdk.String || len(part.Data) > 0) {
			e.Clone().Set(target, part)
		}
	}
	return sdk.EachEvent(func(e sdk.Event) {
		switch v := e.Get(source); v.Kind {
		case sdk.Array:
			for item := range v.Items() {
				emit(e, item)
			}
		case sdk.String:
			parts := partsOf(v.Data, o.Terminator)
			if len(parts) == 1 && len(v.Data) > 0 {
				e.Unmatched()
				return
			}
			for _, part := range parts {
				emit(e, sdk.Text(part))
			}
		default:
			e.Tag("_split_type_failure")
			e.Unmatched()
			return
		}
		e.Drop()
	}), nil
}

// partsOf follows Ruby's split, keeping an empty last part.
func partsOf(text []byte, terminator string) [][]byte {
	if terminator != " " {
		return bytes.Split(text, []byte(terminator))
	}
	isSpace := func(r rune) bool { return r == ' ' || r == 0 || r >= '\t' && r <= '\r' }
	parts := bytes.FieldsFunc(text, isSpace)
	if len(text) > 0 && isSpace(rune(text[len(text)-1])) {
		parts = append(parts, nil)
	}
	return parts
}
