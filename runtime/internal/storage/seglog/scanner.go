package seglog

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
)

const readAhead = 512 << 10

// scanner walks the good records of one segment, stepping over anything else.
type scanner struct {
	src     io.ReaderAt
	segment uint64
	limit   int64  // nothing at or past it is read
	offset  int64  // past the last record returned
	index   uint32 // past the last record returned

	window      []byte
	windowStart int64
}

// scanned is a good record. Its data aliases the scanner's window.
type scanned struct {
	frame
	offset int64
	data   []byte
}

// peek returns the bytes at offset: at least n, unless the segment ends first.
func (s *scanner) peek(offset int64, n int) ([]byte, error) {
	if skip := offset - s.windowStart; skip >= 0 && skip+int64(n) <= int64(len(s.window)) {
		return s.window[skip:], nil
	}
	if offset+int64(n) > s.limit {
		return nil, nil
	}
	size := int(min(int64(max(n, readAhead)), s.limit-offset))
	if cap(s.window) < size || cap(s.window) > 8*max(size, readAhead) {
		s.window = make([]byte, size)
	}
	got, err := s.src.ReadAt(s.window[:size], offset)
	s.window, s.windowStart = s.window[:got], offset
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return s.window, err
}

// next returns the next good record, or false if there is none before limit.
func (s *scanner) next() (scanned, bool, error) {
	for offset := s.offset; ; {
		b, err := s.peek(offset, RecordOverhead)
		if err != nil || len(b) < RecordOverhead {
			return scanned{}, false, err
		}
		f, ok := decodeFrame(b, s.segment, offset)
		if !ok || f.index < s.index {
			skip := bytes.Index(b[1:], []byte(recordMagic))
			if skip < 0 {
				skip = len(b) - len(recordMagic) // the marker may straddle two reads
			}
			offset += int64(1 + skip)
			continue
		}
		size := RecordOverhead + int(f.length)
		if b, err = s.peek(offset, size); err != nil || len(b) < size {
			return scanned{}, false, err
		}
		if data := b[RecordOverhead:size:size]; checksum(data) == f.sum {
			s.offset, s.index = offset+int64(size), f.index+1
			return scanned{f, offset, data}, true, nil
		}
		offset += int64(size)
	}
}

// each calls fn with every remaining good record.
func (s *scanner) each(fn func(scanned) error) error {
	for {
		r, ok, err := s.next()
		if !ok {
			return err
		}
		if err := fn(r); err != nil {
			return err
		}
	}
}

// byName reads a file without keeping it open, so that an idle reader pins no
// disk space and hinders no rename. A missing file reads as empty.
type byName struct {
	fs   FS
	name string
}

func (r byName) ReadAt(p []byte, offset int64) (int, error) {
	f, err := r.fs.Open(r.name, os.O_RDONLY)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, io.EOF
	} else if err != nil {
		return 0, err
	}
	defer f.Close()
	return f.ReadAt(p, offset)
}

// scan returns a scanner at the first record of a segment.
func (l *Log) scan(id uint64, limit int64) scanner {
	return scanner{src: byName{l.fs, segmentName(id)}, segment: id, offset: headerBytes, limit: limit}
}
