// Command starter is a filter that puts a field in upper case.
package main

import (
	"bytes"

	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

type options struct {
	Field sdk.Field `option:"field" default:"message" help:"The field to change."`
}

func init() {
	// Remove Threadsafe if the filter keeps anything from one event to the next.
	sdk.RegisterFilter(sdk.Info{Name: "starter", Version: "0.1.0", Summary: "Puts a field in upper case.", Threadsafe: true}, configure)
}

func configure(s *sdk.Setup, o *options) (sdk.Filter, error) {
	column := s.Read(o.Field)
	return sdk.EachEvent(func(e sdk.Event) {
		if text := e.Get(column); text.Kind == sdk.String {
			e.Set(o.Field, sdk.Text(bytes.ToUpper(text.Data)))
		} else {
			e.Unmatched()
		}
	}), nil
}

func main() {}
