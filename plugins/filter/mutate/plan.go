package mutate

import (
	"errors"
	"slices"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/plugins/internal/reference"
	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

// plan is a filter's steps, each of which works on the whole batch. Steps share
// one reading of the events until one needs a field that may have changed since.
type plan struct {
	steps []sdk.Filter
	err   error // the first fault in the options

	reading *[]sdk.Source // the columns of the latest reading
	changed []string      // the fields written since

	values  sdk.Table
	scratch sdk.Builder // holds one event's new value
}

// source is a field or a template.
type source interface {
	sdk.Source
	String() string
}

func (p *plan) run(b *sdk.Batch) {
	for _, step := range p.steps {
		step(b)
	}
}

// read puts sources in p.values for the step that is added next. It returns the
// column of the first, which the others follow.
func (p *plan) read(sources ...source) sdk.Column {
	if p.reading == nil || slices.ContainsFunc(sources, p.mayHaveChanged) {
		reading := new([]sdk.Source)
		p.steps = append(p.steps, func(*sdk.Batch) { p.values.Read(*reading...) })
		p.reading, p.changed = reading, nil
	}
	first := sdk.Column(len(*p.reading))
	for _, source := range sources {
		*p.reading = append(*p.reading, source)
	}
	return first
}

func (p *plan) mayHaveChanged(s source) bool {
	return slices.ContainsFunc(p.changed, func(field string) bool { return reference.MayOverlap(field, s.String()) })
}

func (p *plan) add(step sdk.Filter, writes ...sdk.Field) {
	p.steps = append(p.steps, step)
	for _, field := range writes {
		p.changed = append(p.changed, field.String())
	}
}

// edit adds a step that changes a field according to its value, in each event that has it.
func (p *plan) edit(field sdk.Field, change func(sdk.Event, sdk.Value)) {
	column := p.read(field)
	p.add(func(b *sdk.Batch) {
		for i := range b.Len() {
			if v := p.values.Get(i, column); v.Kind != sdk.Missing {
				change(b.Event(i), v)
			}
		}
	}, field)
}

// begin starts a new value in p.scratch.
func (p *plan) begin(kind abi.Kind) (mark int) {
	p.scratch = p.scratch[:0]
	return p.scratch.Begin(kind)
}

func (p *plan) refuse(option, reason string) {
	if p.err == nil {
		p.err = errors.New(option + ": " + reason)
	}
}

// addEach adds the steps of an option whose keys are fields.
func addEach[V any](p *plan, option string, entries sdk.Map[V], add func(sdk.Field, V)) {
	for _, entry := range entries {
		if field, err := sdk.NewField(entry.Key); err != nil {
			p.refuse(option, err.Error())
		} else {
			add(field, entry.Value)
		}
	}
}
