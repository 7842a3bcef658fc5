package tail

import (
	"bytes"
	"cmp"
	"io"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/codec"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
)

// checkpoint is a point from which a stream can be resumed.
type checkpoint struct {
	offset int64
	codec  []byte
}

// stream is one run of text, which rotation may move from file to file.
type stream struct {
	// location is where the text was last seen. File is nil for an orphan.
	location
	file *file
	// read covers what has been read, and so says where the next read starts.
	read fingerprint
	// head is the first sample, or nil if the file has not been opened in this run.
	head []byte
	// knownLength is the least that the text is known to have. It is zero once a loss has been reported.
	knownLength int64

	// decoder is nil whenever it would hold nothing, to keep idle files small.
	decoder *codec.Decoder
	// charge is the decoder's part of the budget for unfinished events.
	charge int
	// evicted says that the decoder was dropped to keep within the budget. FlushAt is when its idle flush was due, or zero.
	evicted bool
	flushAt time.Time

	// source and discards are from the last verdict, if there is a Judge.
	source   *record.Source
	discards bool

	// step gathers the chunks that decoder is emitting.
	step *step
	// pushed is how far events have been pushed, and safe how far they are all acknowledged.
	pushed, safe checkpoint
	// failed keeps safe from ever passing a chunk that was not delivered.
	failed bool

	// firstScan is the number of the latest scan when the stream began, and firstSnapshot that of the first snapshot to have it.
	firstScan, firstSnapshot int
	// rotated says that the text has changed its name, so its writer is likely to leave it.
	rotated bool
	// orphaned is when the stream lost its file, and truncated whether that was rewritten under the same name.
	orphaned  time.Time
	truncated bool
}

// isBlank reports whether nothing is known of the text, as for a compressed file that was skipped at the first start.
func (s *stream) isBlank() bool { return s.read.Length == 0 && s.knownLength == 0 }

// seek makes the next read start at offset.
func (s *stream) seek(text io.ReaderAt, offset int64) error {
	size := min(offset, sampleSize)
	tail, err := readSample(text, offset-size, int(size))
	if err != nil {
		return err
	}
	s.head = s.head[:min(len(s.head), int(size))]
	s.read = fingerprint{Length: offset, Head: checksum(s.head), Tail: checksum(tail)}
	return nil
}

// advance extends the fingerprint over the bytes of a read, which began with the last sample.
func (s *stream) advance(data []byte) {
	if s.read.Length < sampleSize {
		s.head = bytes.Clone(data[:min(len(data), sampleSize)])
		s.read.Head = checksum(s.head)
	}
	s.read.Length += int64(len(data) - s.read.sampled())
	s.read.Tail = checksum(data[len(data)-s.read.sampled():])
}

// nextFlush returns when an event will have waited long enough for more lines, or zero if none is waiting.
func (s *stream) nextFlush() (at time.Time) {
	if s.evicted {
		return s.flushAt
	}
	if s.decoder != nil {
		at, _ = s.decoder.FlushAt()
	}
	return at
}

func (t *Tailer) newDecoder(s *stream, from checkpoint, emit func(*record.Chunk) error) *codec.Decoder {
	// With a Judge, events get the verdict's source, and this one only names the file in the decoder's reports.
	source := &record.Source{Origin: event.Origin{Path: s.path}}
	if t.Judge == nil {
		source = t.Source(s.path)
	}
	decoder := t.Decoding.NewDecoder(source, emit)
	decoder.Resume(s.head[:min(len(s.head), 3)], from.offset)
	if len(from.codec) > 0 {
		if err := decoder.Restore(from.codec); err != nil {
			t.Log.Warn().Err(err).Str("path", s.path).Msg("The codec cannot use what was saved with the file's offset, so it starts afresh there")
		}
	}
	return decoder
}

// decode calls use with the stream's decoder, and enters the chunks that this
// pushes as one step of the progress. Size is the number of new bytes that use gives it.
func (t *Tailer) decode(s *stream, size int, use func(*codec.Decoder) error) error {
	if s.decoder == nil {
		s.decoder = t.newDecoder(s, s.pushed, func(c *record.Chunk) error {
			if s.discards {
				return nil
			}
			c.Source = cmp.Or(s.source, c.Source)
			// If Push fails, Done is never called, so the step stays pending and no offset passes it.
			c.Done = s.step.addChunk()
			t.mu.Unlock()
			defer t.mu.Lock()
			return t.sink.Push(c)
		})
	}
	s.step = t.progress.begin(s, size)
	err := use(s.decoder)
	if err == nil {
		s.pushed = checkpoint{s.decoder.Consumed(), s.decoder.State()}
		s.step.end = s.pushed
	}
	s.step.finish(err)
	s.step = nil
	t.charge(s)
	return err
}

// finish emits all that the decoder holds, even a line without an end.
func (t *Tailer) finish(s *stream) error {
	if s.decoder == nil {
		return nil
	}
	err := t.decode(s, 0, (*codec.Decoder).Finish)
	t.dropDecoder(s)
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
		// In the middle of a backlog, a flush would split an event that the next run can read whole.
		if f.stream == nil || !f.caughtUp {
			continue
		}
		if err := t.flush(f); err != nil {
			return err
		}
	}
	return nil
}

func (t *Tailer) flush(f *file) error {
	s := f.stream
	if f.unlinked && s.evicted {
		if ok, err := t.rebuildDecoder(f); !ok {
			return err
		}
	}
	if f.unlinked {
		return t.finish(s)
	}
	if s.decoder == nil {
		return nil
	}
	return t.decode(s, 0, (*codec.Decoder).Flush)
}
