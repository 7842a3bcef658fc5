package seglog

import (
	"fmt"
	"io"
)

// Damage describes bytes that failed their checksum and were set aside.
type Damage struct {
	Segment       string // file name
	Offset, Bytes int64
	Records       int    // unreleased records known to be lost
	Torn          bool   // at the very end, and not known to have been synced: a crash does that
	SavedAs       string // file that holds a copy, if any
	Err           error  // why no copy could be made
}

// setAside copies a damaged range to a file of its own and reports it.
func (l *Log) setAside(id uint64, d Damage) {
	d.Segment = segmentName(id)
	damaged := func() io.Reader { return io.NewSectionReader(byName{l.fs, d.Segment}, d.Offset, d.Bytes) }
	// Ids start again in an empty log, so the content is part of the name.
	sum := newChecksum()
	n, err := io.Copy(sum, damaged())
	if d.Err = err; err == nil && n > 0 {
		name := fmt.Sprintf("%012x-%d-%08x.damaged", id, d.Offset, sum.Sum32())
		d.Err = writeFile(l.fs, name, func(f File) error {
			_, err := io.Copy(io.NewOffsetWriter(f, 0), damaged())
			return err
		})
		if d.Err == nil {
			d.SavedAs = name
			d.Err = l.fs.Sync()
		}
	}
	if l.opts.OnDamage != nil {
		l.opts.OnDamage(d)
	}
}

// repair reads a whole segment, sets aside and releases the records that are
// not there intact, and counts the rest afresh. The caller holds io.
func (l *Log) repair(s *segment) error {
	l.mu.Lock()
	end, count, closed := s.end, s.count, l.closed
	l.mu.Unlock()
	if closed {
		return ErrClosed
	}
	var good []scanned
	sc := l.scan(s.id, end)
	err := sc.each(func(r scanned) error {
		if r.index < count {
			good = append(good, scanned{frame: r.frame, offset: r.offset})
		}
		return nil
	})
	if err != nil {
		return err
	}

	var found []Damage
	var live Totals
	offset, index := int64(headerBytes), uint32(0)
	l.mu.Lock()
	for _, r := range append(good, scanned{frame: frame{index: count}, offset: end}) {
		if lost := s.released.setRange(index, r.index); lost > 0 {
			found = append(found, Damage{Offset: offset, Bytes: r.offset - offset, Records: lost})
		}
		if r.index < count && !s.released.has(r.index) {
			live.add(r.totals())
		}
		offset, index = r.offset+r.totals().Bytes, r.index+1
	}
	l.totals.subtract(s.live)
	l.totals.add(live)
	s.live, s.dirty = live, true
	l.mu.Unlock()

	for _, d := range found {
		l.setAside(s.id, d)
	}
	return nil
}
