// Package json is the filter that parses the JSON text in a field.
package json

import (
	"bytes"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/plugins/internal/logstash"
	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

type options struct {
	Source       sdk.Field `option:"source,required" help:"The field that holds JSON text."`
	Target       sdk.Field `option:"target" help:"The field that gets the value. Without one, the value must be an object, whose members go to the top of the event."`
	SkipInvalid  bool      `option:"skip_on_invalid_json" default:"false" help:"Let an event whose source is not JSON pass untagged."`
	TagOnFailure []string  `option:"tag_on_failure" default:"[\"_jsonparsefailure\"]" help:"Tags for an event whose source cannot be parsed or assigned."`
	ECS          string    `option:"ecs_compatibility" choices:"disabled,v1,v8" help:"Accepted for Logstash's sake. It changes nothing in this filter."`
}

// Register adds the filter to the module.
func Register() {
	sdk.RegisterFilter(sdk.Info{
		Name: "json", Version: "1.0.0", Threadsafe: true,
		Summary:     "Parses the JSON text in a field.",
		Features:    []string{abi.ServiceJSONParse},
		Unsupported: logstash.FilterAdvice(),
	}, configure)
}

type filter struct {
	*options
	jobs                  *sdk.Jobs
	target                sdk.Field
	invalid, unassignable string

	unparsed []sdk.Event
	sources  sdk.Table
}

func configure(s *sdk.Setup, o *options) (sdk.Filter, error) {
	s.TagFailures(o.TagOnFailure...)
	f := &filter{
		options: o, jobs: sdk.AllOf(o.Source), target: sdk.Root(),
		invalid:      o.Source.String() + " is not JSON text",
		unassignable: o.Source.String() + " is not a JSON object, so it needs a target",
	}
	if o.Target.IsSet() {
		f.target, f.unassignable = o.Target, "cannot set "+o.Target.String()
	}
	return f.run, nil
}

func (f *filter) run(b *sdk.Batch) {
	f.unparsed = f.unparsed[:0]
	for i, status := range sdk.ParseJSON(f.jobs, f.target) {
		if status == sdk.StatusOK {
			continue
		}
		switch e := b.Event(i); status {
		case sdk.StatusMissing:
			e.Unmatched()
		case sdk.StatusUnassignable:
			e.Fail(f.unassignable)
		default:
			f.unparsed = append(f.unparsed, e)
		}
	}
	if len(f.unparsed) == 0 {
		return
	}
	f.sources.ReadEvents(f.unparsed, f.Source)
	for row, e := range f.unparsed {
		f.settle(e, f.sources.Get(row, 0))
	}
}

// settle follows Logstash, where false counts as no source and blank text parses as null.
func (f *filter) settle(e sdk.Event, source sdk.Value) {
	blank := source.Kind == sdk.String && len(bytes.TrimLeft(source.Data, " \t\r\n")) == 0
	switch {
	case blank && f.Target.IsSet():
		e.Set(f.Target, sdk.Value{Kind: sdk.Null})
	case blank:
		e.Fail(f.unassignable)
	case f.SkipInvalid || source.Kind == sdk.False:
		e.Unmatched()
	default:
		e.Fail(f.invalid)
	}
}
