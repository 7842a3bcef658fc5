// Package dissect is the filter that cuts text at fixed delimiters.
package dissect

import (
	"errors"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/plugins/internal/logstash"
	"github.com/wasmpipe/wasmpipe/plugins/internal/values"
	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

type options struct {
	Mapping      sdk.Map[string] `option:"mapping" help:"For each field, the pattern to cut it by. They apply in order, so one may cut what another gave."`
	Convert      sdk.Map[string] `option:"convert_datatype" help:"For each field, int or float. It applies after add_field and the like, and also without a match."`
	TagOnFailure []string        `option:"tag_on_failure" default:"[\"_dissectfailure\"]" help:"Tags for an event whose text does not fit its pattern."`
	ECS          string          `option:"ecs_compatibility" choices:"disabled,v1,v8" help:"Accepted for Logstash's sake. It changes nothing in this filter."`
}

// Register adds the filter to the module.
func Register() {
	sdk.RegisterFilter(sdk.Info{
		Name: "dissect", Version: "1.0.0", Threadsafe: true,
		Summary:     "Cuts text at fixed delimiters.",
		Features:    []string{abi.ServicePatternCompile, abi.ServicePatternBind, abi.ServicePatternExtract},
		Unsupported: logstash.FilterAdvice(),
	}, configure)
}

type filter struct {
	mappings    []*mapping
	conversions []*conversion
	failureTags []string
	// decoratesEarly is set if a later step must see what add_field and the like did.
	decoratesEarly bool

	unread  []sdk.Event
	sources sdk.Table
	jobs    sdk.Jobs
}

func configure(s *sdk.Setup, o *options) (sdk.Filter, error) {
	f := &filter{failureTags: o.TagOnFailure, decoratesEarly: len(o.Mapping) != 1 || len(o.Convert) > 0}
	for _, entry := range o.Mapping {
		m, err := newMapping(entry.Key, entry.Value)
		if err != nil {
			return nil, errors.New("mapping of " + entry.Key + ": " + err.Error())
		}
		f.mappings = append(f.mappings, m)
	}
	for _, entry := range o.Convert {
		c, err := newConversion(entry.Key, entry.Value)
		if err != nil {
			return nil, err
		}
		f.conversions = append(f.conversions, c)
	}
	s.TagFailures(o.TagOnFailure...)
	return f.run, nil
}

func (f *filter) run(b *sdk.Batch) {
	if f.decoratesEarly {
		b.All().Unmatched()
	}
	for _, m := range f.mappings {
		f.apply(b, m)
	}
	for _, c := range f.conversions {
		c.apply(b)
	}
}

func (f *filter) apply(b *sdk.Batch, m *mapping) {
	f.unread = f.unread[:0]
	if m.isPlain() {
		for i, status := range sdk.Extract(m.everyEvent, m.extractor) {
			if status == sdk.StatusMissing || status == sdk.StatusWrongType {
				f.unread = append(f.unread, b.Event(i))
			} else if status != sdk.StatusOK || f.decoratesEarly {
				f.settle(b.Event(i), status)
			}
		}
	} else {
		for i := range b.Len() {
			f.unread = append(f.unread, b.Event(i))
		}
	}
	if len(f.unread) == 0 {
		return
	}
	f.sources.ReadEvents(f.unread, m.source)
	f.jobs.Reset()
	m.texts = m.texts[:0]
	for row, e := range f.unread {
		if source := f.sources.Get(row, 0); source.Kind == sdk.Missing {
			e.Unmatched()
		} else {
			m.texts = append(m.texts, values.Text(source))
			f.jobs.Add(e, sdk.Text(m.texts[len(m.texts)-1]))
		}
	}
	for i, status := range m.cut(&f.jobs) {
		f.settle(f.jobs.Event(i), status)
	}
}

func (f *filter) settle(e sdk.Event, status sdk.Status) {
	if status != sdk.StatusOK {
		for _, tag := range f.failureTags {
			e.Tag(tag)
		}
		e.Unmatched()
	} else if f.decoratesEarly {
		e.Decorate()
	}
}
