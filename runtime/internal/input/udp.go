package input

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"os"
	"time"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
)

const maxDatagramBytes = 64 << 10

var errHeaderPerMessage = errors.New("autodetect_column_names would take the first row of every message for a header: give columns")

func receiveBufferOption() abi.Option {
	return abi.Option{Name: "receive_buffer_bytes", Type: abi.TypeSize, Default: "8MiB",
		Description: "The kernel's buffer for datagrams, up to the system's own limit. What does not fit is lost."}
}

func udpSchema() abi.Plugin {
	return abi.Plugin{Name: "udp", Summary: "Reads each UDP datagram as a stream.",
		Options: []abi.Option{addressOption(5170), receiveBufferOption()}, Unsupported: listenerAdvice()}
}

// datagrams is the UDP socket of an input.
type datagrams struct {
	*base
	address string
	socket  *net.UDPConn
}

func newDatagrams(b *base) (*datagrams, error) {
	address, err := b.address()
	return &datagrams{base: b, address: address}, err
}

func (d *datagrams) Open() error {
	socket, err := net.ListenPacket("udp", d.address)
	if err != nil {
		return err
	}
	d.socket = socket.(*net.UDPConn)
	if err := d.socket.SetReadBuffer(int(d.number("receive_buffer_bytes"))); err != nil {
		d.Log.Warn().Err(err).Msg("Cannot set receive_buffer_bytes, so the system's default applies")
	}
	d.announce(socket.LocalAddr())
	return d.base.Open()
}

func (d *datagrams) Close() error {
	_ = d.socket.Close() // Run has closed it, if there was one
	return nil
}

// receive passes on datagrams until ctx ends and the kernel has no more.
func (d *datagrams) receive(ctx context.Context, take func(*record.Source, []byte) error) error {
	defer d.Close()
	socket := &peerConn{UDPConn: d.socket}
	patient := &patientConn{Conn: socket, idle: time.Hour}
	defer context.AfterFunc(ctx, patient.drain)()
	var source *record.Source
	var sourcePeer netip.AddrPort
	for buffer := make([]byte, maxDatagramBytes); ; {
		n, err := patient.Read(buffer)
		switch {
		case errors.Is(err, os.ErrDeadlineExceeded):
			continue
		case errors.Is(err, context.Canceled):
			return nil
		case err != nil:
			return err
		case socket.peer != sourcePeer:
			sourcePeer = socket.peer
			source = d.peerSource(netip.AddrPortFrom(sourcePeer.Addr().Unmap(), sourcePeer.Port()).String(), false)
		}
		if err := take(source, buffer[:n]); err != nil {
			return err
		}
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
	return u.receive(ctx, u.decoding.NewDecoder(nil, sink.Push).DecodeAll)
}
