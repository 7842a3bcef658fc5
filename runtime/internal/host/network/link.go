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
	// Each chunk has the whole time-out. Otherwise a slow reader would never take a large batch, and be sent it again for ever.
	chunkBytes = 64 << 10
	pollPeriod = time.Millisecond
)

// link is one TCP connection of a stream.
type link struct {
	conn net.Conn
	// raw is conn without TLS. Closing it never waits.
	raw *net.TCPConn
	// hangUpWait is how long the peer may take to show that it has hung up.
	hangUpWait time.Duration
	// readEnded is closed when reading from the peer ends. readErr then says why. It is nil
	// if the peer closed its side in good order, in which case it may still be reading.
	readEnded chan struct{}
	readErr   error
}

// watch reads and discards what the peer sends, to notice when it hangs up.
func (l *link) watch() {
	_, l.readErr = io.Copy(io.Discard, l.conn)
	close(l.readEnded)
}

func (l *link) hasReadEnded() bool {
	select {
	case <-l.readEnded:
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
	if l.hasReadEnded() {
		return l.confirm(ctx, timeout)
	}
	return nil
}

// confirm checks that a peer which has closed its side is still reading. A write succeeds
// even if it has hung up, but is then answered with a reset, so this waits for that or for an ACK.
func (l *link) confirm(ctx context.Context, timeout time.Duration) error {
	least := -1
	since := time.Now()
	for pause := pollPeriod; ; pause = min(2*pause, hangUpDelay) {
		if err := l.raw.SetWriteDeadline(time.Time{}); err != nil {
			return err
		}
		// An empty write sends nothing, but reports a reset.
		if _, err := l.raw.Write(nil); err != nil {
			return err
		}
		switch left, known := unacknowledged(l.raw); {
		case known && left == 0, !known && time.Since(since) >= l.hangUpWait:
			return nil
		case left != least:
			least = left
			since = time.Now()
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

// finish closes the link once the peer has, or ctx has ended. If it closed sooner, any
// data from the peer would reset the connection, and the peer would lose what it had not read.
func (l *link) finish(ctx context.Context) {
	defer l.raw.Close()
	defer context.AfterFunc(ctx, func() { l.raw.Close() })()
	if secured, ok := l.conn.(*tls.Conn); ok {
		_ = secured.CloseWrite()
	}
	_ = l.raw.CloseWrite()
	<-l.readEnded
}
