package regex

import (
	"encoding/binary"
	"slices"
)

// compiler turns a tree into instructions, last first, so that each is made
// knowing its successor.
type compiler struct {
	re       *machine
	classes  map[string]*class
	byNode   map[*node]*class
	work     int
	loopSlot int32 // for the instructions being added
	// keepsStarts says that a group's earlier start may be needed again: by a back-reference, or in a repeat whose next pass fails.
	keepsStarts bool
}

func compile(t *tree) (*machine, bool) {
	re := &machine{names: t.names, slots: 2*len(t.names) + 1}
	c := &compiler{re: re, classes: map[string]*class{}, byNode: map[*node]*class{}, keepsStarts: t.backrefs}
	re.entry = c.emit(t.root, c.add(inst{op: opMatch}), t.backrefs)
	return re, !c.tooLarge()
}

// tooLarge also bounds the work on repeats that yield no instructions.
func (c *compiler) tooLarge() bool {
	return len(c.re.program) > maxInstructions || c.work > 10*maxInstructions
}

func (c *compiler) add(in inst) *inst {
	in.id = int32(len(c.re.program))
	in.loopSlot = c.loopSlot
	c.re.program = append(c.re.program, &in)
	return &in
}

func (c *compiler) newSlots(n int) int32 {
	c.re.slots += n
	return int32(c.re.slots - n)
}

// class returns one table for all equal sets, to spare the processor's cache.
func (c *compiler) class(n *node) *class {
	if c.byNode[n] == nil {
		var key []byte
		for _, r := range n.set {
			key = binary.AppendUvarint(binary.AppendUvarint(key, uint64(r.lo)), uint64(r.hi))
		}
		if c.classes[string(key)] == nil {
			c.classes[string(key)] = newClass(n.set)
		}
		c.byNode[n] = c.classes[string(key)]
	}
	return c.byNode[n]
}

// emit returns the entry to code that matches n and goes on to next. Captures
// need undoing only when a match can bypass them or a back-reference reads
// them: any other is overwritten on the way to a match.
func (c *compiler) emit(n *node, next *inst, undo bool) *inst {
	c.work++
	if c.tooLarge() {
		return next
	}
	n = n.bare()
	switch n.kind {
	case nodeSet:
		if r, ok := n.literal(); ok {
			return c.literal(string(r), next)
		}
		return c.add(inst{op: opChar, class: c.class(n), next: next})
	case nodeSequence:
		return c.sequence(n.subs, next, undo)
	case nodeAlternation:
		return c.firstOf(n.subs, func(sub *node) *inst { return c.emit(sub, next, true) })
	case nodeRepeat:
		return c.repeat(n, next)
	case nodeGroup:
		return c.group(n, next, undo)
	case nodeAtomic:
		body := n.subs[0].bare()
		if body.kind == nodeRepeat && !body.lazy && body.subs[0].bare().kind == nodeSet {
			return c.run(body.subs[0].bare(), body.min, body.max, false, next)
		}
		slot := c.newSlots(1)
		cut := c.add(inst{op: opCut, slot: slot, next: next})
		return c.add(inst{op: opAtomic, slot: slot, next: c.emit(body, cut, undo)})
	case nodeAhead, nodeBehind:
		return c.look(n, next, undo)
	case nodeAssert:
		in := c.add(inst{op: n.assert, negated: n.negated, next: next})
		if in.op == opBoundary || in.op == opASCIIBoundary {
			in.class = c.class(&node{set: setOf('0', '9', 'A', 'Z', '_', '_', 'a', 'z')})
		}
		return in
	default:
		return c.add(inst{op: opBackref, groups: n.groups, fold: n.fold, next: next})
	}
}

func (c *compiler) group(n *node, next *inst, undo bool) *inst {
	slot, open, end := int32(2*n.group), opSave, opSave
	if undo {
		end = opSaveUndo
		if c.keepsStarts {
			open = opSaveUndo
		} else {
			c.re.unsureStarts = append(c.re.unsureStarts, slot)
		}
	}
	last := c.add(inst{op: end, slot: slot + 1, next: next})
	return c.add(inst{op: open, slot: slot, next: c.emit(n.subs[0], last, undo)})
}

func (c *compiler) literal(text string, next *inst) *inst {
	spare := c.re.spareSlot()
	in := c.add(inst{op: opLiteral, text: text, char: text[0], slot: spare, slotAfter: spare, next: next})
	if len(text) == 1 {
		in.op = opByte
	}
	return in
}

func (c *compiler) sequence(items []*node, next *inst, undo bool) *inst {
	for end := len(items); end > 0; {
		var text []rune
		for ; end > 0; end-- {
			r, ok := items[end-1].literal()
			if !ok {
				break
			}
			text = append(text, r)
		}
		c.work += len(text)
		if text != nil {
			slices.Reverse(text)
			next = c.literal(string(text), next)
		} else {
			end--
			next = c.emit(items[end], next, undo)
		}
	}
	return next
}

func (c *compiler) firstOf(branches []*node, emit func(*node) *inst) *inst {
	entry := emit(branches[len(branches)-1])
	for _, b := range slices.Backward(branches[:len(branches)-1]) {
		entry = c.add(inst{op: opSplit, next: emit(b), alt: entry})
	}
	return entry
}

func (c *compiler) run(set *node, lo, hi int, givesBack bool, next *inst) *inst {
	in := c.add(inst{op: opRun, class: c.class(set), min: lo, max: hi, givesBack: givesBack && lo < hi, next: next})
	if in.class.scan == scanTable {
		in.op = opASCIIRun
	}
	return in
}

func (c *compiler) repeat(n *node, next *inst) *inst {
	body := n.subs[0].bare()
	switch {
	case body.kind != nodeSet || n.min == 0 && n.max == 1:
	case !n.lazy || n.min == n.max:
		return c.run(body, n.min, n.max, true, next)
	case n.max == unbounded:
		next = c.add(inst{op: opLazyRun, class: c.class(body), next: next})
		if n.min > 0 {
			next = c.run(body, n.min, n.min, false, next)
		}
		return next
	}
	if n.max > 1 && !c.keepsStarts {
		c.keepsStarts = true
		defer func() { c.keepsStarts = false }()
	}
	exit, required := next, n.min
	choose := func(split, again *inst) *inst {
		split.next, split.alt = again, exit
		if n.lazy {
			split.next, split.alt = exit, again
		}
		return split
	}
	if n.max == unbounded {
		head := c.add(inst{op: opSplit})
		again := c.round(body, head, exit)
		next = choose(head, again)
		if required > 0 {
			next, required = again, required-1
		}
	} else {
		for i := n.min; i < n.max && !c.tooLarge(); i++ {
			again := c.emit(body, next, true)
			next = choose(c.add(inst{op: opSplit}), again)
		}
	}
	for ; required > 0 && !c.tooLarge(); required-- {
		next = c.emit(body, next, true)
	}
	return next
}

// round emits one pass of a loop. A pass that takes no text ends the loop.
func (c *compiler) round(body *node, head, exit *inst) *inst {
	if body.minChars > 0 {
		return c.emit(body, head, true)
	}
	slot := c.newSlots(1)
	check := c.add(inst{op: opProgress, slot: slot, next: head, alt: exit})
	outer := c.loopSlot
	c.loopSlot = slot
	entry := c.emit(body, check, true)
	c.loopSlot = outer
	return c.add(inst{op: opSaveUndo, slot: slot, next: entry})
}

func (c *compiler) look(n *node, next *inst, undo bool) *inst {
	body := n.subs[0].bare()
	if body.kind == nodeSet {
		op := opPeek
		if n.kind == nodeBehind {
			op = opPeekBack
		}
		return c.add(inst{op: op, class: c.class(body), negated: n.negated, next: next})
	}
	open, end := opLook, opCutLook
	if n.negated {
		open, end, undo = opLookNot, opCutFail, true
	}
	slot := c.newSlots(2)
	cut := c.add(inst{op: end, slot: slot, next: next})
	var entry *inst
	if n.kind == nodeAhead {
		entry = c.emit(body, cut, undo)
	} else {
		entry = c.firstOf(body.branches(), func(b *node) *inst {
			return c.add(inst{op: opBack, min: b.minChars, next: c.emit(b, cut, true)})
		})
	}
	return c.add(inst{op: open, slot: slot, next: entry, alt: next})
}
