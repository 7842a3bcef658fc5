// Package useragent is the filter that takes a User-Agent header apart.
package useragent

import (
	"errors"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/plugins/internal/logstash"
	"github.com/wasmpipe/wasmpipe/plugins/internal/reference"
	"github.com/wasmpipe/wasmpipe/plugins/internal/values"
	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

type options struct {
	Source    sdk.Field    `option:"source,required" help:"The field with the header, or with an array that starts with it."`
	Target    sdk.Field    `option:"target" help:"Where the results go. By default the top level; with ECS, user_agent."`
	Prefix    string       `option:"prefix" help:"Text to put before each result's name. It has no effect with ECS."`
	Regexes   string       `option:"regexes" grant:"file_read" help:"A file like uap-core's regexes.yaml, in place of the bundled one."`
	CacheSize int          `option:"lru_cache_size" default:"100000" help:"How many headers the workers remember together; 0 for none."`
	ECS       logstash.ECS `option:"ecs_compatibility" default:"disabled" choices:"disabled,v1,v8" help:"With v1 or v8, results have the names of the Elastic Common Schema."`
}

// Register adds the filter to the module.
func Register() {
	sdk.RegisterFilter(sdk.Info{
		Name: "useragent", Version: "1.0.0", Threadsafe: true,
		Summary:     "Tells the browser, system and device from a User-Agent header.",
		Features:    []string{abi.ServiceAgentParse, abi.ServiceCacheOpen, abi.FeatureMerge},
		Unsupported: logstash.FilterAdvice(),
	}, configure)
}

type filter struct {
	*options
	source sdk.Column
	rules  sdk.AgentRules
	cache  sdk.Cache
	// details is where ECS puts the parts of versions.
	details        sdk.Field
	replacesSource bool

	// These have an entry for each event with a header.
	events  []sdk.Event
	headers [][]byte
	results []sdk.Value
	writer  writer
}

func configure(s *sdk.Setup, o *options) (_ sdk.Filter, err error) {
	f := &filter{options: o, source: s.Read(o.Source)}
	if f.rules, err = o.rules(); err != nil {
		return nil, errors.New("regexes: " + err.Error())
	}
	f.replacesSource = o.Target.IsSet() && reference.Bracketed(o.Target.String()) == reference.Bracketed(o.Source.String())
	switch {
	case o.Target.IsSet():
	case o.ECS.IsOn():
		o.Target = reference.CompileBeneath(sdk.Field{}, "user_agent")
	default:
		o.Target = sdk.Root()
	}
	f.details = reference.CompileBeneath(sdk.Field{}, "[@metadata][filter][user_agent]")
	f.cache, err = sdk.OpenCache("agents", o.CacheSize)
	return values.InParts(f.run), err
}

func (o *options) rules() (sdk.AgentRules, error) {
	if o.Regexes == "" {
		return sdk.NewAgentRules(nil)
	}
	text, err := sdk.ReadFile(o.Regexes)
	if err != nil {
		return sdk.AgentRules{}, err
	}
	return sdk.NewAgentRules(text)
}

func (f *filter) run(b *sdk.Batch, from, to int) {
	f.events = f.events[:0]
	f.headers = f.headers[:0]
	for i := from; i < to; i++ {
		e := b.Event(i)
		header := values.First(e.Get(f.source))
		if header.Kind != sdk.String || len(header.Data) == 0 {
			e.Unmatched()
			continue
		}
		f.events = append(f.events, e)
		f.headers = append(f.headers, header.Data)
	}
	f.results = f.cache.Get(f.results[:0], f.headers)
	f.parseUnknown()
	for i, e := range f.events {
		if f.replacesSource {
			e.Remove(f.Source)
		}
		fields, rest, _ := abi.Next(f.results[i].Data)
		e.Merge(f.Target, fields)
		if details, _, _ := abi.Next(rest); len(details.Data) > 0 {
			e.Merge(f.details, details)
		}
	}
}

// parseUnknown fills in the results that the cache did not have, and adds them to it.
func (f *filter) parseUnknown() {
	w := &f.writer
	w.reset()
	for i := range f.results {
		if f.results[i].Kind == sdk.Missing {
			w.places = append(w.places, i)
			w.headers = append(w.headers, f.headers[i])
		}
	}
	if len(w.places) == 0 {
		return
	}
	f.rules.Parse(w.headers, func(i int, agent *sdk.Agent) {
		result := w.write(agent, w.headers[i], f.options)
		w.results = append(w.results, result)
		f.results[w.places[i]] = result
	})
	f.cache.Put(w.headers, w.results, 0)
}
