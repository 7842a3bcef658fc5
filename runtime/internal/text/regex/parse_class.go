package regex

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// class reads what follows an opening bracket.
func (p *parser) class(start int) runeSet {
	defer func(depth int) { p.depth = depth }(p.depth)
	p.descend(start)
	negated := p.take("^")
	set := p.classOperand(true)
	for p.take("&&") {
		set = p.charged(set.intersect(p.classOperand(false)))
	}
	if !p.take("]") {
		p.fail(start, "character class lacks its closing ]")
	}
	if negated {
		return set.negate()
	}
	return set
}

// classOperand reads up to && or the closing bracket, which is an ordinary
// character in first place.
func (p *parser) classOperand(first bool) runeSet {
	var ranges []runeRange
	for ; p.more() && !p.sees("&&") && (first || !p.sees("]")); first = false {
		start := p.pos
		if set, ok := p.classSet(); ok {
			ranges = append(ranges, p.charged(set)...)
			continue
		}
		lo := p.classChar()
		hi := lo
		if p.sees("-") && !p.sees("-]") && !p.sees("-&&") && !p.sees("-[") {
			p.pos++
			if _, ok := p.classSet(); ok {
				p.fail(start, "range ends in a class; write \\- for a dash")
			} else if hi = p.classChar(); hi < lo {
				p.fail(start, "range is in the wrong order; write \\- for a dash")
			}
		}
		ranges = append(ranges, p.folded(setOf(lo, hi))...)
	}
	return normalize(ranges)
}

// classSet reads a member of a class that is itself a set, if one comes next.
func (p *parser) classSet() (runeSet, bool) {
	start := p.pos
	if p.take("[:") {
		name, _, closed := strings.Cut(p.src[p.pos:min(len(p.src), p.pos+12)], ":]")
		if set, ok := posixSet(strings.TrimPrefix(name, "^")); ok && closed {
			p.pos += len(name) + 2
			if p.flags.charset == 'a' {
				set = set.intersect(setOf(0, unicode.MaxASCII))
			}
			return negatedIf(name[0] == '^', p.folded(set)), true
		}
		if closed && name != "" && strings.TrimFunc(name, unicode.IsLetter) == "" {
			p.fail(start, "unknown POSIX class %q", name)
			return nil, true
		}
		p.pos = start
	}
	if p.take("[") {
		return p.class(start), true
	}
	if p.take(`\`) {
		if set, ok := p.escapedSet(start); ok {
			return set, true
		}
		p.pos = start
	}
	return nil, false
}

func (p *parser) classChar() rune {
	if start := p.pos; p.take(`\`) {
		return p.escapedChar(start)
	}
	return p.char()
}

func negatedIf(negated bool, set runeSet) runeSet {
	if negated {
		return set.negate()
	}
	return set
}

func (p *parser) folded(set runeSet) runeSet {
	if !p.flags.fold || len(set) == 0 {
		return set
	}
	// Folding visits every cased character in the set.
	p.ranges += min(int(set[len(set)-1].hi-set[0].lo), 3000)
	return p.charged(set.fold())
}

// charged counts a set toward the limit, as a few bytes of pattern can name a
// thousand ranges.
func (p *parser) charged(set runeSet) runeSet {
	p.ranges += len(set)
	if p.ranges > maxClassRanges {
		p.fail(p.pos, "character classes hold more than %d ranges", maxClassRanges)
	}
	return set
}

// escape reads what follows a backslash outside a class.
func (p *parser) escape(start int) *node {
	if set, ok := p.escapedSet(start); ok {
		return p.setNode(p.charged(set))
	}
	assert := func(op opcode) *node { return &node{kind: nodeAssert, assert: op} }
	switch r := p.char(); {
	case r == 'A':
		return assert(opTextStart)
	case r == 'z':
		return assert(opTextEnd)
	case r == 'Z':
		return assert(opLastLineEnd)
	case r == 'G':
		return assert(opSearchStart)
	case r == 'b' || r == 'B':
		n := assert(opBoundary)
		if p.flags.charset == 'a' {
			n.assert = opASCIIBoundary
		}
		n.negated = r == 'B'
		return n
	case r == 'R':
		crlf := wrap(nodeSequence, p.setNode(setOf('\r', '\r')), p.setNode(setOf('\n', '\n')))
		return wrap(nodeAtomic, wrap(nodeAlternation, crlf, p.setNode(setOf('\n', '\r', 0x85, 0x85, 0x2028, 0x2029))))
	case r == 'k' && (p.sees("<") || p.sees("'")):
		return p.backref(start, p.groupName(start))
	case r == 'K' || r == 'X' || r == 'g' && (p.sees("<") || p.sees("'")):
		return p.fail(start, `\%c is not supported`, r)
	case '1' <= r && r <= '9':
		number := string(r) + p.digits(10, 6)
		if n, _ := strconv.Atoi(number); n <= max(9, len(p.groups)) {
			return p.backref(start, number)
		}
	}
	p.pos = start + 1
	r := p.escapedChar(start)
	return p.setNode(p.folded(setOf(r, r)))
}

// escapedSet reads \d, \p{...} and their like, after the backslash.
func (p *parser) escapedSet(start int) (runeSet, bool) {
	if p.take("p{") || p.take("P{") {
		name, caret := strings.CutPrefix(p.until("}", start, "property name"), "^")
		set, ok := propertySet(name)
		if !ok {
			p.fail(start, "unknown character property %q", name)
		}
		p.ranges += 200 // for the look-up
		return negatedIf(caret != (p.src[start+1] == 'P'), p.folded(set)), true
	}
	if !p.more() {
		return nil, false
	}
	var set runeSet
	var posixName string
	letter := p.src[p.pos]
	switch letter {
	case 'd', 'D':
		set, posixName = setOf('0', '9'), "digit"
	case 'w', 'W':
		set, posixName = setOf('0', '9', 'A', 'Z', '_', '_', 'a', 'z'), "word"
	case 's', 'S':
		set, posixName = setOf('\t', '\r', ' ', ' '), "space"
	case 'h', 'H':
		set, posixName = setOf('0', '9', 'A', 'F', 'a', 'f'), "xdigit"
	default:
		return nil, false
	}
	p.pos++
	if p.flags.charset == 'u' {
		set, _ = posixSet(posixName)
	}
	return negatedIf(letter < 'a', set), true
}

// escapedChar reads an escape for one character, after the backslash.
func (p *parser) escapedChar(start int) rune {
	if !p.more() {
		p.fail(start, "pattern ends in a backslash")
		return 0
	}
	if digits := p.digits(8, 3); digits != "" {
		return p.encodedChar(start, p.code(start, digits, 8))
	}
	switch {
	case p.take("x{") || p.take("u{"):
		return p.code(start, p.until("}", start, "character code"), 16)
	case p.take("x"):
		return p.encodedChar(start, p.code(start, p.digits(16, 2), 16))
	case p.take("u"):
		digits := p.digits(16, 4)
		if len(digits) < 4 {
			p.fail(start, `\u needs four hexadecimal digits`)
		}
		return p.code(start, digits, 16)
	case p.take("c") || p.take("C-"):
		if p.take("?") {
			return 0x7F
		}
		r := p.char()
		if r > unicode.MaxASCII {
			p.fail(start, "invalid control character")
		}
		return r & 0x1F
	}
	r := p.char()
	if i := strings.IndexRune("abtnvfre", r); i >= 0 {
		return rune("\a\b\t\n\v\f\r\x1b"[i])
	}
	return r
}

func (p *parser) code(start int, digits string, base int) rune {
	n, err := strconv.ParseInt(digits, base, 32)
	if err != nil || !utf8.ValidRune(rune(n)) {
		p.fail(start, "invalid character code")
		return 0
	}
	return rune(n)
}

// encodedChar completes a character that is spelled as escaped UTF-8 bytes.
func (p *parser) encodedChar(start int, first rune) rune {
	encoded := []byte{byte(first)}
	for !utf8.FullRune(encoded) {
		if p.take(`\x`) {
			encoded = append(encoded, byte(p.code(start, p.digits(16, 2), 16)))
		} else if p.take(`\`) {
			encoded = append(encoded, byte(p.code(start, p.digits(8, 3), 8)))
		} else {
			break
		}
	}
	if first > 0xFF || !utf8.Valid(encoded) {
		p.fail(start, `escaped bytes are not UTF-8; write \uHHHH for a character above 7F`)
	}
	r, _ := utf8.DecodeRune(encoded)
	return r
}
