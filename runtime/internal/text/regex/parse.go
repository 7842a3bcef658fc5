package regex

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

type flags struct {
	fold, dotAll, extended bool
	charset                byte // 'd' (Ruby's default), 'a' (ASCII) or 'u' (Unicode)
}

// parser keeps its first error and then skips to the end of the pattern, so
// that its loops need no other way out.
type parser struct {
	src      string
	pos      int
	flags    flags
	depth    int
	ranges   int
	groups   []*node
	backrefs []*node
	err      *Error
}

func parse(pattern string, o Options) (*tree, error) {
	p := &parser{src: pattern, flags: flags{dotAll: o.DotAll, charset: 'd'}}
	root := p.alternation()
	if p.more() {
		p.fail(p.pos, "unmatched )")
	}
	names := p.numberGroups(o.NamedOnly)
	if p.err != nil {
		return nil, p.err
	}
	return &tree{root: root, names: names, backrefs: len(p.backrefs) > 0}, nil
}

func (p *parser) fail(offset int, format string, args ...any) *node {
	if p.err == nil {
		p.err = errorAt(p.src, offset, format, args...)
	}
	p.pos = len(p.src)
	return wrap(nodeSequence)
}

func (p *parser) more() bool { return p.pos < len(p.src) }

func (p *parser) sees(prefix string) bool { return strings.HasPrefix(p.src[p.pos:], prefix) }

func (p *parser) take(prefix string) bool {
	if !p.sees(prefix) {
		return false
	}
	p.pos += len(prefix)
	return true
}

func (p *parser) char() rune {
	r, size := utf8.DecodeRuneInString(p.src[p.pos:])
	if r == utf8.RuneError && size == 1 {
		p.fail(p.pos, "invalid UTF-8")
		return r
	}
	p.pos += size
	return r
}

// until takes the text up to end, and end itself.
func (p *parser) until(end string, start int, what string) string {
	text, _, ok := strings.Cut(p.src[p.pos:], end)
	if !ok || text == "" {
		p.fail(start, "%s is empty or lacks its closing %s", what, end)
		return ""
	}
	p.pos += len(text) + len(end)
	return text
}

func (p *parser) descend(start int) {
	p.depth++
	if p.depth > maxNesting {
		p.fail(start, "pattern is nested more than %d deep", maxNesting)
	}
}

func (p *parser) alternation() *node {
	branches := []*node{p.sequence()}
	for p.take("|") {
		branches = append(branches, p.sequence())
	}
	if len(branches) == 1 {
		return branches[0]
	}
	return wrap(nodeAlternation, branches...)
}

func (p *parser) sequence() *node {
	var items []*node
	for p.skipComments(); p.more() && !p.sees("|") && !p.sees(")"); p.skipComments() {
		items = append(items, p.repeats(p.atom()))
	}
	if len(items) == 1 {
		return items[0]
	}
	return wrap(nodeSequence, items...)
}

func (p *parser) skipComments() {
	for p.more() {
		start := p.pos
		switch {
		case p.take("(?#"):
			for !p.take(")") {
				p.take(`\`)
				if !p.more() {
					p.fail(start, "comment lacks its closing )")
					return
				}
				p.pos++
			}
		case p.flags.extended && p.take("#"):
			for p.more() && !p.take("\n") {
				p.pos++
			}
		case p.flags.extended && strings.IndexByte(" \t\n\r\f", p.src[p.pos]) >= 0:
			p.pos++
		default:
			return
		}
	}
}

func (p *parser) atom() *node {
	start := p.pos
	if _, _, ok := p.quantifier(); ok {
		return p.fail(start, "nothing to repeat")
	}
	switch r := p.char(); r {
	case '(':
		return p.group(start)
	case '[':
		return p.setNode(p.class(start))
	case '\\':
		return p.escape(start)
	case '^':
		return &node{kind: nodeAssert, assert: opLineStart}
	case '$':
		return &node{kind: nodeAssert, assert: opLineEnd}
	case '.':
		if p.flags.dotAll {
			return p.setNode(setOf(0, unicode.MaxRune))
		}
		return p.setNode(setOf('\n', '\n').negate())
	default:
		return p.setNode(p.folded(setOf(r, r)))
	}
}

func (p *parser) setNode(set runeSet) *node { return measured(&node{kind: nodeSet, set: set}) }

// repeats applies the quantifiers that follow n. In Ruby {n}? and {n,m}+ are
// two quantifiers, and neither lazy nor possessive.
func (p *parser) repeats(n *node) *node {
	defer func(depth int) { p.depth = depth }(p.depth)
	for {
		p.skipComments()
		start := p.pos
		lo, hi, ok := p.quantifier()
		if !ok {
			return n
		}
		text := p.src[start:p.pos]
		braces := text[0] == '{'
		n = measured(&node{kind: nodeRepeat, subs: []*node{n}, min: lo, max: hi})
		if (!braces || strings.Contains(text, ",")) && p.take("?") {
			n.lazy = true
		} else if !braces && p.take("+") {
			n = wrap(nodeAtomic, n)
		}
		p.descend(start)
	}
}

func (p *parser) quantifier() (lo, hi int, ok bool) {
	start := p.pos
	switch {
	case p.take("*"):
		return 0, unbounded, true
	case p.take("+"):
		return 1, unbounded, true
	case p.take("?"):
		return 0, 1, true
	case !p.take("{"):
		return 0, 0, false
	}
	low := p.digits(10, len(p.src))
	high := low
	if p.take(",") {
		high = p.digits(10, len(p.src))
	}
	if low+high == "" || !p.take("}") {
		p.pos = start // a literal brace
		return 0, 0, false
	}
	lo, _ = strconv.Atoi(low) // 0 when empty, the largest int when too long
	hi, _ = strconv.Atoi(high)
	switch {
	case max(lo, hi) > maxRepeat:
		p.fail(start, "repeat count is above %d", maxRepeat)
	case high == "":
		return lo, unbounded, true
	case lo > hi:
		p.fail(start, "repeat counts are in the wrong order")
	default:
		return lo, hi, true
	}
	return 0, 0, false
}

// digits takes up to limit digits of a base.
func (p *parser) digits(base, limit int) string {
	start := p.pos
	for p.more() && p.pos-start < limit {
		if _, err := strconv.ParseUint(p.src[p.pos:p.pos+1], base, 8); err != nil {
			break
		}
		p.pos++
	}
	return p.src[start:p.pos]
}
