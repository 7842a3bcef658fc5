// Package prune is the filter that removes fields by their names or values.
package prune

import (
	"bytes"
	"slices"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/plugins/internal/logstash"
	"github.com/wasmpipe/wasmpipe/plugins/internal/values"
	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

type options struct {
	KeepNames   []string        `option:"whitelist_names" help:"If given, a field stays only if one of these regular expressions is found in its name."`
	DropNames   []string        `option:"blacklist_names" default:"[\"%\\\\{[^}]+\\\\}\"]" help:"A field goes if one of these is found in its name. The default finds unresolved references."`
	KeepValues  sdk.Map[string] `option:"whitelist_values" help:"For each field, a regular expression that its value, or each element of its array, must hold to stay."`
	DropValues  sdk.Map[string] `option:"blacklist_values" help:"Likewise, one that makes it go."`
	Interpolate bool            `option:"interpolate" default:"false" help:"Whether to expand %{field} in all of those first."`
	ECS         string          `option:"ecs_compatibility" choices:"disabled,v1,v8" help:"Accepted for Logstash's sake. It changes nothing in this filter."`
}

// Register adds the filter to the module.
func Register() {
	sdk.RegisterFilter(sdk.Info{
		Name: "prune", Version: "1.0.0", Threadsafe: true,
		Summary:     "Removes top-level fields by their names or values.",
		Features:    []string{abi.ServicePatternCompile, abi.ServicePatternFind},
		Unsupported: logstash.FilterAdvice(),
	}, configure)
}

// maxVerdicts bounds the bytes of the names whose fate is remembered.
const maxVerdicts = 1 << 20

type filter struct {
	root                 sdk.Column
	keepNames, dropNames []*expression
	rules                []valueRule
	// verdicts says which names go. It is nil if that depends on the event.
	verdicts     map[string]bool
	verdictBytes int

	items [][]byte
	built sdk.Builder
}

type valueRule struct {
	name, pattern *expression
	keepsMatches  bool
}

func configure(s *sdk.Setup, o *options) (sdk.Filter, error) {
	c := compiler{setup: s, interpolates: o.Interpolate}
	f := &filter{root: s.Read(sdk.Root()), keepNames: c.patterns("whitelist_names", o.KeepNames...), dropNames: c.patterns("blacklist_names", o.DropNames...)}
	if !c.isDynamic {
		f.verdicts = map[string]bool{}
	}
	for _, rule := range o.KeepValues {
		f.rules = append(f.rules, valueRule{c.text(rule.Key), c.patterns("whitelist_values", rule.Value)[0], true})
	}
	for _, rule := range o.DropValues {
		f.rules = append(f.rules, valueRule{c.text(rule.Key), c.patterns("blacklist_values", rule.Value)[0], false})
	}
	return sdk.EachEvent(f.run), c.err
}

func (f *filter) run(e sdk.Event) {
	for name, value := range e.Get(f.root).Members() {
		if f.nameGoes(e, name) {
			e.Remove(sdk.Root().Key(name))
		} else if len(f.rules) > 0 && value.Kind > sdk.False {
			f.applyRules(e, name, value)
		}
	}
}

func (f *filter) nameGoes(e sdk.Event, name []byte) bool {
	goes, isKnown := f.verdicts[string(name)]
	if isKnown {
		return goes
	}
	finds := func(x *expression) bool { return x.find(e, [][]byte{name})[0] == sdk.StatusOK }
	goes = len(f.keepNames) > 0 && !slices.ContainsFunc(f.keepNames, finds) || slices.ContainsFunc(f.dropNames, finds)
	if f.verdicts != nil {
		f.verdictBytes += len(name) + 32
		if f.verdictBytes > maxVerdicts {
			f.verdicts, f.verdictBytes = map[string]bool{}, len(name)
		}
		f.verdicts[string(name)] = goes
	}
	return goes
}

func (f *filter) applyRules(e sdk.Event, name []byte, value sdk.Value) {
	var items []sdk.Value
	count := -1
	for _, rule := range f.rules {
		if !bytes.Equal(rule.name.textIn(e), name) {
			continue
		}
		if count < 0 {
			items = slices.Collect(value.Items())
			if value.Kind != sdk.Array {
				items = append(items, value)
			}
			count = len(items)
		}
		f.items = f.items[:0]
		for _, item := range items {
			f.items = append(f.items, values.Text(item))
		}
		kept := items[:0]
		for i, status := range rule.pattern.find(e, f.items) {
			if (status == sdk.StatusOK) == rule.keepsMatches {
				kept = append(kept, items[i])
			}
		}
		items = kept
	}
	switch {
	case len(items) >= count:
	case len(items) == 0:
		e.Remove(sdk.Root().Key(name))
	default:
		f.built = f.built[:0]
		for _, item := range items {
			f.built.Value(item)
		}
		e.Set(sdk.Root().Key(name), sdk.Value{Kind: sdk.Array, Data: f.built})
	}
}
