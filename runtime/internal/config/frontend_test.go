package config

import (
	"strings"
	"testing"
	"time"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/config/syntax"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
)

const otherLanguage = `input { stdin {} }
filter { if [level] == "debug" { sleep { time => "${PAUSE:3}" } } }
output { stdout {} }`

// parseOther gives the tree that a front end would make of otherLanguage.
func parseOther(name string, text []byte) (*syntax.File, []syntax.Error) {
	at := func(part string) syntax.Range {
		start := strings.Index(string(text), part)
		return syntax.Range{Filename: name, Start: syntax.Pos{Byte: start}, End: syntax.Pos{Byte: start + len(part)}}
	}
	node := func(part string) syntax.Node { return syntax.Node{At: at(part)} }
	literal := func(part string) syntax.Expr {
		return &syntax.Literal{Node: node(part), Value: syntax.String(part, at(part))}
	}
	plugin := func(kind, name string, attributes ...*syntax.Attribute) *syntax.Block {
		return &syntax.Block{Type: kind, Labels: []syntax.Label{{Text: name, Range: at(name)}}, Range: at(name), Body: &syntax.Body{Attributes: attributes}}
	}
	level := &syntax.Reference{Node: node("[level]"), Name: syntax.EventName, Steps: []syntax.Step{{Key: syntax.String("level", at("[level]"))}}}
	when := &syntax.Binary{Node: node(`[level] == "debug"`), Operator: "==", Left: level, Right: literal("debug")}
	pause := &syntax.Call{Node: node("${PAUSE:3}"), Name: "env", Args: []syntax.Expr{literal("PAUSE"), literal("3")}}
	branch := &syntax.Block{Type: "case", Range: at("if"), Body: &syntax.Body{
		Attributes: []*syntax.Attribute{{Name: "when", Expr: when}},
		Blocks:     []*syntax.Block{plugin("filter", "sleep", &syntax.Attribute{Name: "time", Expr: pause, Range: at("time")})},
	}}
	pipeline := &syntax.Block{Type: "pipeline", Labels: []syntax.Label{{Text: "main"}}, Range: at("input"), Body: &syntax.Body{Blocks: []*syntax.Block{
		plugin("input", "stdin"),
		{Type: "switch", Range: at("if"), Body: &syntax.Body{Blocks: []*syntax.Block{branch}}},
		plugin("output", "stdout"),
	}}}
	return &syntax.File{Body: &syntax.Body{Blocks: []*syntax.Block{pipeline}}}, nil
}

func TestChecksNeedNoHCL(t *testing.T) {
	load := func(pause string) (*Config, error) {
		t.Setenv("PAUSE", pause)
		return newLoader(testSchemas()).load([]*source{{name: "p.conf", text: []byte(otherLanguage), parse: parseOther}}, nil)
	}
	c, err := load("7")
	if err != nil {
		t.Fatal(err)
	}
	if got := string(firstOptions(c).AppendJSON(nil)); got != `{"time":7,"every":1500000000}` {
		t.Errorf("the options are %s", got)
	}
	if output := c.Pipelines[0].Plugins()[1]; output.Schema.Kind != abi.Output || output.Codec.Name != "json_lines" {
		t.Errorf("the output is %+v", output)
	}
	holds := c.Pipelines[0].Steps[0].Cases[0].When.NewEvaluator(nil)
	arena := event.NewArena()
	for text, want := range map[string]bool{`{"level":"debug"}`: true, `{"level":"info"}`: false} {
		if holds(arena.NewJSON(text, arena.Time(time.Unix(0, 0)))) != want {
			t.Errorf("the condition is %v for %s", !want, text)
		}
	}
	if _, err := load("long"); err == nil || !strings.HasPrefix(err.Error(), "p.conf:2:51: time: expected a whole number") {
		t.Errorf("a wrong value gave %v", err)
	}
}
