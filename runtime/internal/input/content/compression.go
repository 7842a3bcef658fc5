// Package content tells from a file's first bytes, and never from its name,
// whether it is compressed and whether it holds text.
package content

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

// maxZstdWindow is also the most that the zstd command accepts without being told to.
const maxZstdWindow = 128 << 20

// Compression is a compressed format that can be read.
type Compression struct {
	signatures []string
	newReader  func(io.Reader) (io.Reader, error)
}

var compressions = []*Compression{
	{[]string{"\x1f\x8b"}, func(r io.Reader) (io.Reader, error) { return gzip.NewReader(r) }},
	// The second signature is the skippable frame with which pzstd begins.
	{[]string{"\x28\xb5\x2f\xfd", "\x50\x2a\x4d\x18"}, func(r io.Reader) (io.Reader, error) {
		// With a concurrency of 1 it starts no goroutine, and so need not be closed.
		return zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
	}},
	{[]string{"\xfd7zXZ\x00"}, newXZReader},
	{bzip2Signatures(), func(r io.Reader) (io.Reader, error) { return bzip2.NewReader(r), nil }},
	{[]string{"\x04\x22\x4d\x18"}, func(r io.Reader) (io.Reader, error) { return lz4.NewReader(r), nil }},
}

// bzip2Signatures include the mark of the first block, or of the end, since text could begin with "BZh".
func bzip2Signatures() (signatures []string) {
	for level := '1'; level <= '9'; level++ {
		header := "BZh" + string(level)
		signatures = append(signatures, header+"1AY&SY", header+"\x17\x72\x45\x38\x50\x90")
	}
	return signatures
}

// DetectCompression returns the format of a file that begins with head, or nil if it is not compressed.
func DetectCompression(head []byte) *Compression {
	for _, c := range compressions {
		for _, signature := range c.signatures {
			if bytes.HasPrefix(head, []byte(signature)) {
				return c
			}
		}
	}
	return nil
}

// unreadSignatures begin compressed formats that are not read: zlib at three levels, compress, lzip, lzop, 7z and Snappy.
var unreadSignatures = []string{"x\x01", "x\x9c", "x\xda", "\x1f\x9d", "LZIP\x01", "\x89LZO", "7z\xbc\xaf", "\xff\x06\x00\x00sNaPpY"}

// isCompressed reports whether head begins any compressed format. A short file has too few bytes to be told from text otherwise.
func isCompressed(head []byte) bool {
	return DetectCompression(head) != nil ||
		slices.ContainsFunc(unreadSignatures, func(signature string) bool { return bytes.HasPrefix(head, []byte(signature)) })
}

// NewReader decompresses r. A nil Compression returns r as it is.
func (c *Compression) NewReader(r io.Reader) (io.Reader, error) {
	if c == nil {
		return r, nil
	}
	return c.newReader(bufio.NewReaderSize(r, 64<<10))
}

// TrimSuffix returns the name that a file had before a compressor added its suffix.
func TrimSuffix(name string) string {
	suffix := filepath.Ext(name)
	if slices.Contains([]string{".gz", ".gzip", ".zst", ".zstd", ".xz", ".bz2", ".bzip2", ".lz4"}, strings.ToLower(suffix)) {
		return strings.TrimSuffix(name, suffix)
	}
	return name
}
