package regex

import "slices"

// prune frees what no search can reach. Once there is a table, that is most of a large pattern.
func prune(re *machine) {
	width := int32(slices.Max(re.columns[:])) + 1
	p := pruner{
		re:      re,
		kept:    make([]*inst, len(re.program)),
		width:   width,
		rowSeen: make([]bool, len(re.table)/int(width)),
	}
	p.keep(re.entry)
	for len(p.pending) > 0 || len(p.pendingRows) > 0 {
		if last := len(p.pending) - 1; last >= 0 {
			in := p.pending[last]
			p.pending = p.pending[:last]
			p.follow(in)
			continue
		}
		last := len(p.pendingRows) - 1
		row := p.pendingRows[last]
		p.pendingRows = p.pendingRows[:last]
		p.followRow(row)
	}
	re.program = p.kept
}

type pruner struct {
	re *machine
	// kept is the program by id, with nil for what has not been reached.
	kept []*inst
	// width is that of a row of the table.
	width   int32
	rowSeen []bool

	pending     []*inst
	pendingRows []int32
}

func (p *pruner) keep(in *inst) {
	switch {
	case in == nil:
	case in.op == opTable: // it has no id
		p.keepRow(in.slot)
	case p.kept[in.id] == nil:
		p.kept[in.id] = in
		p.pending = append(p.pending, in)
	}
}

func (p *pruner) keepRow(offset int32) {
	if !p.rowSeen[offset/p.width] {
		p.rowSeen[offset/p.width] = true
		p.pendingRows = append(p.pendingRows, offset)
	}
}

func (p *pruner) follow(in *inst) {
	if in.op != opSplit {
		p.keep(in.next)
		p.keep(in.alt)
		return
	}
	// A split runs by its choices alone.
	in.next = nil
	in.alt = nil
	for _, ch := range in.branch.choices {
		p.keep(ch.try)
		if ch.retry != noRetry {
			p.keep(p.re.program[ch.retry])
		}
	}
}

func (p *pruner) followRow(offset int32) {
	for _, move := range p.re.table[offset:][:p.width] {
		if move >= 0 {
			p.keepRow(move)
		} else if move != deadEnd {
			p.keep(p.re.program[^move])
		}
	}
}
