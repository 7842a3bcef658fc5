package network

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"time"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/host/grant"
)

const (
	dialTimeout = time.Minute
	// closeTimeout is how long a reload or exit waits for a peer to read the rest and close.
	closeTimeout = 5 * time.Second
	// maxFinishing bounds the connections that are kept open for a peer that has stopped reading.
	maxFinishing = 16
	// hangUpDelay is how long, besides a round trip, a new connection is watched
	// before use. A proxy without a backend, or a TLS 1.3 server that refuses
	// our certificate, hangs up only after the connection is made.
	hangUpDelay = 50 * time.Millisecond
)

func newDialer() *net.Dialer { return &net.Dialer{Timeout: dialTimeout} }

// WriteTCP writes data in one piece to a granted address. It keeps no reference to data.
func (c *Client) WriteTCP(ctx context.Context, address string, data []byte, timeout time.Duration) error {
	address, err := grant.Address(address)
	if err != nil {
		return Refusal{fmt.Errorf("the address: %w", err)}
	}
	if err := c.grants.CheckPeer(abi.GrantTCP, address); err != nil {
		return Refusal{err}
	}
	switch err := c.streams[address].write(ctx, data, timeout); {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return interrupted(ctx, address)
	case errors.Is(err, os.ErrDeadlineExceeded), errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("%s: %w after %v (request_timeout)", address, ErrTimeout, timeout)
	default:
		return fmt.Errorf("%s: %w", address, err)
	}
}

// stream is the one connection to an address, at which a plugin's instances take turns.
type stream struct {
	address string
	tls     *tls.Config
	// turn is a lock whose wait can be interrupted. It guards the rest.
	turn chan struct{}
	link *link
	// finishing are the links that are no longer written to, oldest first.
	finishing []finishing
}

type finishing struct {
	done  <-chan struct{}
	abort context.CancelFunc
}

func newStream(address string, secure *tls.Config) *stream {
	if secure != nil && secure.ServerName == "" {
		secure = secure.Clone()
		secure.ServerName, _, _ = net.SplitHostPort(address)
	}
	return &stream{address: address, tls: secure, turn: make(chan struct{}, 1)}
}

func (s *stream) write(ctx context.Context, data []byte, timeout time.Duration) (err error) {
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if l := s.link; l != nil && l.hasReadEnded() {
		// The peer may have hung up since the last write, which is not worth a retry.
		if err = l.readErr; err == nil {
			err = l.write(ctx, data, timeout)
		}
		if err == nil {
			return nil
		}
		s.retire()
	}
	if s.link == nil {
		if s.link, err = s.connect(ctx, timeout); err != nil {
			return err
		}
	}
	if err = s.link.write(ctx, data, timeout); err != nil {
		s.retire()
	}
	return err
}

func (s *stream) connect(ctx context.Context, timeout time.Duration) (*link, error) {
	dialing, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	started := time.Now()
	raw, err := newDialer().DialContext(dialing, "tcp", s.address)
	if err != nil {
		return nil, err
	}
	l := &link{conn: raw, raw: raw.(*net.TCPConn), readEnded: make(chan struct{})}
	if s.tls != nil {
		secured := tls.Client(raw, s.tls)
		if err := secured.HandshakeContext(dialing); err != nil {
			raw.Close()
			return nil, err
		}
		l.conn = secured
	}
	l.hangUpWait = hangUpDelay + time.Since(started)
	go l.watch()
	select {
	case <-time.After(l.hangUpWait):
	case <-l.readEnded:
		if l.readErr != nil {
			raw.Close()
			return nil, fmt.Errorf("the peer hung up at once: %w", l.readErr)
		}
	case <-ctx.Done():
		raw.Close()
		return nil, ctx.Err()
	}
	return l, nil
}

// retire gives up the link, but lets the peer read the earlier writes, which count as delivered.
func (s *stream) retire() {
	if len(s.finishing) == maxFinishing {
		s.finishing[0].abort()
		s.finishing = s.finishing[1:]
	}
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func(l *link) {
		defer close(done)
		l.finish(ctx)
	}(s.link)
	s.link = nil
	s.finishing = append(slices.DeleteFunc(s.finishing, finishing.isDone), finishing{done, cancel})
}

func (f finishing) isDone() bool {
	select {
	case <-f.done:
		return true
	default:
		return false
	}
}

func (s *stream) close() {
	s.turn <- struct{}{}
	defer func() { <-s.turn }()
	if s.link != nil {
		s.retire()
	}
	for _, f := range s.finishing {
		defer time.AfterFunc(closeTimeout, f.abort).Stop()
	}
	for _, f := range s.finishing {
		<-f.done
	}
	s.finishing = nil
}
