package tail

import (
	"bytes"
	"io"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/input/content"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
)

// alignment is a multiple of the size of any charset's units.
const alignment = 4

// skipAll takes what the files hold now as read.
func (t *Tailer) skipAll() {
	t.scans++
	t.list(t.Find().Files)
	for _, f := range t.files {
		if err := t.skip(f); err != nil {
			// Its first turn reports why.
			f.stream = nil
			f.modified = time.Time{}
		}
		t.closeFile(f)
	}
}

func (t *Tailer) skip(f *file) error {
	info, err := t.open(f)
	if err != nil || info.Size() == 0 || !t.StartAtEnd && !t.Skips(info) {
		return err
	}
	head, err := readSample(f.text, 0, sampleSize)
	if err != nil {
		return err
	}
	s := &stream{location: f.location, file: f}
	if content.DetectCompression(head) != nil {
		t.observe(f, info)
		f.stream = s
		f.caughtUp = true
		return nil
	}
	sample, err := content.ReadSample(t.ctx, io.NewSectionReader(f.text, 0, info.Size()))
	if err != nil || t.isBinary(sample) {
		return err // its first turn reports it
	}
	t.observe(f, info)
	f.stream = s
	s.location = f.location
	s.head = head
	s.pushed, err = t.lastCheckpoint(f)
	if err != nil {
		return err
	}
	s.safe = s.pushed
	return s.seek(f.text, s.pushed.offset)
}

// lastCheckpoint returns the end of a file's last whole line, with what the codec has to know there, such as a header.
func (t *Tailer) lastCheckpoint(f *file) (checkpoint, error) {
	point, marker, err := t.skim(f, checkpoint{})
	if err != nil || f.size <= readSize {
		return point, err
	}
	if marker != nil {
		header, err := t.lastIndex(f, marker)
		if err == nil && header > 0 {
			point, _, err = t.skim(f, checkpoint{header, point.codec})
		}
		if err != nil {
			return point, err
		}
	}
	from := (f.size - readSize + alignment - 1) / alignment * alignment
	point, _, err = t.skim(f, checkpoint{from, point.codec})
	if point.offset == from {
		point.offset = f.size
	}
	return point, err
}

// skim decodes one read's worth, and throws the events away. It also returns the decoder's HeaderMarker.
func (t *Tailer) skim(f *file, from checkpoint) (end checkpoint, marker []byte, err error) {
	decoder := t.newDecoder(f.stream, from, func(*record.Chunk) error { return nil })
	data, err := readAt(f.text, t.buffer[:min(readSize, f.size-from.offset)], from.offset)
	if err == nil {
		err = decoder.Decode(data)
	}
	if err == nil {
		err = decoder.Flush()
	}
	return checkpoint{decoder.Consumed(), decoder.State()}, decoder.HeaderMarker(), err
}

// lastIndex returns the offset at which a file last has marker, or -1.
func (t *Tailer) lastIndex(f *file, marker []byte) (int64, error) {
	for end := f.size; end > 0; end -= readSize {
		from := max(end-readSize, 0)
		data, err := readAt(f.text, t.buffer[:min(int64(readSize+len(marker)), f.size-from)], from)
		if err != nil {
			return -1, err
		}
		if i := bytes.LastIndex(data, marker); i >= 0 {
			return from + int64(i), nil
		}
	}
	return -1, nil
}
