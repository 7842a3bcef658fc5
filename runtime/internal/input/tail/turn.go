package tail

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/codec"
)

const (
	// readSize is small enough for a read to stay in cache until the queue has copied it.
	readSize     = 64 << 10
	readsPerTurn = 4
)

// The functions in this file return only failures of the sink, which end the
// input. A failure to read one file goes to fail, and the others carry on.

// turn reads some of a file, and reports whether it has more.
func (t *Tailer) turn(f *file) (more bool, err error) {
	if err := t.awaitRoom(); err != nil || t.ctx.Err() != nil {
		return false, err
	}
	head, ready, err := t.prepare(f)
	if err != nil || !ready {
		return false, err
	}
	s := f.stream
	if !t.isRecorded(s) {
		if err := t.recordNewFiles(s); err != nil {
			return false, err
		}
		return t.turn(f) // the file may have changed, or been closed, meanwhile
	}
	if mayRead, err := t.judge(f); !mayRead {
		return false, err
	}
	if err := t.rewind(f, head); err != nil {
		t.fail(f, err)
		return false, nil
	}
	reads := int64(readsPerTurn)
	if t.isCrowded() {
		reads *= 4 // the decoder's buffers are made anew for each turn
	}
	if s.evicted {
		// Reading as much again as the decoder held keeps the cost of rebuilding it in proportion.
		reads += (s.read.Length - s.pushed.offset) / readSize
	}
	more = true
	for ; more && err == nil && reads > 0 && f.stream == s; reads-- {
		more, err = t.readNext(f)
	}
	t.keepWithinBudget(f)
	return more, err
}

// readNext reads and decodes one buffer, and reports whether the file has more.
func (t *Tailer) readNext(f *file) (more bool, err error) {
	if err := t.awaitRoom(); err != nil || t.ctx.Err() != nil {
		return false, err
	}
	s := f.stream
	// Reading the last sample again shows a file that was truncated and has grown back.
	again := s.read.sampled()
	data, readErr := readAt(f.text, t.buffer[:again+readSize], s.read.Length-int64(again))
	if len(data) < again && readErr != nil {
		t.fail(f, readErr)
		return false, nil
	}
	if len(data) < again || checksum(data[:again]) != s.read.Tail {
		t.rewritten(f)
		return t.isTracked(f), nil
	}
	fresh := data[again:]
	if s.evicted && (f.isDecompressing() || t.Decoding.MayEndEvent(fresh)) {
		if ok, err := t.rebuildDecoder(f); !ok {
			return false, err
		}
	}
	s.advance(data)
	f.caughtUp = len(fresh) < readSize && readErr == nil
	t.noteLength(f, readErr)
	if len(fresh) > 0 {
		if !s.evicted {
			if err := t.decode(s, len(fresh), func(d *codec.Decoder) error { return d.Decode(fresh) }); err != nil {
				return false, err
			}
		}
		f.changed = time.Now()
	}
	if readErr != nil {
		return false, t.failMidway(f, readErr)
	}
	if !f.caughtUp {
		return true, nil
	}
	t.clearFailure(f)
	return false, t.atEnd(f, len(fresh) == 0)
}

// noteLength follows a read. It keeps how long the text is known to be, and reports text that has gone unread.
func (t *Tailer) noteLength(f *file, readErr error) {
	s := f.stream
	switch {
	case f.caughtUp:
		// The file may have been cut short past the point of reading, or be a copy that lacks the last lines.
		t.reportLoss(s, s.read.Length)
		s.knownLength = s.read.Length
	case !f.isDecompressing():
		s.knownLength = max(s.knownLength, s.read.Length, f.size)
	case readErr == nil:
		s.knownLength = max(s.knownLength, s.read.Length+1)
	}
}

// failMidway deals with a read that gave some text, and then failed.
func (t *Tailer) failMidway(f *file, cause error) (err error) {
	mayBeGrowing := !t.Once && errors.Is(cause, io.ErrUnexpectedEOF)
	if isDamage(cause) && !mayBeGrowing {
		err = t.finish(f.stream)
	}
	t.fail(f, cause)
	return err
}

// prepare opens a file and makes sure of its stream. If that is ready to be read, it returns the first sample.
func (t *Tailer) prepare(f *file) (head []byte, ready bool, err error) {
	if !t.isTracked(f) {
		return nil, false, nil
	}
	defer func() {
		if !ready {
			f.stopDecompressing()
		}
	}()
	info, err := t.open(f)
	if err == nil {
		head, err = t.readHead(f)
	}
	if err != nil {
		t.fail(f, err)
		return nil, false, nil
	}
	if f.isDecompressing() && f.caughtUp && f.isUnchanged(info) {
		if f.unlinked {
			t.forget(f)
		}
		return nil, false, nil // checking its fingerprint would mean decompressing all of it
	}
	f.caughtUp = false
	if f.stream != nil && f.stream.isBlank() && !f.isUnchanged(info) {
		// No fingerprint can tell whether this is still that file, or a new one that has its inode.
		f.stream = nil
		f.firstScan = t.scans + 1
		f.found = time.Now()
	}
	if f.stream != nil {
		if err := t.verify(f, head); err != nil {
			t.fail(f, err)
			return nil, false, nil
		}
	}
	if !t.isTracked(f) {
		return nil, false, nil
	}
	t.observe(f, info)
	if f.stream == nil {
		if err := t.identify(f, head); err != nil || f.stream == nil {
			return nil, false, err
		}
	}
	s := f.stream
	s.rotated = s.rotated || s.at != f.at
	s.location = f.location
	return head, true, nil
}

// prepareQueued prepares the queued files that wanted picks, ahead of their turns.
func (t *Tailer) prepareQueued(wanted func(*file) bool) error {
	for i := 0; i < len(t.queue) && t.ctx.Err() == nil; i++ {
		f := t.queue[i]
		if !wanted(f) || f.isDecompressing() {
			continue
		}
		if _, _, err := t.prepare(f); err != nil {
			return err
		}
		f.stopDecompressing() // it must not keep out those ahead of it in the queue
	}
	return nil
}

// observe notes a file's size and time.
func (t *Tailer) observe(f *file, info fs.FileInfo) {
	if f.isUnchanged(info) {
		return
	}
	if f.stream == nil && !f.stray && !f.modified.IsZero() && f.size == 0 {
		// An empty file has no fingerprint to show that it was filled, copied and truncated meanwhile.
		t.searchBeside(f.location)
	}
	f.size = info.Size()
	f.modified = info.ModTime()
	f.changed = time.Now()
	t.dirty = true
}

// verify takes a file's stream from it, if it no longer has that text.
func (t *Tailer) verify(f *file, head []byte) error {
	s := f.stream
	if s.head != nil && bytes.HasPrefix(head, s.head) && !f.isDecompressing() && f.size >= s.read.Length {
		return nil // each read checks the other end
	}
	found, err := compare(f.text, head, s)
	if err == nil && found != whole {
		t.rewritten(f)
	}
	return err
}

// rewind goes back to where the pushed events end, unless a decoder accounts for what was read past that.
func (t *Tailer) rewind(f *file, head []byte) error {
	s := f.stream
	isThere := s.head != nil && s.read.Length == s.pushed.offset && s.read.Length > 0
	if isThere || s.decoder != nil || s.evicted {
		return nil
	}
	s.head = bytes.Clone(head)
	return s.seek(f.text, s.pushed.offset)
}

// atEnd deals with a file that has been read to its end. IsQuiet says that the
// last read found nothing new: the clock alone could be counting time spent pushing.
func (t *Tailer) atEnd(f *file, isQuiet bool) error {
	s := f.stream
	now := time.Now()
	hasEnded := t.Once || f.isDecompressing()
	holdsText := s.decoder != nil || s.evicted
	if !hasEnded && (f.unlinked || holdsText && (s.rotated || f.stray || t.EndsQuietLines)) {
		deadline := f.changed.Add(writerWait)
		hasEnded = isQuiet && !now.Before(deadline)
		if !hasEnded {
			t.wakeAt(f, deadline)
		}
	}
	if !hasEnded {
		return t.flushIfIdle(f, isQuiet)
	}
	if s.evicted {
		if ok, err := t.rebuildDecoder(f); !ok {
			return err
		}
	}
	err := t.finish(s)
	f.stopDecompressing()
	if f.unlinked {
		t.forget(f)
	}
	return err
}

// flushIfIdle emits the events that have waited long enough for more lines, and sets a time to look at the others.
func (t *Tailer) flushIfIdle(f *file, isQuiet bool) error {
	s := f.stream
	now := time.Now()
	if due := s.nextFlush(); !due.IsZero() && isQuiet && !now.Before(due) {
		if s.evicted {
			if ok, err := t.rebuildDecoder(f); !ok {
				return err
			}
			now = s.nextFlush() // to the new decoder, the lines have only just come
		}
		if err := t.decode(s, 0, func(d *codec.Decoder) error { return d.FlushIdle(now) }); err != nil {
			return err
		}
	}
	if due := s.nextFlush(); !due.IsZero() {
		t.wakeAt(f, due)
	} else if s.pushed.offset == s.read.Length {
		t.dropDecoder(s)
	}
	return nil
}
