package network

import (
	"bytes"
	"fmt"
	"slices"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"

	"github.com/wasmpipe/wasmpipe/abi"
)

// compressor returns the function that compresses a body into an empty buffer, or nil if it is to go as it is.
func compressor(name abi.Compression) (func(buffer, data []byte) []byte, error) {
	switch name {
	case "", abi.CompressionNone:
		return nil, nil
	case abi.CompressionGzip:
		return compressGzip, nil
	case abi.CompressionZstd:
		return compressZstd, nil
	case abi.CompressionSnappy:
		return compressSnappy, nil
	}
	return nil, fmt.Errorf("there is no compression %.20q", name)
}

var gzipWriters = sync.Pool{New: func() any { return gzip.NewWriter(nil) }}

func compressGzip(buffer, data []byte) []byte {
	packed := bytes.NewBuffer(buffer)
	w := gzipWriters.Get().(*gzip.Writer)
	defer gzipWriters.Put(w)
	w.Reset(packed)
	_, _ = w.Write(data) // writing to memory cannot fail
	_ = w.Close()
	return packed.Bytes()
}

// zstdWindow keeps each encoder small. Log lines gain little from matches further back.
const zstdWindow = 256 << 10

var zstdEncoders = sync.Pool{New: func() any {
	// The fastest level packs logs as tightly as the default one. The options are valid.
	encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(zstdWindow))
	return encoder
}}

func compressZstd(buffer, data []byte) []byte {
	encoder := zstdEncoders.Get().(*zstd.Encoder)
	defer zstdEncoders.Put(encoder)
	return encoder.EncodeAll(data, slices.Grow(buffer, len(data)/8))
}

func compressSnappy(buffer, data []byte) []byte { return snappy.Encode(buffer[:cap(buffer)], data) }
