package tail

import (
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
)

// skipAll takes what the files hold now as read.
func (t *Tailer) skipAll() {
	t.scans++
	t.list(t.Find().Files)
	for _, f := range t.files {
		if err := t.skip(f); err != nil {
			f.stream, f.modified = nil, time.Time{} // its first turn reports why
		}
		t.shut(f)
	}
}

func (t *Tailer) skip(f *file) error {
	info, err := t.open(f)
	if err != nil || info.Size() == 0 {
		return err
	}
	t.observe(f, info)
	s := &stream{place: f.place, file: f}
	if f.stream, f.caughtUp = s, f.isOpenGzip(); f.caughtUp {
		return nil
	}
	if s.head, err = readSample(f.content, 0, sampleSize); err != nil {
		return err
	}
	// The codec may need the beginning, such as a header, and knows where the last whole line ends.
	if s.pushed, err = t.skim(f, mark{}); err != nil {
		return err
	}
	if f.size > readSize {
		const alignment = 4 // of any charset's units
		from := (f.size - readSize + alignment - 1) / alignment * alignment
		if s.pushed, err = t.skim(f, mark{from, s.pushed.codec}); err != nil {
			return err
		}
		if s.pushed.offset == from {
			s.pushed.offset = f.size
		}
	}
	s.safe = s.pushed
	return s.seek(f.content, s.pushed.offset)
}

// skim decodes one read's worth, and throws the events away.
func (t *Tailer) skim(f *file, from mark) (mark, error) {
	decoder := t.newDecoder(f.stream, from, func(*record.Chunk) error { return nil })
	data, err := readAt(f.content, t.buffer[:min(readSize, f.size-from.offset)], from.offset)
	if err == nil {
		err = decoder.Decode(data)
	}
	if err == nil {
		err = decoder.Flush()
	}
	return mark{decoder.Consumed(), decoder.State()}, err
}
