package logstash

import (
	"slices"
	"unicode/utf8"
)

func (p *parser) condition() *condition {
	return p.chain(func() *condition { return p.chain(p.test, "and", "nand") }, "or", "xor")
}

// chain reads operands that are joined, from the left, by operators of one rank.
func (p *parser) chain(operand func() *condition, operators ...string) *condition {
	p.skip()
	start := p.at
	left := operand()
	for {
		i := slices.IndexFunc(operators, p.accept)
		if i < 0 {
			return left
		}
		left = &condition{operator: operators[i], operands: []*condition{left, operand()}}
		left.at = p.since(start)
	}
}

func (p *parser) test() *condition {
	p.skip()
	start := p.at
	p.operands++
	if p.operands > maxOperands {
		p.abort(start, start+1, `this condition has more than %d tests; "in" tests against a long list`, maxOperands)
	}
	if p.sees("(") {
		return p.group()
	}
	c := new(condition)
	if p.accept("!") {
		c.operator = "!"
		c.operands = []*condition{p.negated()}
	} else {
		c.left = p.operand()
		c.operator = p.comparator()
	}
	if c.left != nil && c.operator != "" {
		c.right = p.operand()
	}
	c.at = p.since(start)
	return c
}

func (p *parser) group() *condition {
	open := p.open("(")
	inner := p.condition()
	if !p.closes(open, ")") {
		p.expected(`"and", "or", a comparison or ")"`)
	}
	return inner
}

func (p *parser) negated() *condition {
	p.skip()
	if p.sees("(") {
		return p.group()
	}
	field := p.selector()
	if field == nil {
		p.expected(`a field or "(" after "!"`)
	}
	return &condition{left: field, at: field.at}
}

// comparator returns "" if none comes next.
func (p *parser) comparator() string {
	for _, operator := range []string{"==", "!=", "<=", ">=", "<", ">", "=~", "!~", "in"} {
		if p.accept(operator) {
			return operator
		}
	}
	if !p.acceptWord("not") {
		return ""
	}
	p.skip()
	if !p.accept("in") {
		p.expected(`"in" after "not"`)
	}
	return "not in"
}

func (p *parser) operand() *value {
	p.skip()
	start := p.at
	if field := p.selector(); field != nil {
		return field
	}
	if p.sees("[") {
		return p.list()
	}
	if p.sees("/") {
		v := &value{kind: pattern, text: p.delimited("pattern")}
		v.at = p.since(start)
		if !utf8.ValidString(v.text) {
			p.abort(start, p.at, "this is not UTF-8: save the file in that encoding")
		}
		return v
	}
	v := p.scalar("a field such as [name], a string or a number")
	if v.kind == word {
		p.abort(start, p.at, `a condition takes no bare word: write [name] for a field, or "text" in quotes`)
	}
	return v
}

// selector returns nil unless a field comes next. As in Logstash, ["a"] is a field, since it has no comma.
func (p *parser) selector() *value {
	start := p.at
	v := &value{kind: selector}
	for p.sees("[") {
		open := p.at
		p.at++
		key := p.run(func(b byte) bool { return b != '[' && b != ']' && b != ',' })
		if key == "" || !p.sees("]") {
			p.at = open
			break
		}
		p.at++
		if !utf8.ValidString(key) {
			p.abort(open, p.at, "this is not UTF-8: save the file in that encoding")
		}
		if len(v.items) == maxNesting {
			p.abort(open, p.at, "this nests deeper than %d", maxNesting)
		}
		v.items = append(v.items, &value{kind: plainText, text: key, at: p.since(open)})
	}
	if len(v.items) == 0 {
		return nil
	}
	v.at = p.since(start)
	return v
}
