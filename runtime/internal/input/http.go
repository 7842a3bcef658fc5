package input

import (
	"bytes"
	"context"
	"crypto/subtle"
	"crypto/tls"
	"errors"
	"log"
	"mime"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/codec"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event/decorate"
	"github.com/wasmpipe/wasmpipe/runtime/internal/input/budget"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
)

const (
	maxHeaderBytes = 64 << 10
	refusalGrace   = 500 * time.Millisecond
	// healthPath is for load balancers.
	healthPath = "/healthz"
)

func httpSchema() abi.Plugin {
	advice := listenerAdvice()
	advice["user"], advice["password"] = "Add an auth block.", "Add an auth block."
	advice["max_content_length"] = "Set max_body_bytes."
	return abi.Plugin{Name: "http", Summary: "Receives JSON, JSON lines or text in HTTP requests.", Unsupported: advice,
		Options: listenerOptions(8080, "60s",
			abi.Option{Name: "max_body_bytes", Type: abi.TypeSize, Default: "32MiB", Description: "A larger body, before or after decompression, gets 413."},
			abi.Option{Name: "queue_timeout", Type: abi.TypeDuration, Default: "2s", Description: "A request that finds the queue full for this long gets 429."},
			abi.Option{Name: "additional_codecs", Type: abi.MapOf(abi.TypeString), Choices: []string{"json", "json_lines", "line", "plain"},
				Description: "Codecs by media type, which beat the input's own."},
			abi.Option{Name: "headers_field", Type: abi.TypeField, Description: "A field for the request's method, path and headers, less its credentials."},
			peerFieldOption(),
		)}
}

type httpInput struct {
	*listener
	bodies       bodyReader
	queueTimeout time.Duration
	credentials  http.Header
	// byType has the Decoding for each codec and charset that Content-Type has asked for.
	byType sync.Map

	// serving is held for reading by each request, so that Run can wait for them.
	serving sync.RWMutex
}

func newHTTP(b base) (record.Input, error) {
	l, err := newListener(&b)
	if err != nil {
		return nil, err
	}
	l.acknowledges = true
	h := &httpInput{listener: l, queueTimeout: time.Duration(b.number("queue_timeout"))}
	h.bodies = bodyReader{
		maxBytes: b.number("max_body_bytes"),
		idle:     l.idle,
		budget:   budget.New(b.UnfinishedBytes/2, b.Problems), // the rest is for allowances and overdrafts
		maxWait:  h.queueTimeout,
	}
	if h.bodies.maxBytes < 1 || h.queueTimeout <= 0 {
		return nil, errors.New("max_body_bytes and queue_timeout must be above 0")
	}
	if b.Auth != nil {
		h.credentials = b.Auth.Headers()
	}
	return h, nil
}

func (h *httpInput) Run(ctx context.Context, sink record.Sink) error {
	s := newShutdown(ctx, sink)
	server := &http.Server{
		ReadHeaderTimeout: min(h.idle, handshakeTimeout),
		IdleTimeout:       h.idle,
		MaxHeaderBytes:    maxHeaderBytes,
		ErrorLog:          log.New(logWriter{h.listener}, "", 0),
		Handler:           http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { h.handle(s, w, r, sink) }),
	}
	accepting := h.newAcceptor(s, 0)
	var socket net.Listener = accepting
	if h.tls != nil {
		socket = tls.NewListener(socket, h.tls)
	}
	_ = server.Serve(socket) // it ends when the stop has accepted the last connection

	// Each connection now ends by itself, after the request that it had sent.
	ended := make(chan struct{})
	go func() {
		accepting.open.Wait()
		close(ended)
	}()
	select {
	case <-ended:
	case <-s.abandoned.Done():
	}
	h.serving.Lock() // for good: no request may push after this
	server.Close()
	return s.finish(h.Problems)
}

func (h *httpInput) handle(s *shutdown, w http.ResponseWriter, r *http.Request, sink record.Sink) {
	if !h.serving.TryRLock() {
		refusalStopping.write(w, h.idle)
		return
	}
	defer h.serving.RUnlock()
	answer := h.answer(s, w, r, sink)
	if s.isStopping() {
		w.Header().Set("Connection", "close")
	}
	answer.write(w, h.idle)
}

func (h *httpInput) answer(s *shutdown, w http.ResponseWriter, r *http.Request, sink record.Sink) *reply {
	isProbe := r.URL.Path == healthPath && (r.Method == http.MethodGet || r.Method == http.MethodHead)
	switch {
	case isProbe && s.isStopping():
		return refusalStopping
	case isProbe:
		return replyOK
	case !h.isAuthorized(r):
		h.peerLog.Warn().Str("peer", r.RemoteAddr).Msg("Refused a request without the credentials of the auth block")
		w.Header().Set("WWW-Authenticate", `Basic realm="wasmpipe"`)
		return &reply{http.StatusUnauthorized, "the credentials are missing or wrong"}
	case r.Method != http.MethodPost && r.Method != http.MethodPut:
		w.Header().Set("Allow", "POST, PUT")
		return &reply{http.StatusMethodNotAllowed, "send events with POST or PUT; " + healthPath + " answers a health check"}
	}
	return h.receive(s, w, r, sink)
}

func (h *httpInput) isAuthorized(r *http.Request) bool {
	for name, want := range h.credentials {
		if subtle.ConstantTimeCompare([]byte(r.Header.Get(name)), []byte(want[0])) != 1 {
			return false
		}
	}
	return true
}

// receive takes the events of a request, and waits until they are safe.
func (h *httpInput) receive(s *shutdown, w http.ResponseWriter, r *http.Request, sink record.Sink) *reply {
	decoding, err := h.decodingOf(r)
	if err != nil {
		return &reply{http.StatusUnsupportedMediaType, err.Error()}
	}
	content, err := h.bodies.read(s.abandoned, w, r)
	defer h.bodies.release(content)
	if err != nil && s.isStopping() {
		return refusalStopping
	}
	if err != nil {
		refusal := h.bodies.refusal(err)
		h.peerLog.Warn().Str("peer", r.RemoteAddr).Int("status", refusal.status).Msg("Refused a request: " + refusal.text)
		return refusal
	}

	receipt := newReceipt(sink)
	source := h.peerSource(r.RemoteAddr, true)
	if h.LogstashFields != "" || h.Options.Get("headers_field").Exists() {
		source.Decorations = source.Decorations.With(decorate.Arrival{Defaults: h.requestDefaults(r, decoding)})
	}
	err = h.push(decoding, source, content, receipt)
	h.bodies.release(content) // the queue has a copy
	switch {
	case errors.Is(err, record.ErrFull):
		return &reply{http.StatusTooManyRequests, "the queue is full; none of the request was taken"}
	case err != nil:
		s.fail(err)
		return refusalStopping
	case receipt.wait(s.abandoned) != nil:
		return refusalStopping
	}
	return replyOK
}

// push gives up on a full queue only before the first event, so that a sender's retry repeats nothing.
func (h *httpInput) push(decoding *codec.Decoding, source *record.Source, content *body, sink record.Sink) error {
	maxWait := h.queueTimeout
	decoder := decoding.NewDecoder(source, func(c *record.Chunk) error {
		c.MaxWait = maxWait
		maxWait = 0
		return sink.Push(c)
	})
	if decoding.TakesWholeMessages() {
		return decoder.DecodeAll(source, bytes.Join(content.parts, nil))
	}
	for _, part := range content.parts {
		if err := decodeInParts(decoder, part, decoding.Delimiter()); err != nil {
			return err
		}
	}
	return decoder.Finish()
}

// decodingOf goes by Content-Type, unless the input names its codec.
func (h *httpInput) decodingOf(r *http.Request) (*codec.Decoding, error) {
	mediaType, parameters, _ := mime.ParseMediaType(r.Header.Get("Content-Type")) // anything else is text
	charset := strings.ToLower(strings.TrimSpace(parameters["charset"]))
	name := "line"
	switch additional := h.Options.Get("additional_codecs").Get(mediaType); {
	case additional.Exists():
		name = additional.Text()
	case len(h.Codecs) > 0:
		return h.decoding, nil
	case strings.Contains(mediaType, "ndjson") || strings.Contains(mediaType, "jsonl"):
		name = "json_lines"
	case strings.Contains(mediaType, "json"):
		name = "json" // it reads JSON lines too
	}
	if known, ok := h.byType.Load([2]string{name, charset}); ok {
		return known.(*codec.Decoding), nil
	}
	arena := event.NewArena()
	options := arena.Object()
	if charset != "" {
		options = arena.Put(options, "charset", event.String(charset))
	}
	decoding, err := codec.NewDecoding([]codec.Spec{{Name: name, Options: options}}, h.Log, h.Truncated)
	if err == nil {
		decoding.Problems = h.Problems
		h.byType.Store([2]string{name, charset}, decoding)
	}
	return decoding, err
}

type reply struct {
	status int
	text   string
}

var (
	replyOK         = &reply{http.StatusOK, "ok"}
	refusalStopping = &reply{http.StatusServiceUnavailable, "the pipeline is stopping; send the request again"}
)

// write flushes, since the server may be closed right after.
func (r *reply) write(w http.ResponseWriter, timeout time.Duration) {
	header := w.Header()
	control := http.NewResponseController(w)
	if r.status == http.StatusTooManyRequests || r.status == http.StatusServiceUnavailable {
		header.Set("Retry-After", "1")
	}
	if r.status != http.StatusOK {
		// The server reads some of an unread body before it closes, which a silent sender must not prolong.
		header.Set("Connection", "close")
		_ = control.SetReadDeadline(time.Now().Add(refusalGrace))
	}
	header.Set("Content-Type", "text/plain; charset=utf-8")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Content-Length", strconv.Itoa(len(r.text)+1))
	// A sender that has gone needs no answer.
	_ = control.SetWriteDeadline(time.Now().Add(min(timeout, handshakeTimeout)))
	w.WriteHeader(r.status)
	_, _ = w.Write([]byte(r.text + "\n"))
	_ = control.Flush()
}

// logWriter takes what net/http has to say, such as a failed handshake.
type logWriter struct{ *listener }

func (l logWriter) Write(line []byte) (int, error) {
	l.peerLog.Warn().Msg(strings.TrimSpace(string(line)))
	return len(line), nil
}
