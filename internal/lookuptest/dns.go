package lookuptest

import (
	"encoding/binary"
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"testing"
)

// These answers stand for something other than a record.
const (
	NoSuchName = ""
	Silence    = "(silence)"
	Refusal    = "(refusal)"
)

// NameServer answers over UDP on loopback.
type NameServer struct {
	// Address is host:port.
	Address string

	mu    sync.Mutex
	asked []string
}

// StartNameServer calls answer for each question, such as "A example.com" or "PTR 7.2.0.192.in-addr.arpa", on a goroutine of its own.
func StartNameServer(t testing.TB, answer func(question string) string) *NameServer {
	t.Helper()
	conn, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	s := &NameServer{Address: conn.LocalAddr().String()}
	go func() {
		for {
			request := make([]byte, 512)
			size, from, err := conn.ReadFrom(request)
			if err != nil {
				return
			}
			question := questionOf(request[:size])
			s.mu.Lock()
			s.asked = append(s.asked, question)
			s.mu.Unlock()
			go func() {
				if record := answer(question); record != Silence {
					_, _ = conn.WriteTo(respond(request[:size], record), from)
				}
			}()
		}
	}()
	return s
}

// Asked returns, sorted, the questions since the last call.
func (s *NameServer) Asked() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	asked := s.asked
	s.asked = nil
	slices.Sort(asked)
	return asked
}

const headerSize = 12

func questionOf(request []byte) string {
	var labels []string
	rest := request[headerSize:]
	for ; rest[0] > 0; rest = rest[1+rest[0]:] {
		labels = append(labels, string(rest[1:1+rest[0]]))
	}
	return map[byte]string{1: "A", 12: "PTR", 28: "AAAA"}[rest[2]] + " " + strings.Join(labels, ".")
}

func respond(request []byte, record string) []byte {
	response := slices.Clone(request)
	response[2] |= 0x80
	if code, ok := map[string]byte{NoSuchName: 3, Refusal: 5}[record]; ok {
		response[3] = code
		return response
	}
	var data []byte
	if address, err := netip.ParseAddr(record); err == nil {
		data = address.AsSlice()
	} else {
		for label := range strings.SplitSeq(record+".", ".") {
			data = append(append(data, byte(len(label))), label...)
		}
	}
	response[7] = 1 // the number of answers
	questionName, typeAndClass, lifetime := []byte{0xC0, headerSize}, request[len(request)-4:], []byte{0, 0, 0, 60}
	return slices.Concat(response, questionName, typeAndClass, lifetime, binary.BigEndian.AppendUint16(nil, uint16(len(data))), data)
}
