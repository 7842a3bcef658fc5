package seglog

// Span is the durable records of one segment. Two that are equal hold the same
// records, so a reader can keep what it has learnt from one.
type Span struct {
	// Start is at or before the first record, and End is after the last.
	Start, End Pos
	// Totals measures those that are not released.
	Totals
}

// Spans returns those that hold unreleased records, oldest first, without reading the disk.
func (l *Log) Spans() (spans []Span) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, s := range l.segments {
		if s.live.Records > 0 {
			start := position(s.id, 0)
			spans = append(spans, Span{start, start + Pos(s.count), s.live})
		}
	}
	return spans
}
