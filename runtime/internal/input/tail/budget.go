package tail

import (
	"errors"

	"github.com/wasmpipe/wasmpipe/runtime/internal/codec"
)

// The decoders of one input share a budget for unfinished events. A stream that
// would exceed it is evicted: it drops its decoder, and goes on reading only to
// look for the event's end. It then rebuilds the decoder from the file.

// crowd is how many files with a backlog may keep their decoders' buffers.
const crowd = 32

var errShrunk = errors.New("the file has become shorter")

// charge brings the total up to date with what the stream's decoder holds.
func (t *Tailer) charge(s *stream) {
	t.charged -= s.charge
	s.charge = 0
	if s.decoder != nil {
		s.charge = 2 * s.decoder.Held() // its buffers grow by doubling
	}
	t.charged += s.charge
}

func (t *Tailer) dropDecoder(s *stream) {
	s.decoder = nil
	t.charge(s)
}

// isCrowded reports whether so many files are due a turn that their decoders must not keep buffers from one turn to the next.
func (t *Tailer) isCrowded() bool { return len(t.queue) >= crowd }

// keepWithinBudget ends a turn. Compressed files are few, and too slow to read again, so they keep their decoders.
func (t *Tailer) keepWithinBudget(f *file) {
	s := f.stream
	if s == nil || s.decoder == nil || f.isDecompressing() {
		return
	}
	isLarge := s.charge > readSize
	limit := t.UnfinishedBytes
	if isLarge {
		limit -= limit / 8 // this leaves room for ordinary files' half lines
	}
	switch {
	case t.charged > limit && s.charge > 0:
		s.flushAt, _ = s.decoder.FlushAt()
		s.evicted = true
		t.dropDecoder(s)
	case !isLarge && (f.caughtUp || t.isCrowded()):
		s.decoder.Trim()
	}
}

// rebuildDecoder gives an evicted stream its decoder back, by reading again what that held.
// It reports false if the file cannot supply that now. Only a failure of the sink is returned.
func (t *Tailer) rebuildDecoder(f *file) (ok bool, err error) {
	s := f.stream
	buffer := make([]byte, readSize)
	var readErr error
	err = t.decode(s, 0, func(d *codec.Decoder) error {
		for offset := s.pushed.offset; offset < s.read.Length; offset += readSize {
			wanted := buffer[:min(readSize, s.read.Length-offset)]
			var data []byte
			data, readErr = readAt(f.text, wanted, offset)
			if readErr == nil && len(data) < len(wanted) {
				readErr = errShrunk
			}
			if readErr != nil {
				return nil
			}
			if err := d.Decode(data); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil || readErr == nil {
		s.evicted = false
		return err == nil, err
	}
	t.dropDecoder(s)
	if errors.Is(readErr, errShrunk) {
		t.rewritten(f)
		t.enqueue(f)
	} else {
		t.fail(f, readErr)
	}
	return false, nil
}
