package tail

import (
	"bytes"
	"context"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
)

// sampleSize is how many bytes from each end of a text go into its fingerprint.
const sampleSize = 1024

// fingerprint stands for the first Length bytes of a file, after decompression.
type fingerprint struct {
	Length int64  `json:"read"`
	Head   uint32 `json:"head"`
	Tail   uint32 `json:"tail"`
}

// sampled returns how many bytes each of the two checksums covers.
func (p fingerprint) sampled() int { return int(min(p.Length, sampleSize)) }

func checksum(data []byte) uint32 { return crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli)) }

// readAt returns the bytes at an offset: fewer than fit in buffer if the text ends first.
func readAt(text io.ReaderAt, buffer []byte, offset int64) ([]byte, error) {
	n, err := text.ReadAt(buffer, offset)
	if err == io.EOF {
		err = nil
	}
	return buffer[:n], err
}

// readSample is readAt for comparisons, in which a damaged compressed file counts as ending at the damage.
func readSample(text io.ReaderAt, offset int64, size int) ([]byte, error) {
	data, err := readAt(text, make([]byte, size), offset)
	if err != nil && !isDamage(err) {
		return nil, err
	}
	return data, nil
}

// isDamage tells a decompressor's errors, which last until the file changes, from the system's, which may pass.
func isDamage(err error) bool {
	_, isSystems := errors.AsType[*fs.PathError](err)
	return !isSystems && !errors.Is(err, context.Canceled) && !errors.Is(err, context.DeadlineExceeded)
}

// overlap is how much of a stream a file holds.
type overlap int

const (
	// unrelated text differs from the stream.
	unrelated overlap = iota
	// shorter text begins as the stream does, and ends before it.
	shorter
	// whole text has all that was read of the stream, and perhaps more.
	whole
)

// compare finds how much of a stream is in text. Head is the first sampleSize bytes of text, or all that it has.
func compare(text io.ReaderAt, head []byte, s *stream) (overlap, error) {
	size := s.read.sampled()
	if len(head) < size {
		if bytes.HasPrefix(s.head, head) {
			return shorter, nil
		}
		return unrelated, nil
	}
	if checksum(head[:size]) != s.read.Head {
		return unrelated, nil
	}
	tail, err := readSample(text, s.read.Length-int64(size), size)
	switch {
	case err != nil:
		return unrelated, err
	case len(tail) < size:
		return shorter, nil
	case checksum(tail) != s.read.Tail:
		return unrelated, nil
	}
	return whole, nil
}

// isPrefix reports whether other begins with all of text.
func isPrefix(text, other io.ReaderAt) (bool, error) {
	for offset := int64(0); ; offset += readSize {
		ours, err := readSample(text, offset, readSize)
		if err != nil {
			return false, err
		}
		theirs, err := readSample(other, offset, len(ours))
		if err != nil || !bytes.Equal(ours, theirs) {
			return false, err
		}
		if len(ours) < readSize {
			return true, nil
		}
	}
}
