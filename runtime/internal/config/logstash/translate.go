package logstash

import (
	"fmt"
	"hash/crc32"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/wasmpipe/wasmpipe/runtime/internal/config/syntax"
)

type translator struct {
	Source
	Result
	// noted has the notes so far, since each is given once.
	noted map[string]bool
	// ids has the id that was written for each that is in use, by its lower case.
	ids map[string]string
}

func (t *translator) fail(at syntax.Range, format string, args ...any) {
	t.Errors = append(t.Errors, syntax.Error{Range: at, Message: fmt.Sprintf(format, args...)})
}

func (t *translator) note(at syntax.Range, format string, args ...any) {
	if message := fmt.Sprintf(format, args...); !t.noted[message] {
		t.noted[message] = true
		t.Notes = append(t.Notes, syntax.Error{Range: at, Message: message})
	}
}

func newBlock(kind string, at syntax.Range, labels ...string) *syntax.Block {
	block := &syntax.Block{Type: kind, Body: new(syntax.Body), TypeRange: at, Range: at}
	for _, label := range labels {
		block.Labels = append(block.Labels, syntax.Label{Text: label, Range: at})
	}
	return block
}

func newAttribute(name string, at syntax.Range, expr syntax.Expr) *syntax.Attribute {
	whole := at
	if end := expr.Range(); end.Filename == at.Filename && end.End.Byte > at.End.Byte {
		whole.End = end.End
	}
	return &syntax.Attribute{Name: name, Expr: expr, NameRange: at, Range: whole}
}

// pipeline puts the sections of each kind together, as Logstash does. start is the place for what no line says.
func (t *translator) pipeline(sections []section, start syntax.Range) *syntax.Body {
	steps := map[string][]step{}
	for _, s := range sections {
		steps[s.kind] = append(steps[s.kind], s.steps...)
	}
	if len(sections) > 0 {
		start = sections[0].at
	}
	t.supplyEnds(steps, start)
	top := new(syntax.Body)
	block := newBlock("pipeline", start, plainName(t.Name))
	t.addSettings(block)
	for _, s := range steps["input"] {
		if s.plugin == nil {
			t.fail(s.place(), `an input cannot be in an "if", since there is no event yet to test`)
		}
	}
	inputs := t.steps("input", steps["input"])
	filters := t.steps("filter", steps["filter"])
	if t.UsesChains {
		top.Blocks, filters = t.chains(filters)
	}
	block.Body.Blocks = slices.Concat(block.Body.Blocks, inputs, filters, t.steps("output", steps["output"]))
	top.Blocks = append([]*syntax.Block{block}, top.Blocks...)
	return top
}

// supplyEnds gives a pipeline the input and the output that it lacks.
func (t *translator) supplyEnds(steps map[string][]step, at syntax.Range) {
	if !hasPlugin(steps["input"]) {
		stdin := &plugin{name: "stdin", at: at}
		if t.IsInline {
			stdin.options = []*option{{name: "type", value: &value{text: "stdin", at: at}, at: at}}
		} else {
			t.note(at, "The pipeline has no input, so it reads standard input")
		}
		steps["input"] = append(steps["input"], step{plugin: stdin})
	}
	if !hasPlugin(steps["output"]) {
		name := "stdout"
		if !t.IsInline {
			name = "null"
			t.note(at, "The pipeline has no output, so its events go nowhere")
		}
		steps["output"] = append(steps["output"], step{plugin: &plugin{name: name, at: at}})
	}
}

func hasPlugin(steps []step) bool {
	return slices.ContainsFunc(steps, func(s step) bool {
		return s.plugin != nil || slices.ContainsFunc(s.branches, func(b branch) bool { return hasPlugin(b.steps) })
	})
}

// chains returns a chain of each file's filters, and the blocks that use them.
func (t *translator) chains(filters []*syntax.Block) (chains, uses []*syntax.Block) {
	var file string
	for _, filter := range filters {
		if at := filter.Range; at.Filename != file {
			file = at.Filename
			stem := strings.TrimSuffix(filepath.Base(file), filepath.Ext(file))
			name := plainName(t.Name + "-" + stem)
			if slices.ContainsFunc(chains, func(other *syntax.Block) bool { return strings.EqualFold(other.Labels[0].Text, name) }) {
				name = plainName(name + "-" + strconv.Itoa(len(chains)+1))
			}
			chains = append(chains, newBlock("chain", syntax.Range{}, name))
			uses = append(uses, newBlock("use", syntax.Range{}, name))
		}
		body := chains[len(chains)-1].Body
		body.Blocks = append(body.Blocks, filter)
	}
	if len(chains) < 2 {
		return nil, filters
	}
	return chains, uses
}

func (t *translator) steps(kind string, steps []step) (blocks []*syntax.Block) {
	for _, s := range steps {
		if s.plugin != nil {
			blocks = append(blocks, t.plugin(kind, s.plugin))
		} else if kind != "input" {
			blocks = append(blocks, t.branches(kind, s.branches))
		}
	}
	return blocks
}

// branches returns a switch or, for a lone if around a lone plugin, that plugin with a condition.
func (t *translator) branches(kind string, branches []branch) *syntax.Block {
	block := newBlock("switch", branches[0].at)
	for _, b := range branches {
		branch := newBlock("case", b.at)
		if b.condition != nil {
			branch.Body.Attributes = []*syntax.Attribute{newAttribute("when", b.at, t.condition(b.condition))}
		}
		branch.Body.Blocks = t.steps(kind, b.steps)
		block.Body.Blocks = append(block.Body.Blocks, branch)
	}
	only := branches[0].steps
	if len(branches) > 1 || len(only) != 1 || only[0].plugin == nil ||
		slices.ContainsFunc(only[0].plugin.options, func(o *option) bool { return o.name == "when" }) {
		return block
	}
	body := block.Body.Blocks[0].Body
	plugin := body.Blocks[0]
	plugin.Body.Attributes = append(body.Attributes, plugin.Body.Attributes...)
	return plugin
}

// plainName makes a name fit for paths and URLs. Logstash allows any text.
func plainName(name string) string {
	const longest = 100
	plain := strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII || !isNameByte(byte(r)) {
			return '_'
		}
		return r
	}, name)
	if len(plain) > longest {
		return withDigest(plain, name)
	}
	return plain
}

func withDigest(plain, name string) string {
	return fmt.Sprintf("%.90s-%08x", plain, crc32.ChecksumIEEE([]byte(name)))
}

// plainID is plainName for ids, which keeps two apart that would become alike.
func (t *translator) plainID(id string) string {
	plain := plainName(id)
	if first, isTaken := t.ids[strings.ToLower(plain)]; isTaken && first != id {
		return withDigest(plain, id)
	}
	t.ids[strings.ToLower(plain)] = id
	return plain
}
