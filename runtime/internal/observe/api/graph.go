package api

import (
	"fmt"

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

func graphOf(d *pipeline.Definition) *graph {
	g := new(graph)
	var inputs []string
	for _, in := range d.Inputs {
		inputs = append(inputs, g.add(vertex{ID: in.ID, Type: "plugin", Kind: "input", Name: in.Name}, nil)...)
	}
	var outputs []vertex
	ends := g.addFilters(d.Steps, g.add(vertex{ID: queueVertex, Type: "queue"}, inputs), false, &outputs)
	for _, output := range outputs {
		g.add(output, ends)
	}
	return g
}

// add returns the new vertex as the only end.
func (g *graph) add(v vertex, from []string) []string {
	g.Vertices = append(g.Vertices, v)
	seen := map[string]bool{}
	for _, id := range from {
		if !seen[id] {
			seen[id], g.Edges = true, append(g.Edges, edge{id + " " + v.ID, id, v.ID, "plain"})
		}
	}
	return []string{v.ID}
}

func (g *graph) addFilters(steps []pipeline.Step, ends []string, inSwitch bool, outputs *[]vertex) []string {
	for _, step := range steps {
		if s := step.Stage; s != nil {
			v := vertex{s.ID, "plugin", string(s.Kind), s.Name, s.When != nil || inSwitch && s.Kind == abi.Output}
			if s.Kind == abi.Output {
				*outputs = append(*outputs, v)
			} else {
				ends = g.add(v, ends)
			}
			continue
		}
		fork := g.add(vertex{ID: fmt.Sprintf("__SWITCH_%d__", len(g.Vertices)), Type: "if"}, ends)
		ends = nil
		for _, c := range step.Cases {
			ends = append(ends, g.addFilters(c.Steps, fork, true, outputs)...)
		}
		if len(step.Cases) == 0 || step.Cases[len(step.Cases)-1].When != nil {
			ends = append(ends, fork...)
		}
	}
	return ends
}
