package api

import (
	"slices"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline"
)

// outline is a pipeline as it is written. ui/graph_data.d.ts describes it for the page.
type outline struct {
	Inputs []outlineStep `json:"inputs"`
	Steps  []outlineStep `json:"steps"`
}

// outlineStep is a plugin, a switch or a case.
type outlineStep struct {
	Kind string `json:"kind"`
	ID   string `json:"id"`
	Name string `json:"name,omitempty"`
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
	When string `json:"when,omitempty"`

	IsSerial bool `json:"serial,omitempty"`

	// Steps are a switch's cases, or a case's steps.
	Steps   []outlineStep `json:"steps,omitempty"`
	Reaches []destination `json:"reaches,omitempty"`
}

// destination is an output that the events of a case can reach.
type destination struct {
	ID string `json:"id"`
	// IsConditional says that a further condition decides.
	IsConditional bool `json:"conditional,omitempty"`
}

// outliner has the sources of a pipeline, by id.
type outliner map[string]pipeline.Source

func outlineOf(d *pipeline.Definition, sources *pipeline.Sources) outline {
	o := outliner(sources.ByID)
	result := outline{Steps: o.steps(d.Steps, nil, true)}
	for _, in := range d.Inputs {
		result.Inputs = append(result.Inputs, o.step("input", in.ID, in.Name))
	}
	return result
}

func (o outliner) step(kind, id, name string) outlineStep {
	source := o[id]
	return outlineStep{Kind: kind, ID: id, Name: name, File: source.File, Line: source.Line, When: source.When}
}

// steps is given the outputs outside the steps that their events can reach, and whether anything outside lets events through.
func (o outliner) steps(steps []pipeline.Step, outside []destination, survives bool) (described []outlineStep) {
	survives = survives && letsThrough(steps)
	own := destinationsOf(steps)
	for _, step := range steps {
		if step.Stage != nil {
			described = append(described, o.stage(step.Stage))
			continue
		}
		// An event takes only one case, so it cannot reach the outputs of the others.
		inside := destinationsOf([]pipeline.Step{step})
		beside := slices.DeleteFunc(slices.Clone(own), func(d destination) bool { return slices.Contains(inside, d) })
		described = append(described, o.switchStep(step, append(beside, outside...), survives))
	}
	return described
}

func (o outliner) stage(s *pipeline.Stage) outlineStep {
	described := o.step(string(s.Kind), s.ID, s.Name)
	described.IsSerial = !s.Plugin.Traits().Threadsafe
	return described
}

func (o outliner) switchStep(step pipeline.Step, outside []destination, survives bool) outlineStep {
	describe := func(kind string, c pipeline.Case) outlineStep {
		described := o.step(kind, c.Stats.ID, "")
		described.Steps = o.steps(c.Steps, outside, survives)
		if survives && letsThrough(c.Steps) {
			described.Reaches = append(destinationsOf(c.Steps), outside...)
		}
		return described
	}
	described := outlineStep{Kind: "switch", ID: "switch of " + step.Cases[0].Stats.ID}
	for _, c := range step.Cases {
		described.Steps = append(described.Steps, describe("case", c))
	}
	if step.Unmatched != nil {
		described.Steps = append(described.Steps, describe("unmatched", pipeline.Case{Stats: step.Unmatched}))
	}
	return described
}

// destinationsOf returns the outputs among steps, at any depth, that any event can reach.
func destinationsOf(steps []pipeline.Step) (found []destination) {
	if !letsThrough(steps) {
		return nil
	}
	for _, step := range steps {
		if s := step.Stage; s != nil && s.Kind == abi.Output {
			found = append(found, destination{s.ID, s.When != nil})
		}
		for _, c := range step.Cases {
			for _, inner := range destinationsOf(c.Steps) {
				found = append(found, destination{inner.ID, true})
			}
		}
	}
	return found
}
