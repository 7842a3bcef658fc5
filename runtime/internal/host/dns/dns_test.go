package dns

import (
	"context"
	"encoding/binary"
	"io"
	"net"
	"slices"
	"testing"
	"time"

	"golang.org/x/net/dns/dnsmessage"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/internal/lookuptest"
)

// reply answers a request with a text, once change has had its way.
func reply(request []byte, text string, change func(*dnsmessage.Message)) []byte {
	var m dnsmessage.Message
	if m.Unpack(request) != nil {
		return nil
	}
	m.Response = true
	m.Answers = []dnsmessage.Resource{{Header: dnsmessage.ResourceHeader{Name: m.Questions[0].Name}, Body: &dnsmessage.TXTResource{TXT: []string{text}}}}
	change(&m)
	packed, _ := m.Pack()
	return packed
}

// listenTwice returns a UDP and a TCP socket on one port.
func listenTwice(t *testing.T) (net.PacketConn, net.Listener) {
	for {
		stream, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { stream.Close() })
		if datagrams, err := net.ListenPacket("udp", stream.Addr().String()); err == nil {
			t.Cleanup(func() { datagrams.Close() })
			return datagrams, stream
		}
	}
}

func TestStrayAnswersAreIgnoredAndATruncatedOneIsAskedForOverTCP(t *testing.T) {
	datagrams, stream := listenTwice(t)
	go func() {
		request := make([]byte, 512)
		size, from, _ := datagrams.ReadFrom(request)
		for _, change := range []func(*dnsmessage.Message){
			func(m *dnsmessage.Message) { m.ID++ },
			func(m *dnsmessage.Message) { m.Questions[0].Name = dnsmessage.MustNewName("other.") },
			func(m *dnsmessage.Message) { m.Truncated = true },
		} {
			_, _ = datagrams.WriteTo(reply(request[:size], "wrong", change), from)
		}
		conn, err := stream.Accept()
		if err != nil {
			return
		}
		defer conn.Close()
		_, _ = io.ReadFull(conn, request[:2+size])
		answer := reply(request[2:2+size], "right", func(*dnsmessage.Message) {})
		_, _ = conn.Write(append(binary.BigEndian.AppendUint16(nil, uint16(len(answer))), answer...))
	}()
	query := Query{Servers: []string{stream.Addr().String()}, Type: dnsmessage.TypeTXT, Timeout: time.Minute, Rounds: 1}
	if got := query.Lookup(t.Context(), []string{"a.example"})[0]; !slices.Equal(got.Records, []string{"right"}) {
		t.Errorf("got %v", got)
	}
}

func TestCancellingEndsTheWait(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	server := lookuptest.StartNameServer(t, func(string) string {
		cancel()
		return lookuptest.Silence
	})
	query := Query{Servers: []string{server.Address}, Type: dnsmessage.TypeA, Timeout: time.Hour, Rounds: 3}
	if got := query.Lookup(ctx, []string{"a.example"})[0]; got.Status != abi.StatusTimeout {
		t.Errorf("got %v", got)
	}
}
