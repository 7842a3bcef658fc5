package regex

import (
	"cmp"
	"slices"
	"unicode/utf8"
)

// maxRequired limits the literals looked for before a search.
const maxRequired = 4

// searchPlan holds what rules out starts, or whole subjects, without running
// the program.
type searchPlan struct {
	minBytes     int
	first, after [endOfText + 1]bool // the bytes at and before a possible start
	textStart    bool                // only the start of the subject is possible
	lineStart    bool                // only the starts of lines are
	prefix       prefixFilter
	required     []string // every match holds these, longest first
	landmark     landmark // one of them that lies near the start
	clues        *clueSet // nil if the pattern has none, or few starts

	// A program that begins with guards and then an unbounded run of lead
	// has, by failing, also failed for each later start in that run.
	guards []*inst
	lead   *class
}

// landmark is a literal that every match holds, at most reach bytes in.
type landmark struct {
	text  string
	reach int
}

func planSearch(t *tree, re *machine) searchPlan {
	entry := re.entry
	edge := byteSet{}.with(endOfText)
	p := searchPlan{
		prefix:    newPrefixFilter(re),
		minBytes:  t.root.minChars,
		textStart: entry.after.within(edge),
		lineStart: entry.after.within(edge.with('\n')),
	}
	for b := range endOfText + 1 {
		p.first[b], p.after[b] = entry.first.has(b), entry.after.has(b)
	}

	var w literalWalk
	w.visit(t.root)
	w.flush()
	slices.SortStableFunc(w.found, func(a, b landmark) int { return cmp.Compare(len(b.text), len(a.text)) })
	for _, l := range w.found {
		if l.text == " " {
			continue // too common in text to rule anything out
		}
		if p.landmark.text == "" && l.reach < unbounded && !p.lineStart {
			p.landmark = l
		} else if len(p.required) < maxRequired && !slices.Contains(p.required, l.text) {
			p.required = append(p.required, l.text)
		}
	}

	if !p.lineStart {
		p.clues = newClueSet(t.root)
	}
	if !t.backrefs {
		p.findLead(entry)
	}
	return p
}

func (p *searchPlan) findLead(in *inst) {
	var guards []*inst
	for ; in.op == opSave || in.isAssertion(); in = in.next {
		if in.isAssertion() {
			guards = append(guards, in)
		}
	}
	isRun := in.op == opRun || in.op == opASCIIRun
	if in.op == opLazyRun || isRun && (in.max == unbounded || in.min == in.max && in.next.op == opLazyRun && in.next.class == in.class) {
		p.guards, p.lead = guards, in.class
	}
}

// literalWalk collects the literals on the path that every match takes.
type literalWalk struct {
	found []landmark
	text  []byte
	reach int64 // the most bytes that can come before text
}

func (w *literalWalk) visit(n *node) {
	switch n.kind {
	case nodeSequence, nodeGroup, nodeAtomic:
		for _, sub := range n.subs {
			w.visit(sub)
		}
	case nodeAssert, nodeAhead, nodeBehind:
	default:
		if r, ok := n.literal(); ok {
			w.text = utf8.AppendRune(w.text, r)
			return
		}
		w.flush()
		reach := w.reach
		if n.kind == nodeRepeat && n.min > 0 {
			w.visit(n.subs[0])
			w.flush()
		}
		w.reach = reach + int64(n.maxChars)*utf8.UTFMax
	}
}

func (w *literalWalk) flush() {
	if len(w.text) > 0 {
		w.found = append(w.found, landmark{string(w.text), int(min(w.reach, unbounded))})
		w.reach += int64(len(w.text))
		w.text = w.text[:0]
	}
}
