package input

import (
	"errors"
	"fmt"
	"net"
	"os"
	"sync"
	"time"
)

const (
	// acceptGrace is how long a stop goes on accepting before it looks whether any connections are left.
	acceptGrace = 20 * time.Millisecond
	// maxLateConnections is how many a stop takes beyond those that were waiting, so that it ends however many come.
	maxLateConnections = 1024
	// burstGrace is how long an input must stay at max_connections before it refuses any.
	burstGrace = time.Second
	// acceptRetry is the pause when there is no descriptor to be had.
	acceptRetry = 20 * time.Millisecond
)

// acceptor is a listener during one Run. It is a net.Listener whose connections are within
// the limits and follow the shutdown. Only one goroutine may call Accept.
type acceptor struct {
	*listener
	shutdown *shutdown
	// readTimeout is the idle time of each drainingConn.
	readTimeout time.Duration

	// places has an element for each open connection, and open counts them too.
	places chan struct{}
	open   sync.WaitGroup
	// fullSince is zero unless the latest connection found no place.
	fullSince time.Time
	// accepted counts connections. Once it is set, a stop ends when they reach lastAccepted.
	accepted, lastAccepted int64
	// isStarved says that outOfDescriptors is raised.
	isStarved bool
}

// Accept returns the next connection that there is room for. After the stop it returns
// those that the kernel had already accepted, and then net.ErrClosed.
func (a *acceptor) Accept() (net.Conn, error) {
	for !a.shutdown.isAbandoned() {
		raw, err := a.socket.AcceptTCP()
		switch {
		case errors.Is(err, net.ErrClosed):
			return nil, err
		case errors.Is(err, os.ErrDeadlineExceeded):
			if !a.prolongStop() {
				return nil, a.end()
			}
		case err != nil:
			a.peerLog.Error().Err(err).Msg("Cannot accept a connection")
			time.Sleep(acceptRetry)
		default:
			a.accepted++
			if c := a.admit(raw); c != nil {
				return c, nil
			}
		}
	}
	return nil, a.end()
}

func (a *acceptor) Addr() net.Addr { return a.socket.Addr() }

// prolongStop reports whether connections are still waiting, and then allows more time to accept them.
func (a *acceptor) prolongStop() bool {
	queued := int64(queuedConnections(a.socket))
	if a.lastAccepted == 0 {
		a.lastAccepted = a.accepted + queued + maxLateConnections
	}
	if queued == 0 || a.accepted >= a.lastAccepted {
		return false
	}
	a.acceptBriefly()
	return true
}

func (a *acceptor) acceptBriefly() {
	_ = a.socket.SetDeadline(time.Now().Add(acceptGrace)) // it fails only if closed
}

func (a *acceptor) end() error {
	a.leave(queuedConnections(a.socket), 0)
	a.Close()
	a.Problems.Clear(outOfDescriptors)
	return net.ErrClosed
}

// leave counts what a stop does not read, unless its senders will send it again.
func (a *acceptor) leave(connections int, bytes int64) {
	if !a.acknowledges {
		a.shutdown.leave(connections, bytes)
	}
}

// admit returns nil if it has closed the connection instead.
func (a *acceptor) admit(raw *net.TCPConn) *acceptedConn {
	hasPlace := a.takePlace()
	if hasPlace && a.takeDescriptor() {
		a.open.Add(1)
		return &acceptedConn{
			drainingConn: newDrainingConn(raw, a.shutdown, a.readTimeout),
			closeWrite:   raw.CloseWrite,
			release:      sync.OnceFunc(a.release),
		}
	}
	if a.shutdown.isAbandoned() {
		a.leave(1, queuedBytes(raw))
	} else {
		a.Problems.Lose(connectionsRefused, 1, fmt.Sprintf("max_connections is %d, and the latest came from %s", a.maxConnections, raw.RemoteAddr()))
	}
	raw.Close()
	return nil
}

// takePlace gives a burst of short connections time to end. During a stop it refuses none, since all are about to end.
func (a *acceptor) takePlace() bool {
	select {
	case a.places <- struct{}{}:
		a.fullSince = time.Time{}
		return true
	default:
	}
	if a.fullSince.IsZero() {
		a.fullSince = time.Now()
	}
	graceOver := time.After(burstGrace - time.Since(a.fullSince))
	for {
		select {
		case a.places <- struct{}{}:
			a.fullSince = time.Time{}
			return true
		case <-a.shutdown.abandoned.Done():
			return false
		case <-graceOver:
			if !a.shutdown.isStopping() {
				return false
			}
		}
	}
}

// takeDescriptor waits for the process's share, while later connections wait in the kernel
// and lose nothing. It reports false only if the stop gives up.
func (a *acceptor) takeDescriptor() bool {
	share := a.Descriptors.Connections
	for !share.TryAcquire() {
		if len(a.places) == 1 {
			share.Overdraw() // other inputs have them all
			return true
		}
		a.isStarved = true
		a.Problems.Raise(outOfDescriptors, fmt.Sprintf("the process may have %d connections", share.Size()))
		select {
		case <-time.After(acceptRetry):
		case <-a.shutdown.abandoned.Done():
			return false
		}
	}
	if a.isStarved && queuedConnections(a.socket) == 0 {
		a.isStarved = false
		a.Problems.Clear(outOfDescriptors)
	}
	return true
}

func (a *acceptor) release() {
	a.Descriptors.Connections.Release()
	<-a.places
	a.open.Done()
}

// acceptedConn gives back its place and its descriptor when it is closed.
type acceptedConn struct {
	*drainingConn
	closeWrite func() error
	release    func()
}

// CloseWrite is what net/http uses to let a refusal arrive before the connection is reset.
func (c *acceptedConn) CloseWrite() error { return c.closeWrite() }

func (c *acceptedConn) Close() error {
	defer c.release()
	return c.drainingConn.Close()
}
