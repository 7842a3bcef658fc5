package assemble

import (
	"errors"
	"slices"
	"strings"

	"github.com/wasmpipe/wasmpipe/runtime/internal/config"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/bus"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
)

func isBusOutput(c *config.Plugin) bool { return c.Module == "" && c.Name == bus.Name }

func addressesOf(c *config.Plugin) (addresses []string) {
	for _, address := range c.Options.Get("send_to").All() {
		if !slices.Contains(addresses, address.Text()) {
			addresses = append(addresses, address.Text())
		}
	}
	return addresses
}

// link finds the pipelines that each sends to, and refuses what cannot work.
func (a *Assembly) link() error {
	c := a.Config
	receivers := map[string]*Pipeline{}
	var failures []error
	for _, p := range a.Pipelines {
		for _, in := range p.Config.Inputs {
			if in.Name != bus.Name {
				continue
			}
			address := in.Options.Get("address").Text()
			if other := receivers[address]; other != nil {
				failures = append(failures, c.Errorf(in.Written["address"], "The address %q is taken, in pipeline %q", address, other.Config.Name))
			}
			receivers[address] = p
		}
	}
	for _, p := range a.Pipelines {
		for _, output := range slices.DeleteFunc(p.Config.Plugins(), func(c *config.Plugin) bool { return !isBusOutput(c) }) {
			addresses := addressesOf(output)
			if len(addresses) == 0 {
				failures = append(failures, c.Errorf(output.Written["send_to"], "send_to must name an address"))
			}
			for _, address := range addresses {
				if receivers[address] == nil {
					failures = append(failures, c.Errorf(output.Written["send_to"], "No pipeline input has the address %q", address))
					continue
				}
				p.SendsTo = append(p.SendsTo, address)
				p.receivers = append(p.receivers, receivers[address])
			}
		}
	}
	if _, cycle := a.sort(); cycle != nil {
		names := make([]string, len(cycle))
		for i, p := range cycle {
			names[i] = p.Config.Name
		}
		failures = append(failures, c.Errorf(cycle[0].Config.Range, "Pipelines cannot send in a cycle, since each would wait for the next: %s", strings.Join(names, " -> ")))
	}
	return errors.Join(failures...)
}

// sort puts each pipeline after those that it sends to, or finds a cycle.
func (a *Assembly) sort() (sorted, cycle []*Pipeline) {
	var visit func(p *Pipeline, path []*Pipeline)
	visit = func(p *Pipeline, path []*Pipeline) {
		if at := slices.Index(path, p); at >= 0 && cycle == nil {
			cycle = append(slices.Clone(path[at:]), p)
		}
		if cycle != nil || slices.Contains(sorted, p) {
			return
		}
		for _, receiver := range p.receivers {
			visit(receiver, append(path, p))
		}
		sorted = append(sorted, p)
	}
	for _, p := range a.Pipelines {
		visit(p, nil)
	}
	return sorted, cycle
}

// Addresses returns all that the pipelines send to.
func (a *Assembly) Addresses() (addresses []string) {
	for _, p := range a.Pipelines {
		addresses = append(addresses, p.SendsTo...)
	}
	return addresses
}

// DownstreamFirst returns the indexes of the pipelines, each after those that it sends to.
func (a *Assembly) DownstreamFirst() []int {
	sorted, _ := a.sort()
	order := make([]int, len(sorted))
	for i, p := range sorted {
		order[i] = slices.Index(a.Pipelines, p)
	}
	return order
}

// Isolate keeps only the named pipeline, with source as its one input, and those
// downstream of it. Their persisted queues and buffers are left alone. It reports false if there is no such pipeline.
func (a *Assembly) Isolate(name string, source record.Input) bool {
	i := slices.IndexFunc(a.Pipelines, func(p *Pipeline) bool { return p.Config.Name == name })
	if i < 0 {
		return false
	}
	first := a.Pipelines[i]
	kept, _ := (&Assembly{Pipelines: []*Pipeline{first}}).sort()
	for _, p := range a.Pipelines {
		if !slices.Contains(kept, p) {
			p.plugins.Close()
		}
	}
	a.Pipelines = kept
	for _, p := range kept {
		d := p.Definition
		d.Inputs = slices.DeleteFunc(d.Inputs, func(in *pipeline.Input) bool { return in.Name != bus.Name })
		d.SweepPeriod = 0
		d.Persisted = false
		d.BypassesBuffers = true
	}
	first.Definition.Inputs = []*pipeline.Input{pipeline.NewInput("replay", "replay", source, new(pipeline.InputStats))}
	return true
}
