// Package fingerprint is the filter that puts a digest of some fields in another.
package fingerprint

import (
	"slices"
	"strings"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/plugins/internal/logstash"
	"github.com/wasmpipe/wasmpipe/plugins/internal/randomid"
	"github.com/wasmpipe/wasmpipe/plugins/internal/reference"
	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

type options struct {
	Source      []sdk.Field  `option:"source" default:"[\"message\"]" help:"The fields to digest. Unless they are concatenated, the last one that the event has counts."`
	Target      sdk.Field    `option:"target" help:"The field that gets the result; by default fingerprint."`
	Method      string       `option:"method" default:"SHA1" choices:"SHA1,SHA256,SHA384,SHA512,MD5,MURMUR3,MURMUR3_128,IPV4_NETWORK,PUNCTUATION,UUID" help:"How the result is made."`
	Key         sdk.Secret   `option:"key" help:"The key of an HMAC, for the SHA methods and MD5; or the prefix length, for IPV4_NETWORK."`
	Base64      bool         `option:"base64encode" default:"false" help:"Whether a digest is written in Base64, and not in hex."`
	Concatenate bool         `option:"concatenate_sources" default:"false" help:"Whether to digest the names and values of all sources together."`
	All         bool         `option:"concatenate_all_fields" default:"false" help:"Whether to digest the whole event."`
	ECS         logstash.ECS `option:"ecs_compatibility" default:"disabled" choices:"disabled,v1,v8" help:"With v1 or v8, the default target is [event][hash]."`
}

// Register adds the filter to the module.
func Register() {
	sdk.RegisterFilter(sdk.Info{
		Name: "fingerprint", Version: "1.0.0", Threadsafe: true,
		Summary:     "Puts a digest of some fields in another.",
		Features:    []string{abi.ServiceDigest},
		Unsupported: logstash.FilterAdvice(),
	}, configure)
}

type filter struct {
	*options
	method  method
	sources []sdk.Column

	subjects []sdk.Value
	results  []result
	text     []byte
	built    sdk.Builder
}

// result says that an event's target gets the next so many fingerprints.
type result struct {
	event   sdk.Event
	count   int
	isArray bool
}

func configure(s *sdk.Setup, o *options) (_ sdk.Filter, err error) {
	if !o.Target.IsSet() {
		name := "fingerprint"
		if o.ECS.IsOn() {
			name = "[event][hash]"
		}
		o.Target = reference.CompileBeneath(sdk.Field{}, name)
	}
	f := &filter{options: o}
	if o.Method == "UUID" {
		return sdk.EachEvent(func(e sdk.Event) {
			f.text = randomid.AppendUUID(f.text[:0])
			e.Set(o.Target, sdk.Text(f.text))
		}), nil
	}
	if o.Concatenate || o.Method == "PUNCTUATION" {
		slices.SortStableFunc(o.Source, func(a, b sdk.Field) int { return strings.Compare(a.String(), b.String()) })
	}
	if o.Method == "PUNCTUATION" {
		o.All, o.Concatenate = false, false
	} else if o.All {
		o.Source = []sdk.Field{sdk.Root()}
	}
	for _, field := range o.Source {
		f.sources = append(f.sources, s.Read(field))
	}
	f.method, err = newMethod(o)
	return f.run, err
}

func (f *filter) run(b *sdk.Batch) {
	f.subjects, f.results, f.text = f.subjects[:0], f.results[:0], f.text[:0]
	for i := range b.Len() {
		f.gather(b.Event(i))
	}
	fingerprints := f.method(f.subjects)
	for _, r := range f.results {
		own := fingerprints[:r.count]
		fingerprints = fingerprints[r.count:]
		switch {
		case slices.ContainsFunc(own, func(v sdk.Value) bool { return v.Kind == sdk.Missing }):
			r.event.Fail("the source is not an IP address that has so long a prefix")
		case r.isArray:
			f.built = f.built[:0]
			mark := f.built.Begin(sdk.Array)
			for _, v := range own {
				f.built.Value(v)
			}
			r.event.Set(f.Target, f.built.End(mark))
		default:
			r.event.Set(f.Target, own[0])
		}
	}
}

func (f *filter) gather(e sdk.Event) {
	first, start := len(f.subjects), len(f.text)
	if f.All || f.Concatenate {
		if f.All {
			f.text = appendEvent(f.text, e.Get(f.sources[0]))
		} else {
			for i, source := range f.sources {
				f.text = appendCanonical(append(append(append(f.text, '|'), f.Source[i].String()...), '|'), e.Get(source))
			}
		}
		f.text = append(f.text, '|')
		f.subjects, f.results = append(f.subjects, sdk.Text(f.text[start:])), append(f.results, result{e, 1, false})
		return
	}
	for _, source := range slices.Backward(f.sources) {
		v := e.Get(source)
		if v.Kind == sdk.Missing {
			continue
		}
		if v.Kind != sdk.Array {
			f.add(v)
		}
		for item := range v.Items() {
			f.add(item)
		}
		f.results = append(f.results, result{e, len(f.subjects) - first, v.Kind == sdk.Array})
		return
	}
}

// add leaves a number a number, which Murmur3 treats apart.
func (f *filter) add(v sdk.Value) {
	if start := len(f.text); v.Kind != sdk.String && v.Kind != sdk.Number {
		f.text = appendCanonical(f.text, v)
		v = sdk.Text(f.text[start:])
	}
	f.subjects = append(f.subjects, v)
}
