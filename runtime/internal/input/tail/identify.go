package tail

import (
	"bytes"
	"io"
	"math"
	"path/filepath"
	"slices"
	"time"
)

// maxHold bounds the wait for a file that keeps growing in step with another, unless its name is that of a rotation.
const maxHold = time.Minute

// identify gives a file a stream: an orphan that it continues, or a new one.
// It gives none while it is too early to tell. Only a failure of the sink is returned.
func (t *Tailer) identify(f *file, head []byte) error {
	now := time.Now()
	if settled := f.changed.Add(t.patience.gzip); f.isOpenGzip() && !t.Once && now.Before(settled) && now.Sub(f.modified).Abs() < t.patience.gzip {
		t.wakeAt(f, settled)
		return nil
	}
	if len(head) == 0 && (f.size == 0 || !f.isOpenGzip()) {
		f.caughtUp = true
		if deadline := f.changed.Add(t.patience.writer); f.tentative || f.nameless && now.After(deadline) {
			t.forget(f)
		} else if f.nameless {
			t.wakeAt(f, deadline)
		}
		return nil
	}
	s, like, err := t.original(f, head)
	switch {
	case err != nil:
		t.fail(f, err)
	case s != nil && s.file == nil:
		return t.adopt(f, s, like, head)
	case s != nil && !t.Once && (s.file.nameless || t.mayYetBeTruncated(f, s, now)):
		t.wakeAt(f, now.Add(t.patience.truncation/25))
	case f.tentative:
		t.forget(f)
	default:
		f.stream, t.dirty = &stream{place: f.place, file: f, beganIn: t.scans}, true
	}
	return nil
}

func (t *Tailer) mayYetBeTruncated(duplicate *file, s *stream, now time.Time) bool {
	return now.Sub(duplicate.changed) < t.patience.truncation &&
		(now.Sub(duplicate.found) < maxHold || isRotationOf(filepath.Base(s.home), filepath.Base(duplicate.at)))
}

// original returns the orphan that f continues best, or else a stream that f may be a copy of, or nil.
func (t *Tailer) original(f *file, head []byte) (best *stream, bestLike likeness, err error) {
	rank := func(s *stream, like likeness) []int64 {
		return []int64{int64(boolToInt(s.file == nil)), int64(like), s.print.Length}
	}
	for _, s := range t.relatives(f) {
		if len(head) == 0 || s.print.Length == 0 || s.file == nil && !t.orphans[s] || s.file != nil && s.beganIn >= f.foundIn || !mayContinue(f, s) {
			continue
		}
		like, err := compare(f.content, head, s)
		if err != nil {
			return nil, unlike, err
		}
		if like != unlike && s.file != nil {
			t.recheck(s.file)
		}
		if like == unlike || like == shorter && !mayFallShort(f, s) {
			continue
		}
		if best == nil || slices.Compare(rank(s, like), rank(best, bestLike)) > 0 {
			best, bestLike = s, like
		}
	}
	return best, bestLike, nil
}

func boolToInt(b bool) int {
	if b {
		return 1
	}
	return 0
}

// recheck finds out ahead of its turn whether a file has been rewritten.
func (t *Tailer) recheck(f *file) {
	var content io.ReaderAt = f.handle
	if IsGzip(f.at) {
		return
	}
	if f.handle == nil {
		handle, err := openShared(f.at)
		if err != nil {
			return // the next scan finds where it went
		}
		defer handle.Close()
		if info, err := handle.Stat(); err != nil || idOf(f.at, info) != f.id {
			return
		}
		content = handle
	}
	if head, err := readSample(content, 0, sampleSize); err == nil {
		if like, err := compare(content, head, f.stream); err == nil && like != whole {
			t.rewritten(f)
			t.enqueue(f)
		}
	}
}

// mayContinue reports whether f, if it has the text of s, has it by more than chance.
func mayContinue(f *file, s *stream) bool {
	isLong := s.print.Length >= sampleSize
	if f.id.inode == s.id.inode && !s.truncated && (isLong || f.modified.Equal(s.modified) || f.id.device != s.id.device && f.at == s.at) {
		return true // it was out of sight for a while, or its disk has a new number
	}
	if f.at == s.home {
		return isLong && !s.rotated && !s.truncated // it was replaced by a newer version of itself
	}
	return mayBeCopyOf(filepath.Base(s.home), filepath.Base(f.at))
}

// mayFallShort reports whether f could be a copy that was made before the last lines of s were written.
func mayFallShort(f *file, s *stream) bool {
	if s.file != nil {
		return f.at != s.home
	}
	return f.id != s.id && f.modified.Before(s.modified.Add(time.Second)) &&
		(s.truncated || isRotationOf(filepath.Base(s.home), filepath.Base(f.at)))
}

func (t *Tailer) adopt(f *file, s *stream, like likeness, head []byte) error {
	if like == shorter {
		if err := t.finish(s); err != nil {
			return err
		}
		length := f.size
		if compressed, ok := f.content.(*gzipContent); ok {
			_, _ = compressed.ReadAt(make([]byte, 1), math.MaxInt64-1) // a failure comes again with the next read
			length = compressed.offset
		}
		s.head, s.pushed.offset = bytes.Clone(head), min(s.pushed.offset, length)
		if err := s.seek(f.content, s.pushed.offset); err != nil {
			t.fail(f, err)
			return nil
		}
	}
	t.Log.Debug().Str("path", f.at).Str("from", s.at).Int64("offset", s.pushed.offset).Msg("A file continues one that was read before")
	if f.stray {
		f.path, f.home = s.path, s.home
	}
	delete(t.orphans, s)
	s.file, s.lost, s.truncated = f, time.Time{}, false
	f.stream, f.tentative, t.dirty = s, false, true
	return nil
}

// rewritten deals with a file that no longer has its stream's text: it was truncated, or its inode is another file's now.
func (t *Tailer) rewritten(f *file) {
	isSameName := f.at == f.stream.at
	if isSameName {
		t.Log.Info().Str("path", f.at).Msg("The file was truncated or replaced, so it is read from its beginning")
	}
	t.orphan(f, isSameName)
	f.foundIn, f.found, f.modified, f.caughtUp = t.scans+1, time.Now(), time.Time{}, false
	if f.stray {
		t.forget(f)
	}
}

func (t *Tailer) orphan(f *file, truncated bool) {
	s := f.stream
	f.stream, s.file, s.lost, s.truncated = nil, nil, time.Now(), truncated
	t.orphans[s], t.dirty = true, true
	if t.kin != nil {
		t.kin.add(s)
	}
	if !f.dormant {
		t.searchBeside(s.place)
	}
}
