// Package translate is the filter that looks values up in a dictionary.
package translate

import (
	"errors"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/plugins/internal/logstash"
	"github.com/wasmpipe/wasmpipe/plugins/internal/reference"
	"github.com/wasmpipe/wasmpipe/plugins/internal/values"
	"github.com/wasmpipe/wasmpipe/plugins/internal/watched"
	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

type options struct {
	Source       sdk.Field          `option:"source" help:"The field to look up. It is required."`
	Target       sdk.Field          `option:"target" help:"The field that gets the result. The default is translation."`
	Field        sdk.Field          `option:"field" help:"The old name of source."`
	Destination  sdk.Field          `option:"destination" help:"The old name of target."`
	Dictionary   sdk.Map[sdk.Value] `option:"dictionary" help:"The keys and their values."`
	Path         string             `option:"dictionary_path" grant:"file_read" help:"A .csv, .json, .yml or .yaml file of keys and values, in place of dictionary."`
	Exact        bool               `option:"exact" default:"true" help:"If false, every key that occurs in the text is replaced there."`
	Regex        bool               `option:"regex" default:"false" help:"Whether, with exact, keys are regular expressions. The first that matches wins."`
	Fallback     sdk.Template       `option:"fallback" help:"The result for a value that is not found."`
	Override     *bool              `option:"override" help:"Whether to replace a target that is there. The default is false, unless target is source."`
	IterateOn    sdk.Field          `option:"iterate_on" help:"An array. If it is source, its elements are looked up; otherwise source and target are fields of each element."`
	Interval     float64            `option:"refresh_interval" default:"1" help:"Seconds between looks at whether the file has changed, or 0 for none."`
	Behaviour    string             `option:"refresh_behaviour" default:"merge" choices:"merge,replace" help:"Whether keys that have left the file are kept."`
	MaxSize      sdk.Size           `option:"max_file_size" default:"8MiB" help:"The largest file to load."`
	MaxEntries   int64              `option:"max_file_entries" default:"200000" help:"The most entries in a file."`
	TagOnTimeout string             `option:"tag_on_timeout" default:"_translatetimeout" help:"The tag for an event on which a regex key used up its step budget."`
	YAMLLimit    int                `option:"yaml_dictionary_code_point_limit" default:"134217728" help:"The most characters in a YAML file."`
	YAMLStrategy string             `option:"yaml_load_strategy" default:"one_shot" choices:"one_shot,streaming" help:"Accepted for Logstash's sake. Both give the same dictionary."`
	ECS          logstash.ECS       `option:"ecs_compatibility" default:"disabled" choices:"disabled,v1,v8" help:"With v1 or v8, the default target is the source."`
}

// Register adds the filter to the module.
func Register() {
	sdk.RegisterFilter(sdk.Info{
		Name: "translate", Version: "1.0.0", Threadsafe: true,
		Summary:     "Looks values up in a dictionary.",
		Features:    []string{abi.ServiceFileStat, abi.ServiceTextDecode, abi.ServiceDocumentParse},
		Unsupported: logstash.FilterAdvice(),
	}, configure)
}

type filter struct {
	*options
	dictionary                         *dictionary
	file                               *watched.File
	isInPlace, keepsTarget, overValues bool
	source, existing, fallback         sdk.Column

	subjects [][]byte
	// found has what the subjects gave, less what has been assigned.
	found []outcome
	built sdk.Builder
}

func configure(s *sdk.Setup, o *options) (_ sdk.Filter, err error) {
	if err := o.settleNames(); err != nil {
		return nil, err
	}
	same := func(a, b sdk.Field) bool { return reference.Bracketed(a.String()) == reference.Bracketed(b.String()) }
	f := &filter{options: o, isInPlace: same(o.Source, o.Target), overValues: o.IterateOn.IsSet() && same(o.IterateOn, o.Source)}
	if f.isInPlace && o.Override != nil && !*o.Override {
		return nil, errors.New("override = false leaves nothing to do where target is source")
	}
	overObjects := o.IterateOn.IsSet() && !f.overValues
	f.keepsTarget = !f.isInPlace && !overObjects && (o.Override == nil || !*o.Override)
	if f.keepsTarget {
		f.existing = s.Read(o.Target)
	}
	if overObjects {
		f.source = s.Read(o.IterateOn)
	} else {
		f.source = s.Read(o.Source)
	}
	if o.Fallback.IsSet() {
		f.fallback = s.Read(o.Fallback)
	}
	s.TagFailures()
	// A large dictionary needs a limit on memory to itself. A small one would be dwarfed by an instance of its own.
	const smallFile = 128 << 10
	if o.Path != "" {
		if stamp, err := sdk.StatFile(o.Path); err == nil && stamp.Size <= smallFile {
			s.Share()
		}
	}
	return f.run, f.open()
}

func (o *options) settleNames() (err error) {
	switch {
	case o.Source.IsSet() == o.Field.IsSet():
		return errors.New("give source, and not also its old name, field")
	case o.Target.IsSet() && o.Destination.IsSet():
		return errors.New("give target or its old name, destination, not both")
	case o.Path != "" && len(o.Dictionary) > 0:
		return errors.New("give dictionary or dictionary_path, not both")
	case o.Field.IsSet():
		o.Source = o.Field
	}
	switch {
	case o.Destination.IsSet():
		o.Target = o.Destination
	case o.Target.IsSet():
	case o.ECS.IsOn():
		o.Target = o.Source
	default:
		o.Target, err = sdk.NewField("translation")
	}
	return err
}

func (f *filter) open() (err error) {
	f.dictionary = &dictionary{isExact: f.Exact, isRegex: f.Regex}
	if f.Path == "" {
		return f.dictionary.update(f.Dictionary, true)
	}
	f.file, err = watched.Open(f.Path, f.Interval, watched.Content{Admit: f.admit, Load: func(data []byte) error {
		entries, err := f.parseFile(data)
		if err != nil {
			return err
		}
		return f.dictionary.update(entries, f.Behaviour == "replace")
	}})
	return err
}

// run walks the batch twice in the same way: to gather what to look up, and then to assign the results.
func (f *filter) run(b *sdk.Batch) {
	f.file.Refresh()
	f.subjects = f.subjects[:0]
	for i := range b.Len() {
		f.eachSubject(b.Event(i), func(_ int, subject sdk.Value) { f.subjects = append(f.subjects, values.Text(subject)) })
	}
	f.found = f.dictionary.lookUp(f.subjects)
	for i := range b.Len() {
		f.assign(b.Event(i))
	}
}

// eachSubject visits what an event has to look up, with its place in any array. It reports whether the filter applies at all.
func (f *filter) eachSubject(e sdk.Event, visit func(index int, subject sdk.Value)) bool {
	source := e.Get(f.source)
	switch {
	case source.Kind == sdk.Missing || f.keepsTarget && e.Get(f.existing).Kind != sdk.Missing:
		return false
	case source.Kind == sdk.Array && !f.IterateOn.IsSet():
		first, _, _ := abi.Next(source.Data)
		visit(0, first)
	case !f.IterateOn.IsSet() || f.overValues && source.Kind != sdk.Array && source.Exists():
		visit(0, source)
	default:
		index := 0
		for item := range source.Items() {
			if f.overValues {
				visit(index, item)
			} else if inner := reference.Follow(item, f.Source.String()); inner.Exists() {
				visit(index, inner)
			}
			index++
		}
	}
	return true
}

func (f *filter) assign(e sdk.Event) {
	isMatched, hasTimedOut := f.isInPlace, false
	f.built = f.built[:0]
	applies := f.eachSubject(e, func(index int, _ sdk.Value) {
		result, timedOut := f.found[0].value, f.found[0].timedOut
		f.found = f.found[1:]
		if timedOut {
			hasTimedOut = true
		} else if result.Kind == sdk.Missing && f.Fallback.IsSet() {
			result = e.Get(f.fallback)
		}
		switch {
		case f.overValues:
			result.Kind = max(result.Kind, sdk.Null)
			f.built.Value(result)
			isMatched = isMatched || result.Kind > sdk.False
		case result.Kind == sdk.Missing:
		case f.IterateOn.IsSet():
			e.Set(f.IterateOn.Index(index).Ref([]byte(f.Target.String())), result)
			isMatched = true
		default:
			e.Set(f.Target, result)
			isMatched = true
		}
	})
	if applies && f.overValues {
		e.Set(f.Target, sdk.Value{Kind: sdk.Array, Data: f.built})
	}
	if hasTimedOut {
		e.Tag(f.TagOnTimeout)
	}
	if !applies || !isMatched || hasTimedOut {
		e.Unmatched()
	}
}
