package regex

import (
	"math"
	"strings"
	"unicode/utf8"
)

// Result is the outcome of a search.
type Result uint8

const (
	NoMatch Result = iota
	Match
	// OutOfSteps means that the budget or the backtrack stack ran out first.
	OutOfSteps
)

// trialSteps, plus two for each byte, is what the first attempt may use before
// the required literals are looked for. Most lines match or fail well within
// it, and so never pay for that search.
const trialSteps = 256

// Matcher is the scratch memory of one goroutine, for any number of patterns.
// The zero value is ready. It keeps no reference to a subject.
type Matcher struct {
	slots  []int32
	stack  []frame
	height int // how much of the stack is in use
	spans  int // how many of the slots belong to groups
	left   int // steps; below zero when they have run out
	used   int

	failed   []uint64 // a row of bits for each memo, with one for each position
	rowWords int
}

// Find looks for the leftmost match that starts at or after byte from, which
// must be the start of a character. Anchors and look-behind see the whole
// subject. A step is one instruction, or one byte scanned; the budget can be
// overrun by at most one pass over the subject.
func (m *Matcher) Find(pattern *Regexp, subject string, from, budget int) Result {
	re := pattern.compiled()
	m.left, m.spans = budget, 0
	result := NoMatch
	if len(subject) >= math.MaxInt32 {
		result = OutOfSteps
	} else if from >= 0 && len(subject)-from >= re.plan.minBytes {
		held := budget - budget/plainShare
		m.left -= held
		result = m.search(re, subject, from)
		m.left += held
		if result == OutOfSteps && m.left > 0 {
			result = m.searchMemoized(re, subject, from)
		}
	}
	m.used = budget - max(m.left, 0)
	if result == Match {
		m.spans = 2 * len(re.names)
		for _, start := range re.unsureStarts {
			if m.slots[start+1] < 0 {
				m.slots[start] = -1
			}
		}
	}
	if len(m.stack) > keptFrames {
		m.stack = nil
	}
	return result
}

// Spans returns the start and end, in bytes, of each group after a Match, and
// -1 for a group that took no part. The slice is valid until the next Find.
func (m *Matcher) Spans() []int32 { return m.slots[:m.spans] }

// Steps returns how much of its budget the last Find used.
func (m *Matcher) Steps() int { return m.used }

func (m *Matcher) search(re *machine, s string, from int) Result {
	p := &re.plan
	start := from
	if p.allows(s, start) && strings.HasPrefix(s[start:], p.opening()) {
		m.clearSlots(re)
		held := max(0, m.left-trialSteps-2*(len(s)-from))
		m.left -= held
		result := m.exec(re, s, start, from)
		m.left += held
		switch result {
		case Match:
			return Match
		case NoMatch:
			start = m.afterFailure(p, s, start, from)
		}
	}
	// Each literal is looked for again only once the start has passed it.
	var requiredAt [maxRequired]int
	landmarkAt, cleared := -1, false
	for ; ; start = m.afterFailure(p, s, start, from) {
		start = m.nextStart(p, s, start, &landmarkAt)
		if m.left < 0 {
			return OutOfSteps
		} else if start < 0 {
			return NoMatch
		}
		for i, text := range p.required {
			if cleared && requiredAt[i] >= start {
				continue
			}
			requiredAt[i] = m.index(s, start, text)
			if requiredAt[i] < 0 {
				return NoMatch
			} else if m.left < 0 {
				return OutOfSteps
			}
		}
		if !cleared {
			if !m.mayHaveClue(p, s, start, from) {
				return NoMatch
			}
			m.clearSlots(re)
			cleared = true
		}
		if result := m.exec(re, s, start, from); result != NoMatch {
			return result
		}
	}
}

// mayHaveClue reports false if no match can start from start on, for want of a clue.
func (m *Matcher) mayHaveClue(p *searchPlan, s string, start, from int) bool {
	if p.clues == nil {
		return true
	}
	// Looking for a companion may take a pass over the subject, which successive matches must not each pay for.
	found, steps := p.clues.areIn(s[start:], from == 0, 2*len(s))
	m.left -= steps
	return found
}

func (m *Matcher) clearSlots(re *machine) {
	if len(m.slots) < re.slots {
		m.slots = make([]int32, re.slots)
	}
	spans := m.slots[:2*len(re.names)]
	for i := range spans {
		spans[i] = -1
	}
}

func (p *searchPlan) allows(s string, start int) bool {
	return p.first[byteAt(s, start)] && p.after[byteAt(s, start-1)]
}

// opening returns a literal that every match starts with, possibly "".
func (p *searchPlan) opening() string {
	if p.landmark.reach == 0 {
		return p.landmark.text
	}
	return ""
}

// afterFailure returns the lowest start that a failure at start leaves open.
func (m *Matcher) afterFailure(p *searchPlan, s string, start, from int) int {
	if p.lead == nil || p.lineStart && !p.lead.table['\n'] {
		return start + 1
	}
	m.left -= len(p.guards)
	for _, guard := range p.guards {
		if !guard.holds(s, start, from) {
			return start + 1
		}
	}
	end := p.lead.span(s, start)
	m.left -= p.lead.cost(end - start)
	return end + 1
}

// nextStart returns the first possible start from start on, or -1.
func (m *Matcher) nextStart(p *searchPlan, s string, start int, landmarkAt *int) int {
	for last := len(s) - p.minBytes; start <= last && m.left >= 0; {
		end := last
		switch {
		case p.lineStart:
			if start > 0 {
				if p.textStart {
					return -1
				}
				start = m.index(s, start-1, "\n") + 1
				if start == 0 {
					return -1
				}
			}
			end = start
		case p.landmark.text != "":
			if *landmarkAt < start {
				*landmarkAt = m.index(s, start, p.landmark.text)
				if *landmarkAt < 0 {
					return -1
				}
			}
			start, end = max(start, *landmarkAt-p.landmark.reach), *landmarkAt
		}
		pos := p.prefix.find(s, start, end)
		m.left -= pos - start + 1 + p.prefix.length/4
		if pos > end {
			start = pos
			continue
		}
		// The filter knows nothing of the byte before, so pass the starts that
		// this byte rules out before filtering again.
		for start = pos; start <= end && (!p.allows(s, start) || insideChar(s, start)); start++ {
			m.left--
		}
		if start == pos {
			return pos
		}
	}
	return -1
}

// index returns where text next occurs from pos on, or -1.
func (m *Matcher) index(s string, pos int, text string) int {
	i := strings.Index(s[pos:], text)
	if i < 0 {
		m.left -= 1 + searchCost(len(s)-pos)
		return -1
	}
	m.left -= 1 + searchCost(i+len(text))
	return pos + i
}

// insideChar reports whether pos falls after the first byte of a character.
func insideChar(s string, pos int) bool {
	if pos >= len(s) || utf8.RuneStart(s[pos]) {
		return false
	}
	for lead := pos - 1; lead >= max(0, pos-utf8.UTFMax+1); lead-- {
		if utf8.RuneStart(s[lead]) {
			_, size := utf8.DecodeRuneInString(s[lead:])
			return lead+size > pos
		}
	}
	return false
}
