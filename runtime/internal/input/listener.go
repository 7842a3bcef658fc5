package input

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/input/budget"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
)

const (
	handshakeTimeout = 10 * time.Second
	never            = 100 * 365 * 24 * time.Hour
)

func addressOption(port int) abi.Option {
	return abi.Option{Name: "address", Type: abi.TypeString, Default: "127.0.0.1:" + strconv.Itoa(port),
		Description: "Where to listen, as host:port. 0.0.0.0 hears other machines."}
}

func listenerOptions(port int, idle string, others ...abi.Option) []abi.Option {
	return append([]abi.Option{
		addressOption(port),
		{Name: "max_connections", Type: abi.TypeInt, Default: 1024, Description: "Connections beyond this many are closed unread."},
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
func (b *base) address() (string, error) { return parseAddress(b.Options.Get("address").Text()) }

func parseAddress(written string) (string, error) {
	address := written
	if !strings.Contains(address, ":") {
		address = "127.0.0.1:" + address
	}
	_, port, err := net.SplitHostPort(address)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	if err != nil {
		return "", fmt.Errorf(`address must be host:port, such as "0.0.0.0:5044", and not %q`, written)
	}
	return address, nil
}

// port is a socket on which an input receives.
type port interface {
	bind() (net.Addr, error)
	Close() error
}

// openPorts binds every port or none. It logs them only then, since whoever waits for such a line may send to any of them.
func (b *base) openPorts(ports ...port) error {
	var addresses []net.Addr
	for i, p := range ports {
		address, err := p.bind()
		if err != nil {
			closePorts(ports[:i])
			return err
		}
		addresses = append(addresses, address)
	}
	for _, address := range addresses {
		b.Log.Info().Str("address", address.String()).Str("protocol", address.Network()).Msg("Input listening")
	}
	return b.Open()
}

func closePorts(ports []port) {
	for _, p := range ports {
		p.Close()
	}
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
	// acknowledges says that senders keep their events until they are told that those are safe.
	acknowledges bool
	// peerLog logs only a few lines at a time. It is for errors that any peer can cause.
	peerLog zerolog.Logger

	socket *net.TCPListener
}

func newListener(b *base) (*listener, error) {
	return newListenerAt(b, b.Options.Get("address").Text())
}

func newListenerAt(b *base, address string) (l *listener, err error) {
	l = &listener{
		base:           b,
		maxConnections: b.number("max_connections"),
		idle:           time.Duration(b.number("idle_timeout")),
		peerLog:        b.Log.Sample(&zerolog.BurstSampler{Burst: 5, Period: 10 * time.Second}),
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
	l.address, err = parseAddress(address)
	return l, err
}

func (l *listener) Open() error { return l.openPorts(l) }

func (l *listener) bind() (net.Addr, error) {
	socket, err := net.Listen("tcp", l.address)
	if err != nil {
		return nil, err
	}
	l.socket = socket.(*net.TCPListener)
	return socket.Addr(), nil
}

func (l *listener) Close() error {
	_ = l.socket.Close() // Run has closed it, if there was one
	return nil
}

func (l *listener) newAcceptor(s *shutdown, readTimeout time.Duration) *acceptor {
	a := &acceptor{listener: l, shutdown: s, readTimeout: readTimeout, places: make(chan struct{}, min(l.maxConnections, math.MaxInt32))}
	context.AfterFunc(s.stopping, a.acceptBriefly)
	return a
}

// handler reads one connection, and asks account before it holds more of an event.
type handler func(c net.Conn, account *budget.Account) outcome

// serve handles connections until the stop, and waits for the handlers.
func (l *listener) serve(s *shutdown, handle handler) {
	// The rest of the budget is for allowances, overdrafts and the spare room in growing buffers.
	unfinished := budget.New(l.UnfinishedBytes/8, l.Problems)
	a := l.newAcceptor(s, l.idle)
	var handlers sync.WaitGroup
	defer handlers.Wait()
	for {
		c, err := a.Accept()
		if err != nil {
			return
		}
		handlers.Go(func() {
			account := unfinished.NewAccount()
			defer account.Release()
			a.serveConn(c.(*acceptedConn), account, handle)
		})
	}
}

func (a *acceptor) serveConn(accepted *acceptedConn, account *budget.Account, handle handler) {
	c, err := a.handshake(accepted)
	if err != nil {
		defer accepted.Close()
		a.logEnd(c.RemoteAddr(), fmt.Errorf("TLS handshake: %w", err))
		return
	}
	defer c.Close()
	end := handle(c, account)
	a.shutdown.fail(end.pushErr)
	a.logEnd(c.RemoteAddr(), end.readErr)
	if !a.shutdown.isStopping() {
		return
	}
	if unread := end.unread + accepted.queued(); unread > 0 {
		a.leave(1, unread)
	}
}

// handshake returns the connection to use and to close, also with an error.
func (l *listener) handshake(c net.Conn) (net.Conn, error) {
	if l.tls == nil {
		return c, nil
	}
	secure := tls.Server(c, l.tls)
	ctx, cancel := context.WithTimeout(context.Background(), handshakeTimeout)
	defer cancel()
	return secure, secure.HandshakeContext(ctx)
}

func (l *listener) logEnd(peer net.Addr, err error) {
	switch {
	case err == nil || errors.Is(err, io.EOF) || errors.Is(err, context.Canceled) || errors.Is(err, record.ErrAbandoned):
	case errors.Is(err, os.ErrDeadlineExceeded):
		l.peerLog.Info().Stringer("peer", peer).Msg("Closed a connection that was idle for idle_timeout")
	default:
		l.peerLog.Warn().Err(err).Stringer("peer", peer).Msg("Closed a connection")
	}
}
