// Package truncate is the filter that shortens strings.
package truncate

import (
	"errors"
	"unicode/utf8"

	"github.com/wasmpipe/wasmpipe/plugins/internal/logstash"
	"github.com/wasmpipe/wasmpipe/plugins/internal/values"
	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

type options struct {
	Length int         `option:"length_bytes,required" help:"The most bytes that a string keeps. A character is never split."`
	Fields []sdk.Field `option:"fields" help:"The fields to shorten, with the strings in their objects and arrays. The default is all."`
	ECS    string      `option:"ecs_compatibility" choices:"disabled,v1,v8" help:"Accepted for Logstash's sake. It changes nothing in this filter."`
}

// Register adds the filter to the module.
func Register() {
	sdk.RegisterFilter(sdk.Info{
		Name: "truncate", Version: "1.0.0", Threadsafe: true,
		Summary:     "Shortens strings to a number of bytes.",
		Unsupported: logstash.FilterAdvice(),
	}, configure)
}

func configure(s *sdk.Setup, o *options) (sdk.Filter, error) {
	if o.Length < 0 {
		return nil, errors.New("length_bytes must be 0 or more")
	}
	targets := values.ReadOrAll(s, o.Fields)
	rewriter := &values.Rewriter{FlatArrays: true, Change: func(v sdk.Value) (sdk.Value, bool) {
		if v.Kind != sdk.String || len(v.Data) <= o.Length {
			return v, false
		}
		end := o.Length
		for end > 0 && !utf8.RuneStart(v.Data[end]) {
			end--
		}
		return sdk.Text(v.Data[:end]), true
	}}
	return sdk.EachEvent(func(e sdk.Event) {
		if !targets.Rewrite(e, rewriter) {
			e.Unmatched()
		}
	}), nil
}
