package input

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
)

// heldBodies is how many bodies of the largest size may be in memory at once.
const heldBodies = 8

var errBusy = errors.New("too many large requests are under way")

// bodyLimits reads whole bodies, so that a bad one is refused before any of it is admitted.
type bodyLimits struct {
	maxBytes int64
	idle     time.Duration
	held     atomic.Int64
}

// read returns the decompressed body, which counts as held until it is released. On a refusal, nothing is held.
func (l *bodyLimits) read(ctx context.Context, w http.ResponseWriter, r *http.Request) ([]byte, *reply) {
	if r.ContentLength > l.maxBytes {
		return nil, l.refusal(&http.MaxBytesError{})
	}
	control, limited := http.NewResponseController(w), http.MaxBytesReader(w, r.Body, l.maxBytes)
	defer context.AfterFunc(ctx, func() { _ = control.SetReadDeadline(time.Now()) })()
	var content io.Reader = readerFunc(func(buffer []byte) (int, error) {
		// Deadlines fail only on a closed connection, as the read then does.
		if _ = control.SetReadDeadline(time.Now().Add(l.idle)); ctx.Err() != nil {
			return 0, ctx.Err()
		}
		return limited.Read(buffer)
	})
	var err error
	switch encoding := strings.ToLower(r.Header.Get("Content-Encoding")); encoding {
	case "", "identity":
	case "gzip", "x-gzip":
		content, err = gzip.NewReader(content)
	case "deflate":
		content, err = zlib.NewReader(content)
	default:
		return nil, &reply{http.StatusUnsupportedMediaType, "Content-Encoding must be gzip or deflate"}
	}
	var body []byte
	if err == nil {
		body, err = io.ReadAll(l.metered(content))
	}
	if err == nil {
		return body, nil
	}
	if l.release(body); ctx.Err() != nil {
		return nil, refusalStopping
	}
	return nil, l.refusal(err)
}

func (l *bodyLimits) metered(content io.Reader) io.Reader {
	var size int64
	return readerFunc(func(buffer []byte) (int, error) {
		n, err := content.Read(buffer[:min(len(buffer), readSize)])
		held := l.held.Add(int64(n))
		if size += int64(n); size > l.maxBytes {
			err = &http.MaxBytesError{}
		} else if held > heldBodies*l.maxBytes {
			err = errBusy
		}
		return n, err
	})
}

func (l *bodyLimits) release(body []byte) { l.held.Add(-int64(len(body))) }

func (l *bodyLimits) refusal(err error) *reply {
	_, isLarge := errors.AsType[*http.MaxBytesError](err)
	switch {
	case isLarge:
		return &reply{http.StatusRequestEntityTooLarge, fmt.Sprintf("the body is larger than max_body_bytes (%d)", l.maxBytes)}
	case errors.Is(err, errBusy):
		return &reply{http.StatusTooManyRequests, err.Error()}
	case errors.Is(err, os.ErrDeadlineExceeded):
		return &reply{http.StatusRequestTimeout, "the body stopped coming for idle_timeout"}
	}
	return &reply{http.StatusBadRequest, "the body is cut short or badly compressed: " + err.Error()}
}
