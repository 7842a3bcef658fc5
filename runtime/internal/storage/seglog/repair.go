package seglog

import (
	"fmt"
	"io"
)

// Damage describes records that are missing, or bytes that failed their checksum and were set aside.
type Damage struct {
	Segment       string // file name
	Offset, Bytes int64
	Records       int    // unreleased records known to be lost
	Weight        int64  // their weight, as far as it is known
	Missing       bool   // the file, or this part of it, is not there
	Torn          bool   // at the very end, and not known to have been synced: a crash does that
	SavedAs       string // file that holds a copy, if any
	Err           error  // why no copy could be made
}

// String says what was found, and where any damaged bytes were copied to.
func (d Damage) String() string {
	switch {
	case d.Missing && d.Offset <= headerBytes:
		return fmt.Sprintf("segment %s is missing or has been emptied", d.Segment)
	case d.Missing:
		return fmt.Sprintf("segment %s has been cut short at byte %d", d.Segment, d.Offset)
	case d.SavedAs != "":
		return fmt.Sprintf("segment %s is damaged at byte %d; a copy of the damage is in %s", d.Segment, d.Offset, d.SavedAs)
	}
	return fmt.Sprintf("segment %s is damaged at byte %d", d.Segment, d.Offset)
}

func (l *Log) report(d Damage) {
	if l.opts.OnDamage != nil {
		l.opts.OnDamage(d)
	}
}

// setAside copies a damaged range to a file of its own and reports it.
func (l *Log) setAside(id uint64, d Damage) {
	d.Segment = segmentName(id)
	damaged := func() io.Reader { return io.NewSectionReader(byName{l.fs, d.Segment}, d.Offset, d.Bytes) }
	// Ids start again in an empty log, so the content is part of the name.
	sum := newChecksum()
	n, err := io.Copy(sum, damaged())
	d.Err = err
	d.Missing = err == nil && n == 0
	if err == nil && n > 0 {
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
	l.report(d)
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
	if len(found) > 0 {
		found[0].Weight = max(s.live.Weight-live.Weight, 0) // only the sum is known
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
