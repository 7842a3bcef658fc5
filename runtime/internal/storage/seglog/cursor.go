package seglog

import (
	"errors"
	"fmt"
	"io"
)

// Ref identifies a record for Release. It stays valid through compaction.
type Ref struct {
	pos            Pos
	length, weight uint32
}

// Pos is the position that Append returned.
func (r Ref) Pos() Pos { return r.pos }

// Weight is the weight given to Append.
func (r Ref) Weight() uint32 { return r.weight }

// Bytes is the record's share of Totals.Bytes.
func (r Ref) Bytes() int64 { return RecordOverhead + int64(r.length) }

// Cursor reads records in order. It is for one goroutine at a time, and holds
// nothing that needs closing.
type Cursor struct {
	log      *Log
	next     Pos
	segment  *segment // the one that scanner is in
	rewrites int      // of segment, when scanner began
	scanner  scanner
}

// Cursor returns a cursor at the oldest record.
func (l *Log) Cursor() *Cursor { return &Cursor{log: l} }

// CursorAt returns a cursor at the first record that is not before a position.
func (l *Log) CursorAt(from Pos) *Cursor { return &Cursor{log: l, next: from} }

// Next returns the next durable, unreleased record, whose data is valid until
// the next call. At the end it returns io.EOF; call it again after a Sync.
func (c *Cursor) Next() (Ref, []byte, error) {
	for {
		ref, data, outcome, err := c.step()
		if outcome == stepDamaged {
			c.log.io.Lock()
			err = c.log.repair(c.segment)
			c.log.io.Unlock()
			c.segment = nil
		}
		switch {
		case errors.Is(err, io.EOF):
			return Ref{}, nil, io.EOF
		case err != nil:
			return Ref{}, nil, fmt.Errorf("reading a record: %w", err)
		case outcome == stepFound:
			return ref, data, nil
		}
	}
}

type stepOutcome int

const (
	stepSkipped stepOutcome = iota
	stepFound
	stepDamaged // an unreleased record is missing
)

func (c *Cursor) step() (Ref, []byte, stepOutcome, error) {
	l := c.log
	l.files.RLock()
	defer l.files.RUnlock()
	if err := c.seek(); err != nil {
		return Ref{}, nil, stepSkipped, err
	}
	s, wanted := c.segment, c.next.index()
	for {
		r, ok, err := c.scanner.next()
		if err != nil {
			return Ref{}, nil, stepSkipped, err
		}
		if ok && r.index < wanted {
			continue
		}
		l.mu.Lock()
		released := s.released.has(wanted) // since seek
		l.mu.Unlock()
		switch {
		case released:
			if ok && r.index > wanted { // it has yet to be returned
				c.scanner.offset, c.scanner.index = r.offset, r.index
			}
			return Ref{}, nil, stepSkipped, nil
		case !ok || r.index > wanted:
			return Ref{}, nil, stepDamaged, nil
		}
		ref := Ref{c.next, r.length, r.weight}
		c.next++
		return ref, r.data, stepFound, nil
	}
}

// seek moves next to an unreleased record, and the scanner into its segment.
func (c *Cursor) seek() error {
	l := c.log
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return ErrClosed
	}
	i, _ := l.search(c.next.segment())
	for _, s := range l.segments[i:] {
		c.next = max(c.next, position(s.id, 0))
		for c.next.index() < s.count && s.released.has(c.next.index()) {
			c.next++
		}
		if c.next.index() < s.count {
			if c.segment != s || c.rewrites != s.rewrites {
				window := c.scanner.window[:0]
				c.segment, c.rewrites, c.scanner = s, s.rewrites, l.scan(s.id, 0)
				c.scanner.window = window
			}
			c.scanner.limit = s.end
			return nil
		}
		if s.file != nil {
			break // more may become durable here
		}
	}
	return io.EOF
}
