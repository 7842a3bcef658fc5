package input

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"sync"
	"time"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
)

const (
	maxDatagramBytes = 64 << 10
	// dropCheckPeriod is how often the kernel is asked what it has dropped.
	dropCheckPeriod = time.Second
)

var errHeaderPerMessage = errors.New("autodetect_column_names would take the first row of every message for a header: give columns")

func receiveBufferOption() abi.Option {
	return abi.Option{Name: "receive_buffer_bytes", Type: abi.TypeSize, Default: "8MiB",
		Description: "The kernel's buffer for datagrams, up to the system's own limit. What does not fit is lost."}
}

func udpSchema() abi.Plugin {
	return abi.Plugin{Name: "udp", Summary: "Reads each UDP datagram as a stream.",
		Options: []abi.Option{addressOption(5170), receiveBufferOption(), peerFieldOption()}, Unsupported: listenerAdvice()}
}

// datagrams is the UDP socket of an input.
type datagrams struct {
	*base
	address string
	// beside, unless nil, is bound first, and its address is used instead: the system may have picked the port.
	beside *listener
	socket *net.UDPConn
}

func newDatagrams(b *base) (*datagrams, error) {
	address, err := b.address()
	return &datagrams{base: b, address: address}, err
}

func (d *datagrams) Open() error { return d.openPorts(d) }

func (d *datagrams) bind() (net.Addr, error) {
	address := d.address
	if d.beside != nil {
		address = d.beside.socket.Addr().String()
	}
	socket, err := net.ListenPacket("udp", address)
	if err != nil {
		return nil, err
	}
	d.socket = socket.(*net.UDPConn)
	if err := d.socket.SetReadBuffer(int(d.number("receive_buffer_bytes"))); err != nil {
		d.Log.Warn().Err(err).Msg("Cannot set receive_buffer_bytes, so the system's default applies")
	}
	return socket.LocalAddr(), nil
}

func (d *datagrams) Close() error {
	_ = d.socket.Close() // Run has closed it, if there was one
	return nil
}

// receive passes on datagrams until the stop, and then those that the kernel still has.
func (d *datagrams) receive(s *shutdown, take func(*record.Source, []byte) error) {
	socket := &peerConn{UDPConn: d.socket}
	c := newDrainingConn(socket, s, 0)
	c.queued = func() int64 { return readReceiveBuffer(d.socket).used }
	defer c.Close()
	defer d.watchDrops()()

	var source *record.Source
	var sourcePeer netip.AddrPort
	var err error
	for buffer := make([]byte, maxDatagramBytes); err == nil; {
		var n int
		if n, err = c.Read(buffer); err != nil {
			break
		}
		if socket.peer != sourcePeer {
			sourcePeer = socket.peer
			source = d.peerSource(netip.AddrPortFrom(sourcePeer.Addr().Unmap(), sourcePeer.Port()).String(), false)
		}
		err = take(source, buffer[:n])
	}
	s.leave(0, c.queued())
	if !errors.Is(err, context.Canceled) {
		s.fail(err)
	}
}

// receiveBuffer is the kernel's account of a UDP socket.
type receiveBuffer struct {
	// used includes the kernel's overhead for each datagram.
	size, used int64
	// drops counts from the opening of the socket, and wraps around.
	drops uint32
}

// watchDrops reports what the kernel drops, also while the input is blocked. Stop looks once more.
func (d *datagrams) watchDrops() (stop func()) {
	stopped := make(chan struct{})
	var watcher sync.WaitGroup
	watcher.Go(func() {
		var reported uint32
		for isLast := false; !isLast; {
			select {
			case <-time.After(dropCheckPeriod):
			case <-stopped:
				isLast = true
			}
			buffer := readReceiveBuffer(d.socket)
			d.Problems.Lose(datagramsDropped, int64(buffer.drops-reported),
				fmt.Sprintf("receive_buffer_bytes is %d, and the system granted %d", d.number("receive_buffer_bytes"), buffer.size))
			reported = buffer.drops
		}
	})
	return func() {
		close(stopped)
		watcher.Wait()
	}
}

// peerConn notes who sent what it last read.
type peerConn struct {
	*net.UDPConn
	peer netip.AddrPort
}

func (c *peerConn) Read(buffer []byte) (n int, err error) {
	n, c.peer, err = c.ReadFromUDPAddrPort(buffer)
	return n, err
}

type udp struct{ *datagrams }

func newUDP(b base) (record.Input, error) {
	if b.decoding.NeedsHeader() {
		return nil, errHeaderPerMessage
	}
	d, err := newDatagrams(&b)
	return udp{d}, err
}

func (u udp) Run(ctx context.Context, sink record.Sink) error {
	s := newShutdown(ctx, sink)
	u.receive(s, u.decoding.NewDecoder(nil, sink.Push).DecodeAll)
	return s.finish(u.Problems)
}
