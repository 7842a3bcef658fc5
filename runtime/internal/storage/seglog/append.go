package seglog

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
)

// Data up to this size is copied behind its frame, to save a system call.
const copyLimit = 16 << 10

// Append adds a record, which is neither durable nor readable until a Sync. It
// keeps no reference to data. After an error the log is as it was before.
func (l *Log) Append(data []byte, weight uint32) (Pos, error) {
	if len(data) > MaxRecordBytes {
		return 0, ErrTooLarge
	}
	f := frame{length: uint32(len(data)), weight: weight, sum: checksum(data)}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return 0, ErrClosed
	}
	if l.active == nil || !l.active.fits(f, l.opts.SegmentBytes) {
		if err := l.startSegment(); err != nil {
			return 0, fmt.Errorf("starting a segment: %w", err)
		}
	}
	s := l.active
	f.index = s.count + uint32(s.pending.Records)
	offset := s.end + s.pending.Bytes
	l.scratch = appendFrame(l.scratch[:0], f, s.id, offset)
	if len(data) <= copyLimit {
		l.scratch, data = append(l.scratch, data...), nil
	}
	_, err := s.file.WriteAt(l.scratch, offset)
	if err == nil && len(data) > 0 {
		_, err = s.file.WriteAt(data, offset+RecordOverhead)
	}
	if err != nil {
		if s.file.Truncate(offset) != nil {
			l.active = nil // the fragment stays behind as a torn tail
		}
		return 0, fmt.Errorf("appending a record: %w", err)
	}
	s.pending.add(f.totals())
	l.totals.add(f.totals())
	l.appended = position(s.id, f.index+1)
	return position(s.id, f.index), nil
}

func (s *segment) fits(f frame, limit int64) bool {
	records := int64(s.count) + s.pending.Records
	return records == 0 || records < maxRecords && s.end+s.pending.Bytes+f.totals().Bytes <= limit
}

// startSegment makes a new active segment. The caller holds mu.
func (l *Log) startSegment() error {
	if err := l.renewLock(); err != nil {
		return err
	}
	if !l.idsSafe {
		if err := l.fs.Sync(); err != nil {
			return err
		}
		l.idsSafe = true
	}
	s := &segment{state: state{end: headerBytes}, generation: 1}
	f, err := l.createSegmentFile(s)
	if err != nil {
		return err
	}
	if _, err := f.WriteAt(encodeHeader(&s.state), 0); err != nil {
		_ = f.Close()
		if l.fs.Remove(s.name()) != nil {
			l.segments = append(l.segments, s) // it is empty, so a checkpoint deletes it
		}
		return err
	}
	s.file = f
	l.segments, l.writing = append(l.segments, s), append(l.writing, s)
	l.active, l.dirDirty = s, true
	return nil
}

// createSegmentFile gives a segment the next free id. Files that someone has put
// in the folder since Open are passed over, and are read after the next Open.
func (l *Log) createSegmentFile(s *segment) (File, error) {
	for {
		s.id = l.nextID
		l.nextID++
		f, err := l.fs.Open(s.name(), os.O_RDWR|os.O_CREATE|os.O_EXCL)
		if !errors.Is(err, fs.ErrExist) {
			return f, err
		}
	}
}

// Sync returns nil once every record from the position first up to the latest
// is durable. Concurrent callers share one flush, and appends go on meanwhile.
// After an error, any of those records may be gone: append them again.
func (l *Log) Sync(first Pos) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	for target := l.appended; l.settled < target; {
		if l.flushing {
			l.flushed.Wait()
			continue
		}
		l.flushing = true
		l.mu.Unlock()
		l.io.Lock()
		_ = l.flush() // its error reaches every caller concerned through lostErr
		l.io.Unlock()
		l.mu.Lock()
		l.flushing = false
		l.flushed.Broadcast()
	}
	if first < l.lost {
		return l.lostErr
	}
	return nil
}

// flush settles every record appended so far. The caller holds io.
func (l *Log) flush() error {
	l.mu.Lock()
	target, segments := l.appended, slices.Clone(l.writing)
	pending := make([]Totals, len(segments))
	for i, s := range segments {
		pending[i] = s.pending
	}
	l.mu.Unlock()
	if len(segments) == 0 {
		return nil
	}
	for i, s := range segments {
		if pending[i].Records > 0 {
			if err := s.syncRecords(pending[i].Bytes); err != nil {
				return l.discardUnsynced(err)
			}
		}
	}
	if err := l.syncDir(); err != nil {
		return l.discardUnsynced(err)
	}

	var finished []*segment
	l.mu.Lock()
	for i, s := range segments {
		if p := pending[i]; p.Records > 0 {
			s.pending.subtract(p)
			s.live.add(p)
			s.end, s.count, s.dirty = s.end+p.Bytes, s.count+uint32(p.Records), true
		}
		if s != l.active && s.pending.Records == 0 {
			l.stopWriting(s)
			finished = append(finished, s)
		}
	}
	l.settled = target
	rolled := len(finished) > 0 && l.active != nil
	l.mu.Unlock()

	for i, s := range segments {
		if pending[i].Records > 0 {
			l.updateInventory(s)
		}
	}
	for _, s := range finished {
		_ = l.saveState(s) // this only spares Open a scan; Checkpoint tries again
	}
	if rolled {
		l.makeReserve()
	}
	return nil
}

// syncRecords makes the segment's next bytes durable. Syncing a file that has
// been deleted succeeds, so it also checks that they can be found again. The caller holds io.
func (s *segment) syncRecords(bytes int64) error {
	if err := s.file.Sync(); err != nil {
		return err
	}
	isInPlace, err := s.file.IsInPlace(s.end + bytes)
	if err == nil && !isInPlace {
		return fmt.Errorf("%s: %w", s.name(), ErrRemoved)
	}
	return err
}

// discardUnsynced answers a failed sync. The caller holds io.
func (l *Log) discardUnsynced(cause error) error {
	err := fmt.Errorf("syncing records: %w", cause)
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, s := range slices.Clone(l.writing) {
		l.totals.subtract(s.pending)
		s.pending = Totals{}
		_ = s.file.Truncate(s.end) // what stays can only become a duplicate
		l.stopWriting(s)
	}
	if l.settled < l.appended {
		l.settled, l.lost, l.lostErr = l.appended, l.appended, err
	}
	return err
}

// stopWriting closes a segment with no pending records. The caller holds io and mu.
func (l *Log) stopWriting(s *segment) {
	if s.file != nil {
		_ = s.file.Close() // all that counts in it is synced
		s.file = nil
		l.writing = slices.DeleteFunc(l.writing, func(w *segment) bool { return w == s })
	}
	if l.active == s {
		l.active = nil
	}
}

// syncDir syncs the folder if it has changed. The caller holds io.
func (l *Log) syncDir() error {
	l.mu.Lock()
	dirty := l.dirDirty
	l.dirDirty = false
	l.mu.Unlock()
	if !dirty {
		return nil
	}
	err := l.fs.Sync()
	if err != nil {
		l.mu.Lock()
		l.dirDirty = true
		l.mu.Unlock()
	}
	return err
}
