package tail

import (
	"bytes"
	"io"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/codec"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
)

// mark is a point from which a stream can be resumed.
type mark struct {
	offset int64
	codec  []byte
}

type stream struct {
	// place is where the text was last seen. File is nil for an orphan.
	place
	file *file
	// print covers what has been read, and so says where the next read starts.
	print fingerprint
	// head is the first sample, or nil if the file has not been opened in this run.
	head []byte

	// decoder is nil whenever it would hold nothing, to keep idle files small.
	decoder *codec.Decoder
	// step gathers the chunks that decoder is emitting.
	step *step
	// pushed is how far events have been pushed, and safe how far they are all done.
	pushed, safe mark
	// failed keeps safe from ever passing a chunk that was not delivered.
	failed bool

	beganIn int
	// rotated says that the text has changed its name, so its writer is likely to leave it.
	rotated bool
	// lost is when the stream was orphaned, and truncated whether its file was rewritten under the same name.
	lost      time.Time
	truncated bool
}

// seek makes the next read start at offset.
func (s *stream) seek(content io.ReaderAt, offset int64) error {
	size := min(offset, sampleSize)
	tail, err := readSample(content, offset-size, int(size))
	if err == nil {
		s.head = s.head[:min(len(s.head), int(size))]
		s.print = fingerprint{Length: offset, Head: checksum(s.head), Tail: checksum(tail)}
	}
	return err
}

// advance takes the bytes of a read that began with the last sample, and returns those that are new.
func (s *stream) advance(data []byte) (fresh []byte) {
	fresh = data[s.print.sampled():]
	if s.print.Length < sampleSize {
		s.head = bytes.Clone(data[:min(len(data), sampleSize)])
		s.print.Head = checksum(s.head)
	}
	s.print.Length += int64(len(fresh))
	s.print.Tail = checksum(data[len(data)-s.print.sampled():])
	return fresh
}

func (t *Tailer) newDecoder(s *stream, from mark, emit func(*record.Chunk) error) *codec.Decoder {
	decoder := t.Decoding.NewDecoder(t.Source(s.path), emit)
	decoder.Resume(s.head[:min(len(s.head), 3)], from.offset)
	if len(from.codec) > 0 {
		if err := decoder.Restore(from.codec); err != nil {
			t.Log.Warn().Err(err).Str("path", s.path).Msg("The codec cannot use what was saved with the file's offset, so it starts afresh there")
		}
	}
	return decoder
}

// decode lets act work the stream's decoder, and enters the result in the ledger. Size is the number of bytes it is given.
func (t *Tailer) decode(s *stream, size int, act func(*codec.Decoder) error) error {
	if s.decoder == nil {
		s.decoder = t.newDecoder(s, s.pushed, func(c *record.Chunk) error {
			c.Done = s.step.expect()
			t.mu.Unlock()
			defer t.mu.Lock()
			return t.sink.Push(c)
		})
	}
	s.step = t.ledger.begin(s, size)
	err := act(s.decoder)
	if err == nil {
		s.pushed = mark{s.decoder.Consumed(), s.decoder.State()}
		s.step.mark = s.pushed
	}
	s.step.finish(err)
	s.step = nil
	return err
}

// finish emits all that the decoder holds, even a line without an end.
func (t *Tailer) finish(s *stream) error {
	if s.decoder == nil {
		return nil
	}
	err := t.decode(s, 0, (*codec.Decoder).Finish)
	s.decoder = nil
	return err
}

// flushAll emits the events that decoders hold. Half a line is left to the next run, if a file still has it.
func (t *Tailer) flushAll() error {
	for s := range t.orphans {
		if err := t.finish(s); err != nil {
			return err
		}
	}
	for _, f := range t.files {
		var err error
		switch s := f.stream; {
		case s == nil || s.decoder == nil:
		case f.nameless && f.caughtUp:
			err = t.finish(s)
		case f.caughtUp:
			// In the middle of a backlog, this would split an event that the next run can read whole.
			err = t.decode(s, 0, (*codec.Decoder).Flush)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
