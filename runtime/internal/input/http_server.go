package input

import (
	"context"
	"crypto/subtle"
	"crypto/tls"
	"errors"
	"log"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/input/budget"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
)

const (
	maxHeaderBytes = 64 << 10
	refusalGrace   = 500 * time.Millisecond
	retryAfter     = time.Second
	// healthPath is for load balancers.
	healthPath = "/healthz"
)

// These bound one HTTP/2 connection: its requests, what it may send before that is read, and one frame.
const (
	maxStreams      = 16
	maxReceiveBytes = 1 << 20
	maxFrameBytes   = 16 << 10
)

func httpServerOptions(port int, others ...abi.Option) []abi.Option {
	return append(listenerOptions(port, "60s",
		abi.Option{Name: "max_body_bytes", Type: abi.TypeSize, Default: "32MiB", Description: "A larger body, before or after decompression, gets 413."},
		abi.Option{Name: "queue_timeout", Type: abi.TypeDuration, Default: "2s", Description: "A request that finds the queue full for this long gets 429."},
	), others...)
}

func httpServerAdvice() map[string]string {
	advice := listenerAdvice()
	advice["user"], advice["password"] = "Add an auth block.", "Add an auth block."
	advice["max_content_length"] = "Set max_body_bytes."
	return advice
}

// httpServer is what the inputs on HTTP share: sockets, credentials, limits, the wait until events are safe, and the stop.
type httpServer struct {
	*base
	listeners    []*listener
	speaksHTTP2  bool
	idle         time.Duration
	peerLog      zerolog.Logger
	bodies       bodyReader
	queueTimeout time.Duration
	credentials  http.Header

	// HTTP/2 has many requests on a connection. maxRequests keeps their memory to what HTTP/1 could take.
	maxRequests int64
	requests    atomic.Int64
	// serving is held for reading by each request, so that run can wait for them.
	serving sync.RWMutex
}

// httpProtocol is what each input on HTTP does in its own way.
type httpProtocol interface {
	// receive takes the events of an authorized request, and waits until they are safe.
	receive(x *exchange) *reply
	respond(x *exchange, answer *reply)
}

// exchange is one request during a Run.
type exchange struct {
	request  *http.Request
	response http.ResponseWriter
	shutdown *shutdown
	sink     record.Sink
	// answered is nil unless the connection has been told that it is owed an answer.
	answered func()
}

type reply struct {
	status int
	text   string
}

var (
	replyOK         = &reply{http.StatusOK, "ok"}
	refusalStopping = &reply{http.StatusServiceUnavailable, "the pipeline is stopping; send the request again"}
)

func newHTTPServer(b *base, addresses ...string) (*httpServer, error) {
	h := &httpServer{base: b, queueTimeout: time.Duration(b.number("queue_timeout"))}
	for _, address := range addresses {
		l, err := newListenerAt(b, address)
		if err != nil {
			return nil, err
		}
		l.acknowledges = true
		h.listeners = append(h.listeners, l)
		h.maxRequests += min(max(l.maxConnections, maxStreams), 1<<31)
	}
	h.idle = h.listeners[0].idle
	h.peerLog = h.listeners[0].peerLog
	h.bodies = bodyReader{
		maxBytes: b.number("max_body_bytes"),
		idle:     h.idle,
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

func (h *httpServer) ports() (ports []port) {
	for _, l := range h.listeners {
		ports = append(ports, l)
	}
	return ports
}

func (h *httpServer) Open() error { return h.openPorts(h.ports()...) }

func (h *httpServer) Close() error {
	closePorts(h.ports())
	return nil
}

func (h *httpServer) run(ctx context.Context, sink record.Sink, protocol httpProtocol) error {
	s := newShutdown(ctx, sink)
	server := h.newServer(func(w http.ResponseWriter, r *http.Request) {
		h.handle(&exchange{request: r, response: w, shutdown: s, sink: sink}, protocol)
	})
	var sockets sync.WaitGroup
	for _, l := range h.listeners {
		sockets.Go(func() { h.serve(s, server, l) })
	}
	sockets.Wait()
	h.serving.Lock() // for good: no request may push after this
	server.Close()
	return s.finish(h.Problems)
}

// connKey finds a request's connection in its context.
type connKey struct{}

func (h *httpServer) newServer(handler http.HandlerFunc) *http.Server {
	server := &http.Server{
		ReadHeaderTimeout: min(h.idle, handshakeTimeout),
		IdleTimeout:       h.idle,
		MaxHeaderBytes:    maxHeaderBytes,
		ErrorLog:          log.New(logWriter{h.peerLog}, "", 0),
		Handler:           handler,
	}
	if !h.speaksHTTP2 {
		return server
	}
	server.Protocols = new(http.Protocols)
	server.Protocols.SetHTTP1(true)
	server.Protocols.SetHTTP2(true)
	server.Protocols.SetUnencryptedHTTP2(true)
	server.HTTP2 = &http.HTTP2Config{
		MaxConcurrentStreams:          maxStreams,
		MaxReadFrameSize:              maxFrameBytes,
		MaxReceiveBufferPerConnection: maxReceiveBytes,
		MaxReceiveBufferPerStream:     maxReceiveBytes,
		WriteByteTimeout:              min(h.idle, handshakeTimeout),
	}
	server.ConnContext = func(ctx context.Context, c net.Conn) context.Context {
		if secure, ok := c.(*tls.Conn); ok {
			c = secure.NetConn()
		}
		return context.WithValue(ctx, connKey{}, c)
	}
	return server
}

// serve returns when the stop has ended the connections of a socket, or has given up.
func (h *httpServer) serve(s *shutdown, server *http.Server, l *listener) {
	accepting := l.newAcceptor(s, 0)
	var socket net.Listener = accepting
	if l.tls != nil {
		config := l.tls.Clone()
		if h.speaksHTTP2 {
			config.NextProtos = []string{"h2", "http/1.1"}
		}
		socket = tls.NewListener(socket, config)
	}
	_ = server.Serve(socket) // it ends when the stop has accepted the last connection

	// Each connection now ends by itself, after the requests that it had sent.
	ended := make(chan struct{})
	go func() {
		accepting.open.Wait()
		close(ended)
	}()
	select {
	case <-ended:
	case <-s.abandoned.Done():
	}
}

func (h *httpServer) handle(x *exchange, protocol httpProtocol) {
	if !h.serving.TryRLock() {
		protocol.respond(x, refusalStopping)
		return
	}
	defer h.serving.RUnlock()
	answer := h.answer(x, protocol)
	if x.shutdown.isStopping() {
		x.response.Header().Set("Connection", "close") // HTTP/2 sends GOAWAY instead
	}
	protocol.respond(x, answer)
	if x.answered != nil {
		x.answered()
	}
}

func (h *httpServer) answer(x *exchange, protocol httpProtocol) *reply {
	r := x.request
	isProbe := r.URL.Path == healthPath && (r.Method == http.MethodGet || r.Method == http.MethodHead)
	switch {
	case isProbe && x.shutdown.isStopping():
		return refusalStopping
	case isProbe:
		return replyOK
	case !h.isAuthorized(r):
		h.peerLog.Warn().Str("peer", r.RemoteAddr).Msg("Refused a request without the credentials of the auth block")
		x.response.Header().Set("WWW-Authenticate", `Basic realm="wasmpipe"`)
		return &reply{http.StatusUnauthorized, "the credentials are missing or wrong"}
	}
	defer h.requests.Add(-1)
	if h.requests.Add(1) > h.maxRequests {
		return h.refuse(x, &reply{http.StatusTooManyRequests, "as many requests are under way as max_connections allows"})
	}
	return protocol.receive(x)
}

func (h *httpServer) isAuthorized(r *http.Request) bool {
	for name, want := range h.credentials {
		if subtle.ConstantTimeCompare([]byte(r.Header.Get(name)), []byte(want[0])) != 1 {
			return false
		}
	}
	return true
}

// refuse logs a refusal, and returns it.
func (h *httpServer) refuse(x *exchange, refusal *reply) *reply {
	h.peerLog.Warn().Str("peer", x.request.RemoteAddr).Int("status", refusal.status).Msg("Refused a request: " + refusal.text)
	return refusal
}

// readBody returns a body that must be released, also with a refusal.
func (h *httpServer) readBody(x *exchange, open opener) (content *body, refusal *reply) {
	content, err := h.bodies.read(x.shutdown.abandoned, x.response, x.request, open)
	switch {
	case err != nil && x.shutdown.isStopping():
		return content, refusalStopping
	case err != nil:
		return content, h.refuse(x, h.bodies.refusal(err))
	}
	if x.request.ProtoMajor == 2 {
		x.answered = x.request.Context().Value(connKey{}).(*acceptedConn).oweAnswer()
	}
	return content, nil
}

// admit has push give the events of content to a sink, and waits until they are safe.
func (h *httpServer) admit(x *exchange, content *body, push func(record.Sink) error) *reply {
	receipt := newReceipt(x.sink)
	err := push(&requestSink{receipt, h.queueTimeout})
	h.bodies.release(content) // the queue has a copy
	switch {
	case errors.Is(err, record.ErrFull):
		return &reply{http.StatusTooManyRequests, "the queue is full; none of the request was taken"}
	case err != nil:
		x.shutdown.fail(err)
		return refusalStopping
	case receipt.wait(x.shutdown.abandoned) != nil:
		return refusalStopping
	}
	return replyOK
}

// requestSink gives up on a full queue only before the first event, so that a sender's retry repeats nothing.
type requestSink struct {
	record.Sink
	maxWait time.Duration
}

func (s *requestSink) Push(c *record.Chunk) error {
	c.MaxWait = s.maxWait
	s.maxWait = 0
	return s.Sink.Push(c)
}

// write flushes, since the server may be closed right after.
func (h *httpServer) write(x *exchange, status int, contentType string, content []byte) {
	header := x.response.Header()
	control := http.NewResponseController(x.response)
	if status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable {
		header.Set("Retry-After", strconv.Itoa(int(retryAfter/time.Second)))
	}
	if status != http.StatusOK && x.request.ProtoMajor < 2 {
		// The server reads some of an unread body before it closes, which a silent sender must not prolong.
		header.Set("Connection", "close")
		_ = control.SetReadDeadline(time.Now().Add(refusalGrace))
	}
	header.Set("Content-Type", contentType)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Content-Length", strconv.Itoa(len(content)))
	// A sender that has gone needs no answer.
	_ = control.SetWriteDeadline(time.Now().Add(min(h.idle, handshakeTimeout)))
	x.response.WriteHeader(status)
	_, _ = x.response.Write(content)
	_ = control.Flush()
}

// logWriter takes what net/http has to say, such as a failed handshake.
type logWriter struct{ log zerolog.Logger }

func (l logWriter) Write(line []byte) (int, error) {
	l.log.Warn().Msg(strings.TrimSpace(string(line)))
	return len(line), nil
}
