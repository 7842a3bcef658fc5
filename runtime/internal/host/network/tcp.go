package network

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"time"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/host/grant"
)

const (
	dialTimeout = time.Minute
	// The time-out is for each chunk, so that a slow reader is not sent the same events for ever.
	chunkBytes = 64 << 10
	// probation is how long, besides a round trip, a new connection is watched
	// before use. A proxy without a backend, or a TLS 1.3 server that refuses
	// our certificate, hangs up only after the connection is made.
	probation = 50 * time.Millisecond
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
	// turn is a lock whose wait can be interrupted. It guards link.
	turn chan struct{}
	link *link
}

// link is one life of a stream.
type link struct {
	conn net.Conn
	// raw is conn without TLS. Closing it never waits.
	raw net.Conn
	// ended is closed, after cause is set, once the peer has hung up.
	ended chan struct{}
	cause error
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
	// The first write to a peer that has hung up succeeds, and is lost.
	if s.link == nil || s.link.hasEnded() {
		if s.link, err = s.connect(ctx, timeout); err != nil {
			return err
		}
	}
	l := s.link
	defer context.AfterFunc(ctx, func() { l.raw.Close() })()
	for chunk := range slices.Chunk(data, chunkBytes) {
		if err = l.conn.SetWriteDeadline(time.Now().Add(timeout)); err == nil {
			_, err = l.conn.Write(chunk)
		}
		if err != nil {
			l.raw.Close()
			s.link = nil
			return err
		}
	}
	return nil
}

func (s *stream) connect(ctx context.Context, timeout time.Duration) (*link, error) {
	dialing, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	started := time.Now()
	raw, err := newDialer().DialContext(dialing, "tcp", s.address)
	if err != nil {
		return nil, err
	}
	l := &link{conn: raw, raw: raw, ended: make(chan struct{})}
	if s.tls != nil {
		secured := tls.Client(raw, s.tls)
		if err := secured.HandshakeContext(dialing); err != nil {
			raw.Close()
			return nil, err
		}
		l.conn = secured
	}
	go l.watch()
	select {
	case <-time.After(probation + time.Since(started)):
		return l, nil
	case <-l.ended:
		return nil, fmt.Errorf("the peer hung up at once: %w", l.cause)
	case <-ctx.Done():
		raw.Close()
		return nil, ctx.Err()
	}
}

// watch discards what the peer says, until either side closes.
func (l *link) watch() {
	_, err := io.Copy(io.Discard, l.conn)
	l.cause = cmp.Or(err, io.EOF)
	close(l.ended)
	l.raw.Close()
}

func (l *link) hasEnded() bool {
	select {
	case <-l.ended:
		return true
	default:
		return false
	}
}

func (s *stream) close() {
	s.turn <- struct{}{}
	defer func() { <-s.turn }()
	if s.link != nil {
		s.link.conn.Close()
		s.link = nil
	}
}
