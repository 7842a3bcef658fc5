package seglog

import (
	"bufio"
	"errors"
	"fmt"
	"io"
)

// Compact gives back the disk space of released records that lie among
// unreleased ones. After a checkpoint it rewrites segments, the most wasteful
// first, until at most allowed bytes are wasted. Open cursors stay valid.
func (l *Log) Compact(allowed int64) error {
	for {
		if done, err := l.compactOne(allowed); done || err != nil {
			return err
		}
	}
}

// compactOne holds io for a single segment, so that syncs get their turn.
func (l *Log) compactOne(allowed int64) (done bool, err error) {
	l.io.Lock()
	defer l.io.Unlock()
	if l.isClosed() {
		return true, ErrClosed
	}
	if err := l.checkpoint(); err != nil {
		return true, err
	}
	s := l.pickWasteful(allowed)
	if s == nil {
		return true, nil
	}
	if err := l.flush(); err != nil {
		return true, err
	}
	err = l.rewrite(s)
	if IsDiskFull(err) && l.hasReserve {
		l.dropReserve()
		err = l.rewrite(s)
		l.makeReserve()
	}
	if errors.Is(err, ErrDamaged) {
		err = l.repair(s)
	}
	if err != nil {
		return true, fmt.Errorf("compacting segment %s: %w", s.name(), err)
	}
	return false, nil
}

// pickWasteful chooses the segment to rewrite, if any, and ends appends to it.
func (l *Log) pickWasteful(allowed int64) (worst *segment) {
	l.mu.Lock()
	defer l.mu.Unlock()
	var total int64
	for _, s := range l.segments {
		total += s.waste()
		if worst == nil || s.waste() > worst.waste() {
			worst = s
		}
	}
	if total <= max(allowed, 0) {
		return nil
	}
	if l.active == worst {
		l.active = nil
	}
	return worst
}

// rewrite replaces a finished segment by a copy of its unreleased records. The
// caller holds io.
func (l *Log) rewrite(s *segment) error {
	l.mu.Lock()
	old := s.state
	l.mu.Unlock()
	fresh := state{end: headerBytes, count: old.count, released: old.released}
	err := writeFile(l.fs, compactName, func(f File) error {
		w := bufio.NewWriterSize(io.NewOffsetWriter(f, headerBytes), readAhead)
		sc := l.scan(s.id, old.end)
		err := sc.each(func(r scanned) error {
			if r.index >= old.count || old.released.has(r.index) {
				return nil
			}
			_, _ = w.Write(appendFrame(w.AvailableBuffer(), r.frame, s.id, fresh.end))
			_, err := w.Write(r.data) // a bufio.Writer repeats its first error
			fresh.end += r.totals().Bytes
			fresh.live.add(r.totals())
			return err
		})
		if err = errors.Join(err, w.Flush()); err != nil {
			return err
		}
		if fresh.live != old.live {
			return ErrDamaged
		}
		_, err = f.WriteAt(encodeHeader(&fresh), 0)
		return err
	})
	if err != nil {
		return err
	}

	l.files.Lock()
	defer l.files.Unlock()
	if err := l.fs.Rename(compactName, s.name()); err != nil {
		_ = l.fs.Remove(compactName)
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	s.end, s.generation, s.inherited = fresh.end, 1, false
	s.rewrites++
	l.dirDirty = true
	return nil
}

// makeReserve sets space aside for Compact, if there is any. The caller holds io.
func (l *Log) makeReserve() {
	if l.opts.Reserve && !l.hasReserve {
		l.hasReserve = nil == writeFile(l.fs, reserveName, func(f File) error {
			_, err := f.WriteAt(make([]byte, l.opts.SegmentBytes), 0)
			return err
		})
	}
}

func (l *Log) dropReserve() {
	if l.hasReserve {
		l.hasReserve = remove(l.fs, reserveName) != nil
	}
}
