package event

// Mark is how full an arena was at some moment since its last Reset.
type Mark struct {
	bytes   slab[byte]
	fields  slab[field]
	nodes   slab[node]
	events  slab[Event]
	indexes slab[keyIndex]
	slots   slab[int32]

	unsealed int
}

// Mark freezes the arena, and returns a point that it can be rewound to.
func (a *Arena) Mark() Mark {
	a.Freeze()
	return Mark{a.bytes, a.fields, a.nodes, a.events, a.indexes, a.slots, a.unsealed}
}

// Rewind frees everything made since m. Events that were used since then must
// be put back as they were, from copies.
func (a *Arena) Rewind(m Mark) {
	a.bytes.rewind(m.bytes)
	a.fields.rewind(m.fields)
	a.nodes.rewind(m.nodes)
	a.events.rewind(m.events)
	a.indexes.rewind(m.indexes)
	a.slots.rewind(m.slots)
	a.unsealed = m.unsealed
	a.Freeze()
}

func (s *slab[T]) rewind(to slab[T]) { s.free, s.next, s.spent = to.free, to.next, to.spent }
