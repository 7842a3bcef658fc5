// Package kv is the filter that reads key=value pairs.
package kv

import (
	"bytes"
	"slices"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/plugins/internal/logstash"
	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

type options struct {
	Source            sdk.Field          `option:"source" default:"message" help:"The field that holds the text, or an array of texts."`
	Target            sdk.Field          `option:"target" help:"The field that the pairs replace, as an object. Without one they go to the top of the event."`
	FieldSplit        string             `option:"field_split" default:" " help:"The characters between pairs, as inside a character class."`
	ValueSplit        string             `option:"value_split" default:"=" help:"The characters between a key and its value, likewise."`
	FieldSplitPattern *string            `option:"field_split_pattern" help:"A regular expression to use in place of field_split."`
	ValueSplitPattern *string            `option:"value_split_pattern" help:"A regular expression to use in place of value_split."`
	Whitespace        string             `option:"whitespace" default:"lenient" choices:"lenient,strict" help:"Whether spaces may surround the value_split."`
	Brackets          bool               `option:"include_brackets" default:"true" help:"Whether (), [] and <> enclose a value, as quotes do."`
	TrimKey           string             `option:"trim_key" help:"Characters to take off both ends of a key."`
	TrimValue         string             `option:"trim_value" help:"Characters to take off both ends of a value."`
	RemoveKey         string             `option:"remove_char_key" help:"Characters to take out of a key."`
	RemoveValue       string             `option:"remove_char_value" help:"Characters to take out of a value."`
	TransformKey      string             `option:"transform_key" choices:"lowercase,uppercase,capitalize" help:"The case for keys."`
	TransformValue    string             `option:"transform_value" choices:"lowercase,uppercase,capitalize" help:"The case for values."`
	Include           []sdk.Template     `option:"include_keys" help:"If given, the only keys to keep."`
	Exclude           []sdk.Template     `option:"exclude_keys" help:"Keys to leave out."`
	Prefix            sdk.Template       `option:"prefix" help:"Text to put before each key that is kept."`
	Defaults          sdk.Map[sdk.Value] `option:"default_keys" help:"Values for the keys that the text lacks."`
	Duplicates        bool               `option:"allow_duplicate_values" default:"true" help:"Whether a key may get the same value again."`
	Empty             bool               `option:"allow_empty_values" default:"false" help:"Whether to keep pairs without a value."`
	Recursive         bool               `option:"recursive" default:"false" help:"Whether to read pairs within values too."`
	TagOnFailure      []string           `option:"tag_on_failure" default:"[\"_kv_filter_error\"]" help:"Tags for an event in which a pair cannot be set."`
	TagOnTimeout      string             `option:"tag_on_timeout" default:"_kv_filter_timeout" help:"The tag for an event on which the matcher used up its step budget."`
	TimeoutMillis     float64            `option:"timeout_millis" default:"30000" help:"Accepted for Logstash's sake. The matcher's step budget, not a clock, stops a runaway pattern."`
	ECS               string             `option:"ecs_compatibility" choices:"disabled,v1,v8" help:"Accepted for Logstash's sake. It changes nothing in this filter."`
}

// Register adds the filter to the module.
func Register() {
	sdk.RegisterFilter(sdk.Info{
		Name: "kv", Version: "1.0.0", Threadsafe: true,
		Summary:     "Reads key=value pairs.",
		Features:    []string{abi.ServicePatternCompile, abi.ServicePatternFind},
		Unsupported: logstash.FilterAdvice(),
	}, configure)
}

// maxDepth keeps what recursive builds within the nesting that an event may have.
const maxDepth = 64

type filter struct {
	*options
	scanner          *scanner
	everyEvent       *sdk.Jobs
	keys, values     cleaner
	source, prefix   sdk.Column
	include, exclude []sdk.Column
	plain            *plainSetter // nil unless the options allow it

	// The rest is for the current event.
	event       sdk.Event
	hasTimedOut bool
	pairs       pairs
	text        []byte
	built       sdk.Builder
}

func configure(s *sdk.Setup, o *options) (_ sdk.Filter, err error) {
	f := &filter{options: o, everyEvent: sdk.AllOf(o.Source), source: s.Read(o.Source)}
	if f.scanner, err = newScanner(o); err != nil {
		return nil, err
	}
	if f.keys, err = newCleaner("key", o.TrimKey, o.RemoveKey, o.TransformKey); err != nil {
		return nil, err
	}
	if f.values, err = newCleaner("value", o.TrimValue, o.RemoveValue, o.TransformValue); err != nil {
		return nil, err
	}
	for _, key := range o.Include {
		f.include = append(f.include, s.Read(key))
	}
	for _, key := range o.Exclude {
		f.exclude = append(f.exclude, s.Read(key))
	}
	if o.Prefix.IsSet() {
		f.prefix = s.Read(o.Prefix)
	}
	if f.isPlain() {
		f.plain = new(plainSetter)
	}
	s.TagFailures(o.TagOnFailure...)
	return f.run, nil
}

func (f *filter) run(b *sdk.Batch) {
	matches := f.scanner.Find(f.everyEvent, 0)
	for i := range b.Len() {
		if e := b.Event(i); f.plain != nil && matches.Statuses[i] == sdk.StatusOK {
			if source := e.Get(f.source); source.Kind == sdk.String && f.plain.set(e, f.scanner, source.Data, matches.Spans(i), f.Empty) {
				continue
			}
		}
		f.event, f.hasTimedOut, f.text = b.Event(i), matches.Statuses[i] == sdk.StatusTimeout, f.text[:0]
		f.pairs.reset()
		if source := f.event.Get(f.source); source.Kind == sdk.String {
			f.collect(&f.pairs, source.Data, matches.Spans(i), 0)
		} else {
			for item := range source.Items() {
				if item.Kind == sdk.String {
					f.parse(&f.pairs, item.Data, 0)
				}
			}
		}
		f.assign()
	}
}

func (f *filter) parse(into *pairs, text []byte, depth int) {
	matches := f.scanner.FindIn([][]byte{text}, 0)
	f.hasTimedOut = f.hasTimedOut || matches.Statuses[0] == sdk.StatusTimeout
	f.collect(into, text, matches.Spans(0), depth)
}

func (f *filter) collect(into *pairs, text []byte, spans []int32, depth int) {
	for stride := 2 * len(f.scanner.Groups); len(spans) > 0; spans = spans[stride:] {
		key, value := f.scanner.pair(text, spans)
		if key == nil || len(value) == 0 && !f.Empty {
			continue
		}
		if f.keys.isActive {
			key = f.keys.clean(&f.text, key)
		}
		if len(f.include) > 0 && !f.lists(f.include, key) || len(f.exclude) > 0 && f.lists(f.exclude, key) {
			continue
		}
		if f.Prefix.IsSet() {
			start := len(f.text)
			f.text = append(append(f.text, f.event.Get(f.prefix).Data...), key...)
			key = f.text[start:]
		}
		if f.values.isActive {
			value = f.values.clean(&f.text, value)
		}
		switch {
		case !f.Duplicates && into.repeats(key, value):
		case f.Recursive && depth < maxDepth:
			into.add(key, f.nested(value, depth+1))
		default:
			into.add(key, sdk.Text(value))
		}
	}
}

func (f *filter) lists(keys []sdk.Column, key []byte) bool {
	return slices.ContainsFunc(keys, func(c sdk.Column) bool { return bytes.Equal(f.event.Get(c).Data, key) })
}

func (f *filter) nested(text []byte, depth int) sdk.Value {
	var inner pairs
	f.parse(&inner, text, depth)
	if len(inner.list) == 0 {
		return sdk.Text(text)
	}
	return inner.object(new(sdk.Builder))
}

func (f *filter) assign() {
	for i := range f.Defaults {
		if key := []byte(f.Defaults[i].Key); f.pairs.find(key) < 0 {
			f.pairs.add(key, f.Defaults[i].Value)
		}
	}
	f.built = f.built[:0]
	switch {
	case f.hasTimedOut:
		f.event.Tag(f.TagOnTimeout)
		f.event.Unmatched()
	case len(f.pairs.list) == 0:
		f.event.Unmatched()
	case f.Target.IsSet():
		f.event.Set(f.Target, f.pairs.object(&f.built))
	default:
		for i := range f.pairs.list {
			if p := &f.pairs.list[i]; len(p.others) == 0 {
				f.event.Set(sdk.Root().Ref(p.key), p.first)
			} else {
				f.event.Set(sdk.Root().Ref(p.key), p.value(&f.built))
			}
		}
	}
}
