package regex

import (
	"slices"
	"strconv"
)

// group reads what follows an opening parenthesis.
func (p *parser) group(start int) *node {
	defer func(f flags, depth int) { p.flags, p.depth = f, depth }(p.flags, p.depth)
	p.descend(start)
	n := &node{kind: nodeGroup}
	switch {
	case !p.take("?"):
		p.groups = append(p.groups, n)
	case p.take(">"):
		n.kind = nodeAtomic
	case p.take("="):
		n.kind = nodeAhead
	case p.take("!"):
		n.kind, n.negated = nodeAhead, true
	case p.take("<="):
		n.kind = nodeBehind
	case p.take("<!"):
		n.kind, n.negated = nodeBehind, true
	case p.sees("<") || p.sees("'"):
		n.name = p.groupName(start)
		p.groups = append(p.groups, n)
	case p.sees("P<"):
		return p.fail(start, "a named group is written (?<name>...), without the P")
	case p.sees("(") || p.sees("~"):
		return p.fail(start, "conditionals and the absence operator are not supported")
	default:
		// In Ruby a bare (?i) opens a group that ends with the one around
		// it: a(?i)b|c is a(?i:b|c).
		p.readFlags(start)
		if p.take(")") {
			return p.alternation()
		}
		p.take(":")
	}
	body := p.alternation()
	if !p.take(")") {
		return p.fail(start, "group lacks its closing )")
	}
	if n.kind == nodeBehind && slices.ContainsFunc(body.branches(), func(b *node) bool { return b.minChars != b.maxChars || b.maxChars == unbounded }) {
		return p.fail(start, "each alternative of a look-behind must have a fixed length")
	}
	n.subs = []*node{body}
	return measured(n)
}

func (p *parser) groupName(start int) string {
	if p.char() == '<' {
		return p.until(">", start, "group name")
	}
	return p.until("'", start, "group name")
}

func (p *parser) readFlags(start int) {
	for on := true; !p.sees(":") && !p.sees(")"); {
		switch r := p.char(); {
		case r == '-':
			on = false
		case r == 'i':
			p.flags.fold = on
		case r == 'm':
			p.flags.dotAll = on
		case r == 'x':
			p.flags.extended = on
		case on && (r == 'a' || r == 'd' || r == 'u'):
			p.flags.charset = byte(r)
		default:
			p.fail(start, "unknown group flag (known: i, m for a dot that matches line feeds, x, a, d, u)")
			return
		}
	}
}

// backref refers to groups by name, by number, or by a negative number that
// counts back from here. numberGroups resolves it.
func (p *parser) backref(start int, target string) *node {
	n := &node{kind: nodeBackref, name: target, fold: p.flags.fold, offset: start}
	if number, err := strconv.Atoi(target); err == nil {
		if number < 0 {
			number += len(p.groups) + 1
		}
		n.groups = []int{number}
	}
	p.backrefs = append(p.backrefs, n)
	return measured(n)
}

// numberGroups decides which groups capture and returns their names.
func (p *parser) numberGroups(namedOnly bool) []string {
	if slices.ContainsFunc(p.backrefs, func(n *node) bool { return n.groups != nil }) {
		namedOnly = false
	}
	names := []string{""}
	byName := map[string][]int{}
	for _, g := range p.groups {
		if g.name != "" || !namedOnly {
			g.group = len(names)
			names = append(names, g.name)
			byName[g.name] = append(byName[g.name], g.group)
		}
	}
	for _, ref := range p.backrefs {
		if ref.groups == nil {
			ref.groups = byName[ref.name]
		}
		if ref.groups == nil || ref.groups[0] < 1 || ref.groups[0] >= len(names) {
			p.fail(ref.offset, "back-reference to group %s, which does not exist", ref.name)
		}
	}
	return names
}
