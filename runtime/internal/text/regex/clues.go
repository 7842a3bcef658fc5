package regex

import (
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	// clueBytes is the length of the shortest clue. Shorter literals are too common to rule much out.
	clueBytes = 4
	maxClues  = 255
	clueBits  = 11
	// maxCompanions limits the literals looked for once a clue is found.
	maxCompanions = 4
)

// clue is a literal of one alternative, with others that the alternative needs too.
type clue struct {
	text       string
	companions []string
}

// clueSet holds clues of which every match has at least one. It rules out a
// subject in one pass, where a list of alternatives would be tried at each start.
type clueSet struct {
	clues []clue
	// first leads from the hash of a clue's opening to its place in clues, plus one, and next to the others with that hash.
	first [1 << clueBits]uint8
	next  []uint8
}

// newClueSet returns nil unless the pattern has alternatives that each need a literal.
func newClueSet(root *node) *clueSet {
	clues := cluesOf(root)
	if len(clues) < 2 {
		return nil
	}
	c := &clueSet{clues: clues, next: make([]uint8, len(clues))}
	for i, clue := range clues {
		first := &c.first[hashOfOpening(clue.text)]
		c.next[i] = *first
		*first = uint8(i + 1)
	}
	return c
}

func hashOfOpening(s string) uint32 {
	b := s[:clueBytes]
	return (uint32(b[0]) | uint32(b[1])<<8 | uint32(b[2])<<16 | uint32(b[3])<<24) * 0x9e3779b1 >> (32 - clueBits)
}

// cluesOf returns the best clues to a match of n, or nil.
func cluesOf(n *node) []clue {
	switch n.kind {
	case nodeGroup, nodeAtomic:
		return cluesOf(n.subs[0])
	case nodeRepeat:
		if n.min > 0 {
			return cluesOf(n.subs[0])
		}
	case nodeSequence:
		return cluesOfSequence(n.subs)
	case nodeAlternation:
		var all []clue
		for _, sub := range n.subs {
			clues := cluesOf(sub)
			all = append(all, clues...)
			if clues == nil || len(all) > maxClues {
				return nil
			}
		}
		return all
	}
	return nil
}

// cluesOfSequence takes the part whose shortest clue is the longest. The sequence's other literals become companions.
func cluesOfSequence(parts []*node) (best []clue) {
	length := clueBytes - 1
	consider := func(clues []clue) {
		if len(clues) == 0 {
			return
		}
		shortest := slices.MinFunc(clues, func(a, b clue) int { return len(a.text) - len(b.text) })
		if len(shortest.text) > length {
			best, length = clues, len(shortest.text)
		}
	}
	literals := literalsOf(parts)
	if len(literals) > 0 {
		consider([]clue{{text: literals[0]}})
	}
	for _, part := range parts {
		consider(cluesOf(part))
	}
	for i := range best {
		c := &best[i]
		for _, text := range literals {
			if len(c.companions) < maxCompanions && text != c.text && !slices.Contains(c.companions, text) {
				c.companions = append(c.companions, text)
			}
		}
	}
	return best
}

// literalsOf returns the runs of literal characters among parts, longest first.
func literalsOf(parts []*node) []string {
	var literals []string
	var text []byte
	for i, part := range parts {
		r, isLiteral := part.literal()
		// U+FFFD also stands for bytes that are not UTF-8.
		isLiteral = isLiteral && r != utf8.RuneError
		if isLiteral {
			text = utf8.AppendRune(text, r)
		}
		if len(text) > 0 && (!isLiteral || i == len(parts)-1) {
			literals = append(literals, string(text))
			text = text[:0]
		}
	}
	slices.SortStableFunc(literals, func(a, b string) int { return len(b) - len(a) })
	return literals
}

// areIn reports whether s has a clue, with its companions if those are asked for, and
// the steps that it took. Beyond the budget it gives up, as if it had found one.
func (c *clueSet) areIn(s string, withCompanions bool, budget int) (found bool, steps int) {
	var lacksCompanion [maxClues + 1]bool
	for at := 0; at+clueBytes <= len(s); at++ {
		for i := c.first[hashOfOpening(s[at:])]; i != 0; i = c.next[i-1] {
			clue := &c.clues[i-1]
			steps += 1 + searchCost(len(clue.text))
			if steps > budget {
				return true, steps + at
			}
			if lacksCompanion[i] || !strings.HasPrefix(s[at:], clue.text) {
				continue
			}
			lacksCompanion[i] = withCompanions && slices.ContainsFunc(clue.companions, func(text string) bool {
				end := strings.Index(s, text)
				if end < 0 {
					steps += searchCost(len(s))
					return true
				}
				steps += searchCost(end)
				return false
			})
			if !lacksCompanion[i] {
				return true, steps + at
			}
		}
	}
	return false, steps + len(s)
}
