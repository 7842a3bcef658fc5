package logstash

import (
	"math/big"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/config/syntax"
)

const (
	// maxNesting keeps the converted HCL, where an if takes two levels, within that language's limit.
	maxNesting = 40
	// maxOperands bounds the depth of one condition's tree.
	maxOperands = 1000
	// maxOptions bounds the time that merging repeated options takes.
	maxOptions = 1000
)

type parser struct {
	scanner
	supportsEscapes bool
	depth, operands int
}

func newParser(files []File, supportsEscapes bool) *parser {
	return &parser{scanner: newScanner(files), supportsEscapes: supportsEscapes}
}

func (p *parser) parse() (sections []section, err *syntax.Error) {
	defer func() {
		if cause := recover(); cause != nil {
			var isSyntax bool
			if err, isSyntax = cause.(*syntax.Error); !isSyntax {
				panic(cause)
			}
		}
	}()
	for p.skip(); !p.isAtEnd(); p.skip() {
		start := p.at
		kind := p.run(isNameByte)
		if kind != "input" && kind != "filter" && kind != "output" {
			p.at = start
			p.expected(`"input", "filter" or "output"`)
		}
		at := p.since(start)
		sections = append(sections, section{kind: kind, at: at, steps: p.steps()})
	}
	return sections, nil
}

// open reads an opening bracket, and returns its offset.
func (p *parser) open(bracket string) int {
	p.skip()
	if !p.accept(bracket) {
		p.expected(strconv.Quote(bracket))
	}
	p.depth++
	if p.depth > maxNesting {
		p.abort(p.at-1, p.at, "this nests deeper than %d", maxNesting)
	}
	return p.at - 1
}

// closes reads the bracket that closes the one at open, if it comes next.
func (p *parser) closes(open int, bracket string) bool {
	p.skip()
	if p.isAtEnd() {
		p.abort(open, open+1, "this %q is never closed", p.text[open:open+1])
	}
	if !p.accept(bracket) {
		return false
	}
	p.depth--
	return true
}

func (p *parser) steps() (steps []step) {
	for open := p.open("{"); !p.closes(open, "}"); {
		start := p.at
		if p.acceptWord("if") {
			steps = append(steps, step{branches: p.branches(start)})
			continue
		}
		name := p.name(`a plugin, "if" or "}"`)
		if name == "else" {
			p.abort(start, p.at, `this "else" follows no "if"`)
		}
		steps = append(steps, step{plugin: p.plugin(name, p.since(start))})
	}
	return steps
}

// branches reads what follows an "if" that began at start.
func (p *parser) branches(start int) (branches []branch) {
	for {
		b := branch{at: p.since(start)}
		p.operands = 0
		b.condition = p.condition()
		p.skip()
		if !p.sees("{") {
			p.expected(`"and", "or", a comparison or "{"`)
		}
		b.steps = p.steps()
		branches = append(branches, b)
		p.skip()
		start = p.at
		switch {
		case p.acceptWord("elseif"):
		case !p.acceptWord("else"):
			return branches
		case !p.acceptWord("if"):
			at := p.since(start)
			return append(branches, branch{at: at, steps: p.steps()})
		}
	}
}

func (p *parser) name(what string) string {
	if p.sees(`"`) || p.sees("'") {
		return p.delimited("string")
	}
	name := p.run(isNameByte)
	if name == "" {
		p.expected(what)
	}
	return name
}

func (p *parser) plugin(name string, at syntax.Range) *plugin {
	result := &plugin{name: name, at: at}
	for open := p.open("{"); !p.closes(open, "}"); {
		start := p.at
		o := &option{name: p.name(`an option or "}"; options take no commas between them`)}
		o.at = p.since(start)
		if o.name == "if" {
			p.abort(start, p.at, `an "if" cannot stand among a plugin's options: put it around the plugin`)
		}
		p.arrow()
		o.value = p.value()
		result.options = append(result.options, o)
		if len(result.options) > maxOptions {
			p.abort(start, p.at, "a plugin may have at most %d options, counting repeats", maxOptions)
		}
	}
	return result
}

func (p *parser) arrow() {
	p.skip()
	if !p.accept("=>") {
		p.expected(`"=>"`)
	}
}

func (p *parser) value() *value {
	p.skip()
	start := p.at
	switch {
	case p.sees("["):
		return p.list()
	case p.sees("{"):
		return p.hash()
	}
	v := p.scalar("a value")
	after := p.at
	if v.kind != number && p.accept("{") {
		p.at = after
		v.kind = codec
		v.plugin = p.plugin(v.text, v.at)
		v.at = p.since(start)
	}
	return v
}

// scalar reads a string, a number or a bare word.
func (p *parser) scalar(what string) *value {
	start := p.at
	v := new(value)
	switch {
	case p.sees(`"`) || p.sees("'"):
		v.text = p.string()
	case p.sees("-") || !p.isAtEnd() && isDigit(p.text[p.at]):
		v.kind = number
		v.text = p.number()
	default:
		v.kind = word
		v.text = p.run(isWordByte)
		if v.text == "" {
			p.expected(what)
		}
		if p.sees("-") || p.sees(".") {
			p.abort(start, p.at+1, "a value with this character needs quotes")
		}
	}
	v.at = p.since(start)
	return v
}

func (p *parser) string() string {
	start := p.at
	content := p.delimited("string")
	if !utf8.ValidString(content) {
		p.abort(start, p.at, "this is not UTF-8: save the file in that encoding")
	}
	if p.supportsEscapes {
		return strings.NewReplacer(`\"`, `"`, `\'`, "'", `\\`, `\`, `\n`, "\n", `\r`, "\r", `\t`, "\t", `\0`, "\x00").Replace(content)
	}
	return content
}

// number returns the spelling that Ruby would write: 1.50 is 1.5, and 010 is octal.
func (p *parser) number() string {
	start := p.at
	p.accept("-")
	if p.run(isDigit) == "" {
		p.expected("a digit")
	}
	isFloat := p.sees(".")
	if isFloat {
		p.at++
		p.run(isDigit)
	}
	spelling := p.text[start:p.at]
	if len(spelling) > syntax.MaxDigits {
		p.abort(start, p.at, "a number may have at most %d digits", syntax.MaxDigits)
	}
	if isFloat {
		f, _ := strconv.ParseFloat(spelling, 64) // so few digits are within range
		return string(abi.AppendFloat(nil, f))
	}
	n, ok := new(big.Int).SetString(spelling, 0)
	if !ok {
		p.abort(start, p.at, "a number that starts with 0 is octal: remove the 0")
	}
	return n.String()
}

func (p *parser) list() *value {
	v := &value{kind: list}
	open := p.open("[")
	for !p.closes(open, "]") {
		if len(v.items) > 0 && !p.accept(",") {
			p.expected(`"," or "]"`)
		}
		v.items = append(v.items, p.value())
	}
	v.at = p.since(open)
	return v
}

func (p *parser) hash() *value {
	v := &value{kind: hash}
	open := p.open("{")
	for !p.closes(open, "}") {
		v.keys = append(v.keys, p.scalar(`a key or "}"; the entries of a hash take no commas between them`))
		p.arrow()
		v.items = append(v.items, p.value())
	}
	v.at = p.since(open)
	return v
}
