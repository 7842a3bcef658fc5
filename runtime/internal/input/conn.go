package input

import (
	"context"
	"errors"
	"net"
	"os"
	"sync"
	"time"
)

const (
	// A shutdown reads on for what senders have written already. It waits for
	// drainWait in all, and takes about as much as the kernel can hold.
	drainWait  = 100 * time.Millisecond
	drainBytes = 16 << 20
)

// patientConn bounds the wait of each read. After drain, reads soon end with context.Canceled.
type patientConn struct {
	net.Conn
	idle time.Duration

	mu         sync.Mutex
	isDraining bool
	waited     time.Duration
	drained    int
}

func (c *patientConn) drain() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.isDraining = true
	_ = c.SetReadDeadline(time.Now()) // it fails only if closed, which ends the read too
}

func (c *patientConn) draining() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.isDraining
}

func (c *patientConn) Read(buffer []byte) (int, error) {
	c.mu.Lock()
	if c.isDraining {
		c.mu.Unlock()
		return c.readRest(buffer)
	}
	_ = c.SetReadDeadline(time.Now().Add(c.idle))
	c.mu.Unlock()
	n, err := c.Conn.Read(buffer)
	if errors.Is(err, os.ErrDeadlineExceeded) && c.draining() {
		return c.readRest(buffer)
	}
	return n, err
}

func (c *patientConn) readRest(buffer []byte) (int, error) {
	start := time.Now()
	if c.drained >= drainBytes || c.waited >= drainWait {
		return 0, context.Canceled
	}
	_ = c.SetReadDeadline(start.Add(drainWait))
	n, err := c.Conn.Read(buffer)
	if c.waited, c.drained = c.waited+time.Since(start), c.drained+n; errors.Is(err, os.ErrDeadlineExceeded) {
		err = context.Canceled
	}
	return n, err
}
