package e2e

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/wasmpipe/wasmpipe/runtime/test/internal/apptest"
)

// logstashWriter makes up pipelines whose filters record the branches that each event takes.
type logstashWriter struct {
	*rand.Rand
	marks int
}

func (w *logstashWriter) pick(choices ...string) string { return choices[w.IntN(len(choices))] }

func (w *logstashWriter) field() string {
	return w.pick("[a]", "[b]", "[c][d e]", "[list]", "[list][0]", "[@metadata][m]", "[for]", "[x-y]")
}

func (w *logstashWriter) literal() string {
	return w.pick(`"x"`, `'x y'`, `""`, "1", "-2.50", `"false"`, `"${UNSET:x}"`, `"a\nb"`, `'\"'`, `"$${UNSET:}%%{a}"`, `"\d\\%{b} "`, "\"two\n  lines\"", "'e\u0301'")
}

func (w *logstashWriter) condition(depth int) string {
	if depth > 0 && w.IntN(3) > 0 {
		return fmt.Sprintf(w.pick("%s", "(%s)", "!(%s)"), w.condition(depth-1)+w.pick(" and ", " or ", " xor ", " nand ")+w.condition(depth-1))
	}
	in := w.pick(" in ", " not in ")
	return w.pick(w.field(), "!"+w.field(), w.literal()+in+w.field(), w.field()+in+"["+w.literal()+", "+w.literal()+"]", w.field()+in+w.field(),
		w.field()+w.pick(" == ", "!=", " < ", " >= ")+w.pick(w.literal(), w.field()), w.field()+w.pick(" =~ ", " !~ ")+w.pick(`/^x/`, `/\d|\//`, `"\s"`, `/\\n/`))
}

func (w *logstashWriter) steps(depth int) (text string) {
	for range 1 + w.IntN(3) {
		w.marks++
		text += w.pick("", "", "# a comment\n")
		if depth > 0 && w.IntN(2) == 0 {
			text += "if " + w.condition(2) + " {\n" + w.steps(depth-1) + "}"
			text += w.pick("", " else if "+w.condition(1)+" { "+w.steps(depth-1)+"}") + w.pick("\n", " else { "+w.steps(depth-1)+"}\n")
			continue
		}
		option := w.pick(
			`replace => { "`+w.field()+`" => `+w.literal()+` }`, `add_field => ["added", `+w.literal()+`]`, `remove_field => "`+w.field()+`"`,
			`copy => { "`+w.field()+`" => "b" }`, `add_field => { k1 => `+w.literal()+` } add_field => { k1 => `+w.literal()+` }`)
		text += fmt.Sprintf("mutate { %s add_tag => m%d } %s\n", option, w.marks, w.pick("", "# why"))
	}
	return text
}

func (w *logstashWriter) event() string {
	value := func() string {
		return w.pick(`"x"`, `"x y"`, `""`, "1", "-2.5", `"1"`, "null", "false", `"a\\nb"`, `["x",1]`, `{"x":1}`, `"e\u0301"`)
	}
	return fmt.Sprintf(`{"@timestamp":"2026-01-01T00:00:00Z","a":%s,"b":%s,"c":{"d e":%s},"list":[%s],"@metadata":{"m":%s},"for":%s}`+"\n",
		value(), value(), value(), value(), value(), value())
}

func TestConvertedPipelinesGiveTheSameEvents(t *testing.T) {
	t.Parallel()
	for seed := range uint64(8) {
		w := &logstashWriter{Rand: rand.New(rand.NewPCG(seed, 15))}
		var events string
		for range 100 {
			events += w.event()
		}
		p := logstashPipeline(t, logstashStdio(w.steps(3)+w.steps(3)))
		p.WriteFile("more.conf", "filter { "+w.steps(3)+w.steps(3)+"}")
		p.File = p.Dir
		ecs := w.pick("v8", "disabled")
		want := p.Run(events, "-w", "1", "--pipeline.ecs_compatibility", ecs).Want(0).Stdout
		converted := p.Command("convert", ".", "--pipeline.ecs_compatibility", ecs).Want(0).Stdout
		got := app.Pipeline(t, converted).Run(events, "-w", "1").Want(0).Stdout
		if got != want || len(apptest.ParseEvents(t, got)) != 100 {
			t.Fatalf("seed %d: the events differ for\n%s", seed, converted)
		}
		if comments := strings.Count(p.ReadFile("main.conf")+p.ReadFile("more.conf"), "#"); strings.Count(converted, "#") != comments {
			t.Errorf("seed %d: not all %d comments are in\n%s", seed, comments, converted)
		}
	}
}
