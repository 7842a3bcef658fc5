package input

import (
	"context"
	"errors"
	"net"
	"os"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
)

// A stop reads on for what senders have written already, within these bounds for each socket.
const (
	// drainBytes is how much it takes beyond what had arrived, which is more than a sender's kernel holds.
	drainBytes = 16 << 20
	// drainWait is how long it waits for data in all.
	drainWait = 100 * time.Millisecond
	// A sender with heldBackBytes unread probably has more on its own side, which takes round
	// trips to come. It gets heldBackWait in all, unless it is silent for heldBackSilence.
	heldBackBytes   = 16 << 10
	heldBackWait    = time.Second
	heldBackSilence = 250 * time.Millisecond
	// minReadCost makes a flood of empty datagrams use up drainBytes too.
	minReadCost = 32
)

// lastWriteWait is how long a write may block once a stop has given up.
const lastWriteWait = 10 * time.Millisecond

type socket interface {
	net.Conn
	syscall.Conn
}

// drainingConn is a socket that follows a shutdown. After the stop, reads go on for what
// was sent already, and then fail with context.Canceled. After the stop has given up,
// they fail with record.ErrAbandoned. Only one goroutine at a time may read.
type drainingConn struct {
	socket
	shutdown *shutdown
	// idle bounds the wait of each read. If it is zero, deadlines are left to the caller.
	idle time.Duration
	// queued returns how many bytes the kernel holds.
	queued  func() int64
	unwatch [2]func() bool
	// owed counts the requests that have been read, and whose answers have yet to leave.
	owed atomic.Int32

	isDraining bool
	bytesLeft  int64
	waitLeft   time.Duration
}

// Deadlines fail only on a closed socket, as the read or write then does. So their errors are ignored here.

func newDrainingConn(raw socket, s *shutdown, idle time.Duration) *drainingConn {
	c := &drainingConn{socket: raw, shutdown: s, idle: idle, queued: func() int64 { return queuedBytes(raw) }}
	c.unwatch[0] = context.AfterFunc(s.stopping, func() { _ = raw.SetReadDeadline(time.Now()) })
	c.unwatch[1] = context.AfterFunc(s.abandoned, func() {
		_ = raw.SetReadDeadline(time.Now())
		_ = raw.SetWriteDeadline(time.Now().Add(lastWriteWait))
	})
	return c
}

func (c *drainingConn) Close() error {
	for _, unwatch := range c.unwatch {
		unwatch()
	}
	return c.socket.Close()
}

// Write, once the stop has given up, sends only what the kernel takes at once.
func (c *drainingConn) Write(data []byte) (int, error) {
	if c.shutdown.isAbandoned() {
		_ = c.SetWriteDeadline(time.Now().Add(lastWriteWait))
	}
	return c.socket.Write(data)
}

func (c *drainingConn) Read(buffer []byte) (int, error) {
	if c.idle > 0 {
		_ = c.SetReadDeadline(time.Now().Add(c.idle))
	}
	// The stop is looked for after the deadline is set, which might have undone the stop's own.
	if c.shutdown.isStopping() {
		return c.drain(buffer)
	}
	n, err := c.socket.Read(buffer)
	if errors.Is(err, os.ErrDeadlineExceeded) && c.shutdown.isStopping() {
		return c.drain(buffer)
	}
	return n, err
}

// oweAnswer keeps a stop from ending reads until answered is called. HTTP/2 reads all the
// time, and would close the connection on requests that still wait for their events to be safe.
func (c *drainingConn) oweAnswer() (answered func()) {
	c.owed.Add(1)
	return func() {
		time.AfterFunc(drainWait, func() { c.owed.Add(-1) }) // net/http ends a stream only after its handler
	}
}

func (c *drainingConn) beginDrain() {
	queued := c.queued()
	c.isDraining = true
	c.bytesLeft = queued + drainBytes
	c.waitLeft = drainWait
	if queued >= heldBackBytes {
		c.waitLeft = heldBackWait
	}
}

// drain asks the kernel before it gives up, since on a busy machine a deadline can pass before the read is even tried.
func (c *drainingConn) drain(buffer []byte) (int, error) {
	if !c.isDraining {
		c.beginDrain()
	}
	giveUpAt := time.Now().Add(min(c.waitLeft, heldBackSilence))
	for {
		start := time.Now()
		isOwed := c.owed.Load() > 0
		if isOwed {
			giveUpAt = start.Add(drainWait)
		}
		isReady := isReadable(c.socket)
		if isReady {
			_ = c.SetReadDeadline(start.Add(heldBackSilence))
		} else {
			_ = c.SetReadDeadline(giveUpAt)
		}
		switch {
		case c.shutdown.isAbandoned():
			return 0, shutdownError{record.ErrAbandoned}
		case c.bytesLeft <= 0 && !isOwed || !isReady && !start.Before(giveUpAt):
			return 0, shutdownError{context.Canceled}
		}
		n, err := c.socket.Read(buffer)
		c.bytesLeft -= int64(max(n, minReadCost))
		if !isReady {
			c.waitLeft -= time.Since(start)
		}
		if !errors.Is(err, os.ErrDeadlineExceeded) {
			return n, err
		}
	}
}

// shutdownError is a net.Error that says it is a time-out. For any other, net/http would answer 400.
type shutdownError struct{ error }

func (e shutdownError) Unwrap() error { return e.error }
func (shutdownError) Timeout() bool   { return true }
func (shutdownError) Temporary() bool { return false }
