package api

import (
	"fmt"
	"slices"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline"
)

// graph is a pipeline as its events go through it: every filter first, and then the outputs.
type graph struct {
	Vertices []vertex `json:"vertices"`
	Edges    []edge   `json:"edges"`
}

type vertex struct {
	ID   string `json:"id"`
	Type string `json:"type"`
	Kind string `json:"plugin_type,omitempty"`
	Name string `json:"config_name,omitempty"`
	// IsConditional says that only some events come here, by a when or a switch.
	IsConditional bool `json:"conditional,omitempty"`
}

type edge struct {
	ID   string `json:"id"`
	From string `json:"from"`
	To   string `json:"to"`
	Type string `json:"type"`
}

const queueVertex = "__QUEUE__"

// feed is an output, and the vertices that its events come from.
type feed struct {
	output vertex
	from   []string
}

func graphOf(d *pipeline.Definition) *graph {
	g := new(graph)
	var inputs []string
	for _, in := range d.Inputs {
		g.add(vertex{ID: in.ID, Type: "plugin", Kind: "input", Name: in.Name}, nil)
		inputs = append(inputs, in.ID)
	}
	g.add(vertex{ID: queueVertex, Type: "queue"}, inputs)
	_, feeds := g.addSteps(d.Steps, []string{queueVertex}, false)
	for _, f := range feeds {
		g.add(f.output, f.from)
	}
	return g
}

func (g *graph) add(v vertex, from []string) {
	g.Vertices = append(g.Vertices, v)
	seen := map[string]bool{}
	for _, id := range from {
		if !seen[id] {
			seen[id] = true
			g.Edges = append(g.Edges, edge{id + " " + v.ID, id, v.ID, "plain"})
		}
	}
}

// addSteps adds the filters and switches that follow from. It returns the vertices
// from which events go on, and the outputs, each fed by the ends of its own case.
func (g *graph) addSteps(steps []pipeline.Step, from []string, inSwitch bool) (ends []string, feeds []feed) {
	ends = from
	// own are the places in feeds of the outputs that stand directly among the steps.
	var own []int
	for _, step := range steps {
		switch s := step.Stage; {
		case s == nil:
			var inner []feed
			ends, inner = g.addSwitch(step.Cases, ends)
			feeds = append(feeds, inner...)
		case s.Kind == abi.Output:
			own = append(own, len(feeds))
			feeds = append(feeds, feed{output: vertex{s.ID, "plugin", string(s.Kind), s.Name, s.When != nil || inSwitch}})
		default:
			g.add(vertex{s.ID, "plugin", string(s.Kind), s.Name, s.When != nil}, ends)
			ends = onward(s.ID, len(ends) > 0 && !dropsAll(step))
		}
	}
	for i := range feeds {
		if len(ends) == 0 || slices.Contains(own, i) {
			feeds[i].from = ends
		}
	}
	return ends, feeds
}

func (g *graph) addSwitch(cases []pipeline.Case, from []string) (ends []string, feeds []feed) {
	id := fmt.Sprintf("__SWITCH_%d__", len(g.Vertices))
	g.add(vertex{ID: id, Type: "if"}, from)
	fork := onward(id, len(from) > 0)
	for _, c := range cases {
		caseEnds, caseFeeds := g.addSteps(c.Steps, fork, true)
		ends = append(ends, caseEnds...)
		feeds = append(feeds, caseFeeds...)
	}
	if !takesAll(cases) {
		ends = append(ends, fork...)
	}
	return ends, feeds
}

// onward returns a vertex as the only end, if any event leaves it.
func onward(id string, isLeft bool) []string {
	if !isLeft {
		return nil
	}
	return []string{id}
}

// takesAll reports whether every event meets one of the cases.
func takesAll(cases []pipeline.Case) bool { return len(cases) > 0 && cases[len(cases)-1].When == nil }

// dropsAll reports whether no event gets past a step.
func dropsAll(step pipeline.Step) bool {
	if s := step.Stage; s != nil {
		return s.Kind == abi.Filter && s.When == nil && s.Plugin.Traits().DropsAll
	}
	return takesAll(step.Cases) && !slices.ContainsFunc(step.Cases, func(c pipeline.Case) bool { return letsThrough(c.Steps) })
}

func letsThrough(steps []pipeline.Step) bool { return !slices.ContainsFunc(steps, dropsAll) }
