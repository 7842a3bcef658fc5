package regex

import "math"

// unbounded is the upper count of * and +, and the width of what they repeat.
const unbounded = math.MaxInt32

type nodeKind uint8

const (
	nodeSequence nodeKind = iota
	nodeAlternation
	nodeSet // one character
	nodeRepeat
	nodeGroup
	nodeAtomic
	nodeAhead
	nodeBehind
	nodeAssert
	nodeBackref
)

type node struct {
	kind     nodeKind
	subs     []*node
	set      runeSet
	min, max int    // of a repeat
	lazy     bool   // of a repeat
	negated  bool   // of a look-around
	fold     bool   // of a back-reference
	assert   opcode // of an assertion
	group    int    // 0 when the group does not capture
	name     string // of a group, or of the groups a back-reference means
	groups   []int  // that a back-reference means
	offset   int    // in the pattern

	minChars, maxChars int
}

// tree is a parsed pattern.
type tree struct {
	root     *node
	names    []string
	backrefs bool
}

// measured fills in how many characters n can match, from its parts.
func measured(n *node) *node {
	var lo, hi int64
	switch n.kind {
	case nodeSet:
		lo, hi = 1, 1
	case nodeBackref:
		hi = unbounded
	case nodeSequence, nodeGroup, nodeAtomic:
		for _, sub := range n.subs {
			lo, hi = lo+int64(sub.minChars), hi+int64(sub.maxChars)
		}
	case nodeAlternation:
		lo = unbounded
		for _, sub := range n.subs {
			lo, hi = min(lo, int64(sub.minChars)), max(hi, int64(sub.maxChars))
		}
	case nodeRepeat:
		lo, hi = int64(n.subs[0].minChars)*int64(n.min), int64(n.subs[0].maxChars)*int64(n.max)
	}
	n.minChars, n.maxChars = int(min(lo, unbounded)), int(min(hi, unbounded))
	return n
}

func wrap(kind nodeKind, subs ...*node) *node { return measured(&node{kind: kind, subs: subs}) }

// bare returns n without the groups around it that do not capture.
func (n *node) bare() *node {
	for n.kind == nodeGroup && n.group == 0 {
		n = n.subs[0]
	}
	return n
}

func (n *node) branches() []*node {
	n = n.bare()
	if n.kind == nodeAlternation {
		return n.subs
	}
	return []*node{n}
}

// literal returns the one character that n matches.
func (n *node) literal() (rune, bool) { return n.bare().set.literal() }
