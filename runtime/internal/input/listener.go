package input

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
)

const (
	handshakeTimeout = 10 * time.Second
	never            = 100 * 365 * 24 * time.Hour
	// acceptGrace lets a shutdown take the connections that the kernel has already accepted.
	acceptGrace = 20 * time.Millisecond
)

func addressOption(port int) abi.Option {
	return abi.Option{Name: "address", Type: abi.TypeString, Default: "127.0.0.1:" + strconv.Itoa(port),
		Description: "Where to listen, as host:port. 0.0.0.0 hears other machines."}
}

func listenerOptions(port int, idle string, others ...abi.Option) []abi.Option {
	return append([]abi.Option{
		addressOption(port),
		{Name: "max_connections", Type: abi.TypeInt, Default: 1024, Description: "Connections beyond this many are closed at once."},
		{Name: "idle_timeout", Type: abi.TypeDuration, Default: idle, Description: "A connection that sends nothing for this long is closed; 0 means never."},
	}, others...)
}

func listenerAdvice() map[string]string {
	const useAddress, useTLS = `Write address = "host:port".`, "Add a tls block."
	return map[string]string{
		"host": useAddress, "port": useAddress, "client_inactivity_timeout": "Set idle_timeout.",
		"ssl": useTLS, "ssl_enabled": useTLS, "ssl_certificate": useTLS, "ssl_key": useTLS, "ssl_certificate_authorities": useTLS,
	}
}

// address reads that option. A bare port is on loopback.
func (b *base) address() (string, error) {
	address := b.Options.Get("address").Text()
	if !strings.Contains(address, ":") {
		address = "127.0.0.1:" + address
	}
	_, port, err := net.SplitHostPort(address)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	if err != nil {
		return "", fmt.Errorf(`address must be host:port, such as "0.0.0.0:5044", and not %q`, b.Options.Get("address").Text())
	}
	return address, nil
}

func (b *base) announce(address net.Addr) {
	b.Log.Info().Str("address", address.String()).Str("protocol", address.Network()).Msg("Input listening")
}

func (b *base) peerSource(peer string, replayable bool) *record.Source {
	source := b.source("", replayable)
	source.Origin.Peer = peer
	return source
}

// listener is the TCP socket of an input, with its limits.
type listener struct {
	*base
	address        string
	maxConnections int64
	idle           time.Duration
	tls            *tls.Config
	// troubles is for what peers can cause at will.
	troubles zerolog.Logger

	*net.TCPListener
	connections atomic.Int64
}

func newListener(b *base) (l *listener, err error) {
	l = &listener{
		base: b, maxConnections: b.number("max_connections"), idle: time.Duration(b.number("idle_timeout")),
		troubles: b.Log.Sample(&zerolog.BurstSampler{Burst: 5, Period: 10 * time.Second}),
	}
	if l.maxConnections < 1 || l.idle < 0 {
		return nil, errors.New("max_connections must be above 0, and idle_timeout 0 or more")
	}
	l.idle = cmp.Or(l.idle, never)
	if b.TLS != nil {
		if l.tls, err = b.TLS.Server(); err != nil {
			return nil, fmt.Errorf("tls: %w", err)
		}
	}
	l.address, err = b.address()
	return l, err
}

func (l *listener) Open() error {
	socket, err := net.Listen("tcp", l.address)
	if err != nil {
		return err
	}
	l.TCPListener = socket.(*net.TCPListener)
	l.announce(socket.Addr())
	return l.base.Open()
}

func (l *listener) Close() error {
	_ = l.TCPListener.Close() // Run has closed it, if there was one
	return nil
}

// Accept returns the next connection that there is room for. It fails only once the socket is closed or timed out.
func (l *listener) Accept() (net.Conn, error) {
	for {
		accepted, err := l.AcceptTCP()
		switch {
		case errors.Is(err, net.ErrClosed) || errors.Is(err, os.ErrDeadlineExceeded):
			return nil, err
		case err != nil:
			l.troubles.Error().Err(err).Msg("Cannot accept a connection")
			time.Sleep(100 * time.Millisecond)
		case l.connections.Load() >= l.maxConnections:
			l.troubles.Warn().Stringer("peer", accepted.RemoteAddr()).Int64("max_connections", l.maxConnections).Msg("Refused a connection: there are max_connections already")
			accepted.Close()
		default:
			l.connections.Add(1)
			return &countedConn{TCPConn: accepted, release: sync.OnceFunc(func() { l.connections.Add(-1) })}, nil
		}
	}
}

type countedConn struct {
	*net.TCPConn
	release func()
}

func (c *countedConn) Close() error {
	c.release()
	return c.TCPConn.Close()
}

// handler reads one connection. A failure of the peer costs only that, and one of the sink costs all.
type handler func(ctx context.Context, c net.Conn) (readErr, pushErr error)

// serve handles connections until ctx ends, and waits for the handlers.
func (l *listener) serve(ctx context.Context, handle handler) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	context.AfterFunc(ctx, func() { _ = l.SetDeadline(time.Now().Add(acceptGrace)) }) // it fails only if closed
	var handlers sync.WaitGroup
	var failure atomic.Pointer[error]
	for accepted, err := l.Accept(); err == nil; accepted, err = l.Accept() {
		handlers.Go(func() {
			readErr, pushErr := l.handle(ctx, accepted, handle)
			if pushErr != nil {
				failure.CompareAndSwap(nil, &pushErr)
				stop()
			}
			l.report(accepted.RemoteAddr(), readErr)
		})
	}
	l.Close()
	if handlers.Wait(); failure.Load() != nil {
		return *failure.Load()
	}
	return nil
}

func (l *listener) handle(ctx context.Context, accepted net.Conn, handle handler) (readErr, pushErr error) {
	defer accepted.Close()
	patient := &patientConn{Conn: accepted, idle: l.idle}
	defer context.AfterFunc(ctx, patient.drain)()
	if l.tls == nil {
		return handle(ctx, patient)
	}
	secure := tls.Server(patient, l.tls)
	defer secure.Close()
	handshake, cancel := context.WithTimeout(context.Background(), handshakeTimeout)
	defer cancel()
	if err := secure.HandshakeContext(handshake); err != nil {
		return fmt.Errorf("TLS handshake: %w", err), nil
	}
	return handle(ctx, secure)
}

func (l *listener) report(peer net.Addr, err error) {
	switch {
	case err == nil || errors.Is(err, io.EOF) || errors.Is(err, context.Canceled):
	case errors.Is(err, os.ErrDeadlineExceeded):
		l.troubles.Info().Stringer("peer", peer).Msg("Closed a connection that was idle for idle_timeout")
	default:
		l.troubles.Warn().Err(err).Stringer("peer", peer).Msg("Closed a connection")
	}
}
