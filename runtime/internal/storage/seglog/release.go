package seglog

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
)

// Release acknowledges a record, in memory only until the next Checkpoint. It
// reports false if the record was released already.
func (l *Log) Release(r Ref) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	i, found := l.search(r.pos.segment())
	if !found || l.segments[i].released.has(r.pos.index()) {
		return false
	}
	s, t := l.segments[i], Totals{1, r.Bytes(), int64(r.weight)}
	s.released.set(r.pos.index())
	s.live.subtract(t)
	s.dirty = true
	l.totals.subtract(t)
	return true
}

// Checkpoint makes all releases so far durable, and deletes the segments that
// are fully released, the active one included. It needs no free space.
func (l *Log) Checkpoint() error {
	l.io.Lock()
	defer l.io.Unlock()
	if l.isClosed() {
		return ErrClosed
	}
	return l.checkpoint()
}

func (l *Log) isClosed() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.closed
}

// checkpoint does the work of Checkpoint. The caller holds io.
func (l *Log) checkpoint() error {
	if err := l.renewLock(); err != nil {
		return fmt.Errorf("saving acknowledgements: %w", err)
	}
	var spent, changed []*segment
	l.mu.Lock()
	for _, s := range l.segments {
		if s.live.Records+s.pending.Records == 0 {
			l.stopWriting(s)
			spent = append(spent, s)
		} else if s.dirty {
			changed = append(changed, s)
		}
	}
	empty := len(spent) == len(l.segments)
	l.mu.Unlock()

	isUnlisted := len(spent) == 0 || l.unlist(spent) == nil
	for _, s := range spent {
		// A segment that stays, as when Scan has it open on Windows, gets its releases saved instead.
		if !isUnlisted || l.deleteSegment(s) != nil {
			changed = append(changed, s)
		}
	}
	var err error
	for _, s := range changed {
		err = errors.Join(err, l.saveState(s))
	}
	if empty {
		l.dropReserve()
	}
	if err = errors.Join(err, l.syncDir()); err != nil {
		return fmt.Errorf("saving acknowledgements: %w", err)
	}
	return nil
}

// deleteSegment removes a segment that is spent. The caller holds io.
func (l *Log) deleteSegment(s *segment) error {
	// No cursor starts to read a spent segment, and one that is reading it
	// finds only released records missing, so files need not be held.
	if err := remove(l.fs, s.name()); err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	i, _ := l.search(s.id)
	l.segments = slices.Delete(l.segments, i, i+1)
	l.totals.subtract(s.live) // nothing, unless the file was swapped for one with other records
	l.dirDirty = true
	return nil
}

// saveState writes a dirty segment's state to its older slot. The caller holds io.
func (l *Log) saveState(s *segment) error {
	l.mu.Lock()
	dirty, snapshot := s.dirty, s.state
	s.dirty = false
	l.mu.Unlock()
	if !dirty {
		return nil
	}
	err := l.writeSlot(s, &snapshot)
	if errors.Is(err, fs.ErrNotExist) {
		return nil // nothing can come back from it, and a cursor or the next Open reports what it held
	}
	if err != nil {
		l.mu.Lock()
		s.dirty = true
		l.mu.Unlock()
		return err
	}
	l.updateInventory(s)
	return nil
}

func (l *Log) writeSlot(s *segment, snapshot *state) (err error) {
	f := s.file
	if f == nil {
		if f, err = l.fs.Open(s.name(), os.O_RDWR); err != nil {
			return err
		}
		defer f.Close()
	}
	put := func(generation uint64, slot []byte) error {
		if _, err := f.WriteAt(slot, slotOffset(generation)); err != nil {
			return err
		}
		err := f.Sync()
		if err != nil && s.file != nil {
			return l.discardUnsynced(err) // the error may have been theirs
		}
		return err
	}
	if s.inherited {
		// The newest slot, and records after it, may be only in the kernel's
		// cache. They must reach the disk before the other slot is put at risk.
		newest := make([]byte, pageBytes)
		if _, err := f.ReadAt(newest, slotOffset(s.generation)); err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if err := put(s.generation, newest); err != nil {
			return err
		}
		s.inherited = false
	}
	if err := put(s.generation+1, encodeSlot(s.generation+1, snapshot)); err != nil {
		return err
	}
	s.generation++
	return nil
}
