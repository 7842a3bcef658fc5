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

// turn reads some of a file, and reports whether it has more. Only a failure of the sink is returned.
func (t *Tailer) turn(f *file) (more bool, err error) {
	if ready, err := t.prepare(f); err != nil || !ready {
		return false, err
	}
	s := f.stream
	for range readsPerTurn {
		if err := t.awaitRoom(); err != nil || t.ctx.Err() != nil {
			return false, err
		}
		// Reading the last sample again shows a file that was truncated and has grown back.
		overlap := s.print.sampled()
		data, readErr := readAt(f.content, t.buffer[:overlap+readSize], s.print.Length-int64(overlap))
		if len(data) < overlap && readErr != nil {
			t.fail(f, readErr)
			return false, nil
		}
		if len(data) < overlap || checksum(data[:overlap]) != s.print.Tail {
			t.rewritten(f)
			return t.isTracked(f), nil
		}
		fresh := s.advance(data)
		f.caughtUp = len(fresh) < readSize && readErr == nil
		if len(fresh) > 0 {
			if err := t.decode(s, len(fresh), func(d *codec.Decoder) error { return d.Decode(fresh) }); err != nil {
				return false, err
			}
			f.changed = time.Now()
		}
		if readErr != nil {
			return false, t.broken(f, readErr)
		}
		if f.caughtUp {
			f.failure = ""
			return false, t.rest(f, len(fresh) == 0)
		}
	}
	return true, nil
}

func (t *Tailer) broken(f *file, cause error) (err error) {
	// A gzip that is cut short may still be on its way.
	if _, mayPass := errors.AsType[*fs.PathError](cause); !mayPass && t.ctx.Err() == nil && (t.Once || !errors.Is(cause, io.ErrUnexpectedEOF)) {
		err = t.finish(f.stream)
	}
	t.fail(f, cause)
	return err
}

// prepare opens a file and makes sure of its stream, and reports whether that can be read.
func (t *Tailer) prepare(f *file) (ready bool, err error) {
	if !t.isTracked(f) {
		return false, nil
	}
	info, err := t.open(f)
	if err != nil {
		t.fail(f, err)
		return false, nil
	}
	defer func() {
		if !ready && f.isOpenGzip() {
			t.shut(f)
		}
	}()
	if f.isOpenGzip() && f.caughtUp && f.isUnchanged(info) {
		return false, nil
	}
	f.caughtUp = false
	head, err := readSample(f.content, 0, sampleSize)
	if err == nil && f.stream != nil {
		err = t.verify(f, head)
	}
	if err != nil {
		t.fail(f, err)
		return false, nil
	}
	if !t.isTracked(f) {
		return false, nil
	}
	t.observe(f, info)
	if f.stream == nil {
		if err := t.identify(f, head); err != nil || f.stream == nil {
			return false, err
		}
	}
	s := f.stream
	s.rotated = s.rotated || s.at != f.at
	s.place = f.place
	if err := t.position(f, head); err != nil {
		t.fail(f, err)
		return false, nil
	}
	return true, nil
}

// observe notes a file's size and time.
func (t *Tailer) observe(f *file, info fs.FileInfo) {
	if f.isUnchanged(info) {
		return
	}
	if f.stream == nil && !f.stray && !f.modified.IsZero() && f.size == 0 {
		// An empty file has no fingerprint to show that it was filled, copied and truncated meanwhile.
		t.searchBeside(f.place)
	}
	f.size, f.modified, f.changed, t.dirty = info.Size(), info.ModTime(), time.Now(), true
}

// verify takes a file's stream from it, if it no longer has that text.
func (t *Tailer) verify(f *file, head []byte) error {
	s := f.stream
	if s.head != nil && bytes.HasPrefix(head, s.head) && !f.isOpenGzip() && f.size >= s.print.Length {
		return nil // each read checks the other end
	}
	like, err := compare(f.content, head, s)
	if err == nil && like != whole {
		t.rewritten(f)
	}
	return err
}

// position goes back to where events end, unless the decoder has what was read past that.
func (t *Tailer) position(f *file, head []byte) (err error) {
	s := f.stream
	if s.decoder != nil || s.head != nil && s.print.Length == s.pushed.offset && s.print.Length > 0 {
		return nil
	}
	if s.pushed.offset == 0 {
		if s.pushed.offset, err = t.holeSize(f.content, head); err != nil {
			return err
		}
	}
	s.head = bytes.Clone(head)
	return s.seek(f.content, s.pushed.offset)
}

// holeSize measures the zeros that lead a file which was truncated under a writer that does not append.
func (t *Tailer) holeSize(content io.ReaderAt, head []byte) (size int64, err error) {
	if !bytes.HasPrefix(head, []byte{0, 0, 0, 0}) {
		return 0, nil
	}
	for t.ctx.Err() == nil {
		data, err := readAt(content, t.buffer, size)
		zeros := len(data) - len(bytes.TrimLeft(data, "\x00"))
		if size += int64(zeros); zeros < len(t.buffer) {
			return size, err
		}
	}
	return size, nil
}

// rest deals with a file that has been read to its end. IsQuiet says that it had nothing new, which time spent pushing cannot fake.
func (t *Tailer) rest(f *file, isQuiet bool) error {
	s, now := f.stream, time.Now()
	ended := t.Once || f.isOpenGzip()
	if deadline := f.changed.Add(t.patience.writer); !ended && (f.nameless || s.decoder != nil && (s.rotated || f.stray)) {
		if ended = isQuiet && !now.Before(deadline); !ended {
			t.wakeAt(f, deadline)
		}
	}
	if ended {
		err := t.finish(s)
		if f.nameless {
			t.forget(f)
		} else if f.isOpenGzip() {
			t.shut(f)
		}
		return err
	}
	if s.decoder == nil {
		return nil
	}
	if at, ok := s.decoder.FlushAt(); ok && isQuiet && !now.Before(at) {
		if err := t.decode(s, 0, func(d *codec.Decoder) error { return d.FlushIdle(now) }); err != nil {
			return err
		}
	}
	if at, ok := s.decoder.FlushAt(); ok {
		t.wakeAt(f, at)
	} else if s.pushed.offset == s.print.Length {
		s.decoder = nil
	}
	return nil
}
