package network

import (
	"context"
	"crypto/tls"
	"io"
	"net"
	"os"
	"slices"
	"time"
)

const (
	// The time-out is for each chunk, so that a slow reader is not sent the same events for ever.
	chunkBytes = 64 << 10
	pollPeriod = time.Millisecond
)

// link is one life of a stream.
type link struct {
	conn net.Conn
	// raw is conn without TLS. Closing it never waits.
	raw *net.TCPConn
	// patience is how long the peer may take to show that it has hung up.
	patience time.Duration
	// silent is closed once the peer can say no more. By then broken is set,
	// unless the peer closed in good order, and so may still be reading.
	silent chan struct{}
	broken error
}

// watch discards what the peer says.
func (l *link) watch() {
	_, l.broken = io.Copy(io.Discard, l.conn)
	close(l.silent)
}

func (l *link) isSilent() bool {
	select {
	case <-l.silent:
		return true
	default:
		return false
	}
}

func (l *link) write(ctx context.Context, data []byte, timeout time.Duration) error {
	defer context.AfterFunc(ctx, func() { _ = l.raw.SetWriteDeadline(time.Now()) })()
	for chunk := range slices.Chunk(data, chunkBytes) {
		if err := l.raw.SetWriteDeadline(time.Now().Add(timeout)); err != nil {
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		if _, err := l.conn.Write(chunk); err != nil {
			return err
		}
	}
	if l.isSilent() {
		return l.confirm(ctx, timeout)
	}
	return nil
}

// confirm tells a peer that has closed only its own side from one that has hung
// up. A write to either succeeds, but the second answers it with a reset.
func (l *link) confirm(ctx context.Context, timeout time.Duration) error {
	least, since := -1, time.Now()
	for pause := pollPeriod; ; pause = min(2*pause, probation) {
		if err := l.raw.SetWriteDeadline(time.Time{}); err != nil {
			return err
		}
		// An empty write sends nothing, but reports a reset.
		if _, err := l.raw.Write(nil); err != nil {
			return err
		}
		switch left, known := unacknowledged(l.raw); {
		case known && left == 0, !known && time.Since(since) >= l.patience:
			return nil
		case left != least:
			least, since = left, time.Now()
		case known && time.Since(since) >= timeout:
			return os.ErrDeadlineExceeded
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// finish closes the link once the peer has, or ctx has ended. Were it closed
// sooner, a word from the peer would reset it and discard what is yet to be read.
func (l *link) finish(ctx context.Context) {
	defer l.raw.Close()
	defer context.AfterFunc(ctx, func() { l.raw.Close() })()
	if secured, ok := l.conn.(*tls.Conn); ok {
		_ = secured.CloseWrite()
	}
	_ = l.raw.CloseWrite()
	<-l.silent
}
