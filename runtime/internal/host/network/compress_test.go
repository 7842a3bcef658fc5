package network

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"slices"
	"testing"

	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"

	"github.com/wasmpipe/wasmpipe/abi"
)

func TestBodiesAreCompressed(t *testing.T) {
	const url = "http://127.0.0.1:1"
	c := clientFor(t, abi.GrantHTTP, url)
	body := bytes.Repeat([]byte("a line of a log\n"), 1000)
	for name, decompress := range map[abi.Compression]func([]byte) ([]byte, error){
		abi.CompressionGzip: func(data []byte) ([]byte, error) {
			r, err := gzip.NewReader(bytes.NewReader(data))
			if err != nil {
				return nil, err
			}
			return io.ReadAll(r)
		},
		abi.CompressionZstd:   func(data []byte) ([]byte, error) { return zstd.DecodeTo(nil, data) },
		abi.CompressionSnappy: func(data []byte) ([]byte, error) { return snappy.DecodeStrict(nil, data) },
	} {
		for _, test := range []struct {
			headers []Header
			want    []string
		}{
			{nil, []string{string(name)}},
			{[]Header{{"content-encoding", "br"}}, []string{string(name)}},
			{[]Header{{"content-encoding", ""}}, nil},
		} {
			p, err := c.Prepare(Request{Method: "PUT", URL: url, Headers: test.headers, Body: body, Compression: name})
			if err != nil {
				t.Fatal(err)
			}
			got, err := decompress(p.asked.Body)
			if err != nil || !bytes.Equal(got, body) || len(p.asked.Body) > len(body)/10 {
				t.Errorf("%s: %d bytes gave back %d: %v", name, len(p.asked.Body), len(got), err)
			}
			if got := p.header["Content-Encoding"]; !slices.Equal(got, test.want) {
				t.Errorf("%s with %v: Content-Encoding is %q", name, test.headers, got)
			}
		}
	}
	if _, err := c.Prepare(Request{Method: "PUT", URL: url, Body: body, Compression: "lzma"}); !errors.As(err, new(Refusal)) {
		t.Errorf("an unknown compression gave %v", err)
	}
}
