package config

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/config/syntax"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
)

const defaultTestTime = "2026-01-01T00:00:00Z"

// Test is a test block.
type Test struct {
	Name     string
	Range    Range
	Pipeline *Pipeline
	From     *Input
	Now      time.Time
	// Input is an array of strings, for the input to frame, and of objects.
	Input event.Value
	// Expect is the events that leave the filters, or missing if that is not checked.
	Expect      event.Value
	Outputs     []OutputExpectation
	DeadLetters event.Value
	Ignore      []event.Path
	// Partial lets events have more fields than are expected.
	Partial bool
	HTTP    []HTTPStub
}

// OutputExpectation is the events that must reach one output.
type OutputExpectation struct {
	ID     string
	Expect event.Value
}

func (l *loader) tests(blocks []*syntax.Block) {
	seen := map[[2]string]Range{}
	for _, block := range blocks {
		name, ok := l.label(block)
		if !ok {
			continue
		}
		t := &Test{Name: name, Range: block.Range}
		key := [2]string{t.Range.Filename, name}
		if first, ok := seen[key]; ok {
			l.errorf(t.Range, "there is already a test named %q at %s", name, place(first))
		}
		seen[key] = t.Range
		b := l.open(block.Body, fmt.Sprintf("test %q", name))
		b.test(t)
		b.close()
		l.config.Tests = append(l.config.Tests, t)
	}
}

func (b *body) test(t *Test) {
	errorsBefore := len(b.errors)
	t.Pipeline = b.testedPipeline(t)
	if t.Pipeline != nil {
		t.From = b.testedInput(t.Pipeline)
	} else {
		b.attribute("from")
	}
	var err error
	if t.Now, err = time.Parse(time.RFC3339Nano, b.text("now", defaultTestTime)); err != nil {
		b.errorf(b.placeOf("now"), "now must be a time such as %q", defaultTestTime)
	}
	t.Input = b.events("input", true)
	t.Expect = b.events("expect", false)
	t.DeadLetters = b.events("expect_dead_letters", false)
	t.Partial = b.setting("partial", abi.TypeBool).Kind() == abi.True
	for _, reference := range b.setting("ignore", abi.ListOf(abi.TypeField)).All() {
		path, err := event.ParsePath(reference.Text())
		if err != nil {
			b.errorf(b.placeOf("ignore"), "ignore: %v", err)
		}
		if strings.Contains(reference.Text(), "[-") {
			b.errorf(b.placeOf("ignore"), "ignore: count array items from the start, not as %s", reference.Text())
		}
		t.Ignore = append(t.Ignore, path)
	}
	for _, block := range b.blocks("output") {
		b.outputExpectation(t, block)
	}
	for _, block := range b.blocks("http") {
		t.HTTP = append(t.HTTP, b.httpStub(block))
	}
	switch {
	case len(b.errors) > errorsBefore:
	case !t.Input.Exists():
		b.errorf(t.Range, `%s needs input = ["a line", { field = "value" }]`, b.owner)
	case !t.Expect.Exists() && !t.DeadLetters.Exists() && len(t.Outputs) == 0:
		b.errorf(t.Range, "%s checks nothing: give it expect, expect_dead_letters or an output block", b.owner)
	}
}

// testedPipeline needs no name if there is one pipeline in the test's file, or one in all.
func (b *body) testedPipeline(t *Test) *Pipeline {
	all := b.config.Pipelines
	var names []string
	for _, p := range all {
		names = append(names, p.Name)
	}
	if name := b.setting("pipeline", abi.TypeString); name.Exists() {
		if i := slices.Index(names, name.Text()); i >= 0 {
			return all[i]
		}
		b.errorf(b.placeOf("pipeline"), "there is no pipeline %q%s", name.Text(), suggest(name.Text(), names))
		return nil
	}
	beside := slices.DeleteFunc(slices.Clone(all), func(p *Pipeline) bool { return p.Range.Filename != t.Range.Filename })
	for _, candidates := range [][]*Pipeline{beside, all} {
		if len(candidates) == 1 {
			return candidates[0]
		}
	}
	b.errorf(t.Range, `%s needs pipeline = "name"%s`, b.owner, suggest("", names))
	return nil
}

func (b *body) testedInput(p *Pipeline) *Input {
	var ids []string
	for _, in := range p.Inputs {
		ids = append(ids, in.ID)
	}
	id := b.text("from", ids[0])
	if i := slices.Index(ids, id); i >= 0 {
		return p.Inputs[i]
	}
	b.errorf(b.placeOf("from"), "pipeline %q has no input with the id %q%s", p.Name, id, suggest(id, ids))
	return nil
}

func (b *body) events(name string, takesText bool) event.Value {
	list := b.setting(name, abi.ListOf(abi.TypeAny))
	for _, item := range list.All() {
		if kind := item.Kind(); kind != abi.Object && (kind != abi.String || !takesText) {
			b.errorf(b.placeOf(name), `%s must be a list of events, such as [{ message = "hello" }]`, name)
			break
		}
	}
	return list
}

func (b *body) outputExpectation(t *Test, block *syntax.Block) {
	id, ok := b.label(block)
	if !ok || t.Pipeline == nil {
		return
	}
	var ids []string
	for _, plugin := range t.Pipeline.Plugins() {
		if plugin.Schema.Kind == abi.Output {
			ids = append(ids, plugin.ID)
		}
	}
	if !slices.Contains(ids, id) {
		b.errorf(block.Labels[0].Range, "pipeline %q has no output with the id %q%s", t.Pipeline.Name, id, suggest(id, ids))
	}
	inner := b.open(block.Body, fmt.Sprintf("output %q", id))
	errorsBefore := len(b.errors)
	expect := inner.events("expect", false)
	inner.close()
	if !expect.Exists() && len(b.errors) == errorsBefore {
		b.errorf(block.Range, "%s needs expect = [...]", inner.owner)
	}
	t.Outputs = append(t.Outputs, OutputExpectation{id, expect})
}
