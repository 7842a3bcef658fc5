package tail

import (
	"bytes"
	"io"
	"math"
	"path/filepath"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/input/content"
)

// candidate is a stream that a file may continue, or be a copy of.
type candidate struct {
	stream  *stream
	overlap overlap
}

// isBetterThan prefers an orphan, then a stream that the file has the whole of, then the longer one.
func (c candidate) isBetterThan(other candidate) bool {
	switch {
	case other.stream == nil:
		return true
	case (c.stream.file == nil) != (other.stream.file == nil):
		return c.stream.file == nil
	case c.overlap != other.overlap:
		return c.overlap > other.overlap
	}
	return c.stream.read.Length > other.stream.read.Length
}

// identify gives a file a stream: an orphan that it continues, or a new one. It gives none while
// it is too early to tell, nor to a file that is skipped. Only a failure of the sink is returned.
func (t *Tailer) identify(f *file, head []byte) error {
	now := time.Now()
	delete(t.repeats, f)
	if f.isDecompressing() && !t.Once {
		settled := f.changed.Add(compressorWait)
		if now.Before(settled) && now.Sub(f.modified).Abs() < compressorWait {
			t.wakeAt(f, settled)
			return nil
		}
	}
	sample, err := content.ReadSample(t.ctx, io.NewSectionReader(f.text, 0, math.MaxInt64))
	if len(sample.Data) == 0 {
		if err != nil {
			t.fail(f, err)
			return nil
		}
		f.skipped = false
		t.leaveUnread(f)
		return nil
	}
	best, err := t.bestCandidate(f, head)
	s := best.stream
	switch {
	case err != nil:
		t.fail(f, err)
	case s != nil && s.file == nil:
		return t.adopt(f, best, head)
	case s != nil && !t.Once && (s.file.unlinked || mayYetBeTruncated(s, f, now)):
		t.wakeAt(f, now.Add(truncationWait/25))
	case f.tentative:
		t.forget(f)
	case s != nil && f.isDecompressing() && t.isRepeatOf(f, s.file):
		if !f.skipped {
			t.Log.Warn().Str("path", f.at).Str("original", s.at).Msg("Skipped a compressed file, since its text is read from the original")
		}
		f.skipped = true
		t.repeats[f] = s
		t.leaveUnread(f)
	case t.ctx.Err() != nil: // the comparison may have been cut short
	case t.isBinary(sample):
		if !f.skipped {
			content.ReportBinary(f.at, t.Log, t.Problems)
		}
		f.skipped = true
		t.leaveUnread(f)
	default:
		t.beginStream(f, head, sample.Offset)
	}
	return nil
}

func (t *Tailer) isBinary(sample content.Sample) bool {
	return !t.IsAllText && sample.IsBinary(t.Decoding)
}

// leaveUnread sets aside a file that has nothing to read, until it changes.
func (t *Tailer) leaveUnread(f *file) {
	f.caughtUp = true
	t.clearFailure(f)
	deadline := f.changed.Add(writerWait)
	if f.tentative || f.unlinked && !time.Now().Before(deadline) {
		t.forget(f)
	} else if f.unlinked {
		t.wakeAt(f, deadline)
	}
}

// beginStream gives a file a new stream, whose first event is at offset.
func (t *Tailer) beginStream(f *file, head []byte, offset int64) {
	s := &stream{location: f.location, file: f, firstScan: t.scans, firstSnapshot: t.snapshots + 1}
	s.pushed.offset = offset
	s.safe = s.pushed
	// The head counts as read, so that the first snapshot can tell this text from any other.
	s.advance(head)
	s.knownLength = s.read.Length
	if !f.isDecompressing() {
		s.knownLength = max(s.knownLength, f.size)
	}
	f.stream = s
	f.skipped = false
	t.dirty = true
	if t.index != nil {
		t.index.add(s)
	}
}

// mayYetBeTruncated reports whether a file that looks like a copy of s should wait to see if that is rotation.
func mayYetBeTruncated(s *stream, duplicate *file, now time.Time) bool {
	return now.Sub(duplicate.changed) < truncationWait &&
		(now.Sub(duplicate.found) < maxTruncationWait || isRotationOf(filepath.Base(s.home), filepath.Base(duplicate.at)))
}

// bestCandidate returns the orphan that f continues best, or else a stream that f may be a copy of, or none.
func (t *Tailer) bestCandidate(f *file, head []byte) (best candidate, err error) {
	for _, s := range t.relatedStreams(f) {
		if s.read.Length == 0 || !t.cameBefore(s, f) || !mayContinue(f, s) {
			continue
		}
		if t.HasOwnFolders && filepath.Dir(s.path) != filepath.Dir(f.path) {
			continue
		}
		found, err := compare(f.text, head, s)
		if err != nil {
			return candidate{}, err
		}
		if found != unrelated && s.file != nil {
			t.recheck(s.file)
		}
		if found == unrelated || found == shorter && !mayFallShort(f, s) {
			continue
		}
		if next := (candidate{s, found}); next.isBetterThan(best) {
			best = next
		}
	}
	return best, nil
}

// cameBefore reports whether f can have been made from s. Files that
// are found together are separate, unless one is the other compressed.
func (t *Tailer) cameBefore(s *stream, f *file) bool {
	if s.file == nil {
		return t.orphans[s]
	}
	return s.firstScan < f.firstScan || f.isDecompressing() && content.TrimSuffix(f.at) == s.at
}

// peek calls look with a file's bytes, unless it is compressed or cannot be read. It leaves the open files as they are.
func peek(f *file, look func(text io.ReaderAt, head []byte)) {
	handle := f.handle
	if handle == nil {
		var err error
		handle, _, err = openSame(f.location)
		if err != nil {
			return // the next scan finds where it went
		}
		defer handle.Close()
	}
	head, err := readSample(handle, 0, sampleSize)
	if err == nil && content.DetectCompression(head) == nil {
		look(handle, head)
	}
}

// recheck finds out ahead of its turn whether a file has been rewritten.
func (t *Tailer) recheck(f *file) {
	peek(f, func(text io.ReaderAt, head []byte) {
		if found, err := compare(text, head, f.stream); err == nil && found != whole {
			t.rewritten(f)
			t.enqueue(f)
		}
	})
}

// isRepeatOf reports whether all the text of f is also in a file that is being read.
func (t *Tailer) isRepeatOf(f, original *file) (isRepeat bool) {
	if !original.unselected {
		peek(original, func(text io.ReaderAt, _ []byte) {
			isRepeat, _ = isPrefix(f.text, text) // in doubt, it is read
		})
	}
	return isRepeat
}

// mayContinue reports whether f, if it has the text of s, has it by more than chance.
func mayContinue(f *file, s *stream) bool {
	isLong := s.read.Length >= sampleSize
	isDiskRenumbered := f.id.device != s.id.device && f.at == s.at
	if f.id.inode == s.id.inode && !s.truncated && (isLong || f.modified.Equal(s.modified) || isDiskRenumbered) {
		return true // it is the same file, which could not be found for a while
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

// adopt makes f the file of an orphan.
func (t *Tailer) adopt(f *file, orphan candidate, head []byte) error {
	s := orphan.stream
	if orphan.overlap == shorter {
		if err := t.finish(s); err != nil {
			return err
		}
		length := f.size
		if d, ok := f.text.(*decompressor); ok {
			length = d.length()
		}
		if t.ctx.Err() != nil {
			return nil // length may be short of the truth
		}
		t.reportLoss(s, max(s.pushed.offset, length))
		s.knownLength = length
		s.evicted = false
		s.head = bytes.Clone(head)
		s.pushed.offset = min(s.pushed.offset, length)
		if err := s.seek(f.text, s.pushed.offset); err != nil {
			t.fail(f, err)
			return nil
		}
	}
	t.Log.Debug().Str("path", f.at).Str("from", s.at).Int64("offset", s.pushed.offset).Msg("A file continues one that was read before")
	if f.stray {
		f.path = s.path
		f.home = s.home
	}
	delete(t.orphans, s)
	s.file = f
	s.orphaned = time.Time{}
	s.truncated = false
	f.stream = s
	f.tentative = false
	f.skipped = false
	t.dirty = true
	return nil
}

// rewritten deals with a file that no longer has its stream's text: it was truncated, or its inode is another file's now.
func (t *Tailer) rewritten(f *file) {
	isSameName := f.at == f.stream.at
	if isSameName {
		t.Log.Info().Str("path", f.at).Msg("The file was truncated or replaced, so it is read from its beginning")
	}
	t.orphan(f, isSameName)
	f.firstScan = t.scans + 1
	f.found = time.Now()
	f.modified = time.Time{}
	f.caughtUp = false
	if f.stray {
		t.forget(f)
	}
}

// orphan takes a file's stream from it, and starts the search for a copy.
func (t *Tailer) orphan(f *file, truncated bool) {
	s := f.stream
	f.stream = nil
	s.file = nil
	s.orphaned = time.Now()
	s.truncated = truncated
	t.orphans[s] = true
	t.dirty = true
	if t.index != nil {
		t.index.add(s)
	}
	for repeat, original := range t.repeats {
		if original == s {
			repeat.caughtUp = false
			t.enqueue(repeat)
		}
	}
	if f.unselected {
		s.knownLength = 0 // no one wants the rest
	} else {
		t.searchBeside(s.location)
	}
}
