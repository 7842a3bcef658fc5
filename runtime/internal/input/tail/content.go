package tail

import (
	"bytes"
	"context"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"
)

// sampleSize is how many bytes from each end of a text go into its fingerprint.
const sampleSize = 1024

// fingerprint stands for the first Length bytes of a file, after decompression.
type fingerprint struct {
	Length int64  `json:"read"`
	Head   uint32 `json:"head"`
	Tail   uint32 `json:"tail"`
}

func (p fingerprint) sampled() int { return int(min(p.Length, sampleSize)) }

func checksum(data []byte) uint32 { return crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli)) }

// readAt returns the bytes at an offset: fewer than fit in buffer if the content ends first.
func readAt(content io.ReaderAt, buffer []byte, offset int64) ([]byte, error) {
	n, err := content.ReadAt(buffer, offset)
	if err == io.EOF {
		err = nil
	}
	return buffer[:n], err
}

// readSample is readAt for comparisons, in which a damaged gzip counts as ending at the damage.
func readSample(content io.ReaderAt, offset int64, size int) ([]byte, error) {
	data, err := readAt(content, make([]byte, size), offset)
	if _, ok := errors.AsType[*fs.PathError](err); ok || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return nil, err
	}
	return data, nil
}

// likeness is how a file's content compares with a stream.
type likeness int

const (
	unlike likeness = iota
	// shorter content begins as the stream does, and ends before it.
	shorter
	// whole content has all of the stream, and perhaps more.
	whole
)

// compare needs head, the first sampleSize bytes of content or all that it has.
func compare(content io.ReaderAt, head []byte, s *stream) (likeness, error) {
	size := s.print.sampled()
	if len(head) < size {
		if bytes.HasPrefix(s.head, head) {
			return shorter, nil
		}
		return unlike, nil
	}
	if checksum(head[:size]) != s.print.Head {
		return unlike, nil
	}
	switch tail, err := readSample(content, s.print.Length-int64(size), size); {
	case err != nil:
		return unlike, err
	case len(tail) < size:
		return shorter, nil
	case checksum(tail) != s.print.Tail:
		return unlike, nil
	}
	return whole, nil
}

// IsGzip reports whether a file of that name is decompressed.
func IsGzip(path string) bool { return strings.EqualFold(filepath.Ext(path), ".gz") }

// gzipContent reads a compressed file at any offset. That is cheap for the
// first sample, and onwards from a sample before the last read's end.
type gzipContent struct {
	ctx    context.Context
	file   *os.File
	reader *gzip.Reader
	// offset is where reader is, and recent what came just before.
	offset       int64
	head, recent []byte
	err          error
}

func (g *gzipContent) ReadAt(buffer []byte, offset int64) (int, error) {
	if offset+int64(len(buffer)) <= int64(len(g.head)) {
		return copy(buffer, g.head[offset:]), nil
	}
	if g.reader == nil || offset < g.offset-int64(len(g.recent)) {
		g.offset, g.recent = 0, nil
		g.reader, g.err = gzip.NewReader(io.NewSectionReader(g.file, 0, math.MaxInt64))
	}
	if offset > g.offset {
		skipped := make([]byte, min(offset-g.offset, readSize))
		for offset > g.offset && g.err == nil {
			g.next(skipped[:min(offset-g.offset, readSize)])
		}
		if offset > g.offset {
			return 0, g.err
		}
	}
	n := copy(buffer, g.recent[len(g.recent)-int(g.offset-offset):])
	for n < len(buffer) && g.err == nil {
		n += g.next(buffer[n:])
	}
	if n < len(buffer) {
		return n, g.err
	}
	return n, nil
}

func (g *gzipContent) next(buffer []byte) (n int) {
	if g.err = g.ctx.Err(); g.err != nil {
		return 0
	}
	n, g.err = g.reader.Read(buffer)
	if g.offset == int64(len(g.head)) {
		g.head = append(g.head, buffer[:min(n, sampleSize-len(g.head))]...)
	}
	g.offset += int64(n)
	g.recent = append(g.recent, buffer[max(0, n-sampleSize):n]...)
	g.recent = g.recent[:copy(g.recent, g.recent[max(0, len(g.recent)-sampleSize):])]
	return n
}
