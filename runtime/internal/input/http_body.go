package input

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"

	"github.com/wasmpipe/wasmpipe/runtime/internal/input/budget"
)

var (
	errBusy     = errors.New("too many large requests are under way")
	errEncoding = errors.New("the Content-Encoding must be gzip or deflate")
)

// bodyReader reads whole bodies, so that a bad one is refused before any of it is admitted.
type bodyReader struct {
	maxBytes int64
	idle     time.Duration
	budget   *budget.Budget
	// maxWait is how long a body may wait for the budget.
	maxWait time.Duration
	blocks  sync.Pool // of *block
}

type block [readSize]byte

// body is a request's content after decompression. It is kept in blocks, which grow without copying.
type body struct {
	// parts each start a block, and all but the last fill theirs.
	parts   [][]byte
	account *budget.Account
}

// opener returns the reader of what a request holds, after decompression.
type opener func(http.ResponseWriter, *http.Request) (io.Reader, error)

// read returns a body that must be released, also with an error. It gives up when ctx ends.
func (l *bodyReader) read(ctx context.Context, w http.ResponseWriter, r *http.Request, open opener) (*body, error) {
	b := &body{account: l.budget.NewAccount()}
	content, err := open(w, r)
	if err != nil {
		return b, err
	}
	for size := int64(0); ; {
		if err := l.awaitRoom(ctx, b); err != nil {
			return b, err
		}
		part := l.newBlock()[:]
		n, err := fill(part, content)
		b.parts = append(b.parts, part[:n])
		size += int64(n)
		switch {
		case size > l.maxBytes:
			return b, &http.MaxBytesError{}
		case errors.Is(err, io.EOF):
			return b, nil
		case err != nil:
			return b, err
		}
	}
}

// httpContent is the opener of a whole body.
func (l *bodyReader) httpContent(w http.ResponseWriter, r *http.Request) (io.Reader, error) {
	if r.ContentLength > l.maxBytes {
		return nil, &http.MaxBytesError{}
	}
	return decompress(r.Header.Get("Content-Encoding"), l.sent(w, http.MaxBytesReader(w, r.Body, l.maxBytes)))
}

// sent returns a reader of a request's body that fails when the sender stalls.
func (l *bodyReader) sent(w http.ResponseWriter, body io.Reader) io.Reader {
	control := http.NewResponseController(w)
	return readerFunc(func(buffer []byte) (int, error) {
		_ = control.SetReadDeadline(time.Now().Add(l.idle)) // it fails only on a closed connection, as the read then does
		return body.Read(buffer)
	})
}

func decompress(encoding string, sent io.Reader) (io.Reader, error) {
	switch strings.ToLower(encoding) {
	case "", "identity":
		return sent, nil
	case "gzip", "x-gzip":
		return gzip.NewReader(sent)
	case "deflate":
		return zlib.NewReader(sent)
	}
	return nil, errEncoding
}

// awaitRoom makes room in the budget for one more block.
func (l *bodyReader) awaitRoom(ctx context.Context, b *body) error {
	size := (len(b.parts) + 1) * readSize
	if b.account.TryHold(size) {
		return context.Cause(ctx) // a decompressor can go on for megabytes without reading
	}
	ctx, cancel := context.WithTimeoutCause(ctx, l.maxWait, errBusy)
	defer cancel()
	return b.account.Hold(ctx, size)
}

func (l *bodyReader) newBlock() *block {
	if reused, ok := l.blocks.Get().(*block); ok {
		return reused
	}
	return new(block)
}

// join returns the content in one piece, which takes the place of the parts and is valid until release.
func (l *bodyReader) join(b *body) []byte {
	if len(b.parts) == 1 {
		return b.parts[0]
	}
	defer l.recycle(b)
	return bytes.Join(b.parts, nil)
}

// release may be called more than once.
func (l *bodyReader) release(b *body) {
	l.recycle(b)
	b.account.Release()
}

func (l *bodyReader) recycle(b *body) {
	for _, part := range b.parts {
		l.blocks.Put((*block)(part[:readSize]))
	}
	b.parts = nil
}

// fill is io.ReadFull that returns the reader's own error, so that an end can be told from a body that was cut short.
func fill(buffer []byte, r io.Reader) (filled int, err error) {
	for filled < len(buffer) && err == nil {
		var n int
		n, err = r.Read(buffer[filled:])
		filled += n
	}
	return filled, err
}

// refusal returns the answer to an error of read.
func (l *bodyReader) refusal(err error) *reply {
	_, isLarge := errors.AsType[*http.MaxBytesError](err)
	switch {
	case isLarge:
		return &reply{http.StatusRequestEntityTooLarge, fmt.Sprintf("the body is larger than max_body_bytes (%d)", l.maxBytes)}
	case errors.Is(err, errEncoding):
		return &reply{http.StatusUnsupportedMediaType, err.Error()}
	case errors.Is(err, errBusy):
		return &reply{http.StatusTooManyRequests, err.Error()}
	case errors.Is(err, os.ErrDeadlineExceeded):
		return &reply{http.StatusRequestTimeout, "the body stopped coming for idle_timeout"}
	}
	return &reply{http.StatusBadRequest, "the body is cut short or badly compressed: " + err.Error()}
}
