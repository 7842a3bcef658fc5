package tail

import (
	"context"
	"io"
	"math"
	"os"

	"github.com/wasmpipe/wasmpipe/runtime/internal/input/content"
)

// decompressor reads a compressed file's text at any offset. That is cheap for the first
// sample, and onwards from a sample before the last read's end. Anything else starts over.
type decompressor struct {
	ctx         context.Context
	file        *os.File
	compression *content.Compression
	reader      io.Reader
	// offset is where reader is.
	offset int64
	// head is the text's first sample, and recent the sample that ends at offset.
	head, recent []byte
	err          error
}

func (d *decompressor) ReadAt(buffer []byte, offset int64) (int, error) {
	if offset+int64(len(buffer)) <= int64(len(d.head)) {
		return copy(buffer, d.head[offset:]), nil
	}
	if d.reader == nil || offset < d.offset-int64(len(d.recent)) {
		d.startOver()
	}
	d.skipTo(offset)
	if offset > d.offset {
		return 0, d.err
	}
	n := copy(buffer, d.recent[len(d.recent)-int(d.offset-offset):])
	for n < len(buffer) && d.err == nil {
		n += d.next(buffer[n:])
	}
	if n < len(buffer) {
		return n, d.err
	}
	return n, nil
}

func (d *decompressor) startOver() {
	d.offset = 0
	d.recent = nil
	d.reader, d.err = d.compression.NewReader(io.NewSectionReader(d.file, 0, math.MaxInt64))
}

func (d *decompressor) skipTo(offset int64) {
	if offset <= d.offset {
		return
	}
	skipped := make([]byte, min(offset-d.offset, readSize))
	for offset > d.offset && d.err == nil {
		d.next(skipped[:min(offset-d.offset, readSize)])
	}
}

// length returns the size of the text, up to any damage. The file's head must have been read.
func (d *decompressor) length() int64 {
	d.skipTo(math.MaxInt64)
	return d.offset
}

func (d *decompressor) next(buffer []byte) (n int) {
	d.err = d.ctx.Err()
	if d.err != nil {
		return 0
	}
	n, d.err = d.reader.Read(buffer)
	if d.offset == int64(len(d.head)) {
		d.head = append(d.head, buffer[:min(n, sampleSize-len(d.head))]...)
	}
	d.offset += int64(n)
	d.recent = append(d.recent, buffer[max(0, n-sampleSize):n]...)
	kept := copy(d.recent, d.recent[max(0, len(d.recent)-sampleSize):])
	d.recent = d.recent[:kept]
	return n
}
