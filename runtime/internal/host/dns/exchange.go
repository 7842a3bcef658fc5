package dns

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"strings"
	"time"

	"golang.org/x/net/dns/dnsmessage"
)

// maxDatagram is more than the 512 bytes that a server may send unasked.
const maxDatagram = 1500

// exchange asks one server over UDP, and again over TCP if the answer does not fit.
func exchange(ctx context.Context, server string, request *dnsmessage.Message, timeout time.Duration) (*dnsmessage.Message, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	request.ID = uint16(rand.Uint32())
	response, err := over(ctx, "udp", server, request, askByDatagram)
	if err == nil && response.Truncated {
		return over(ctx, "tcp", server, request, askByStream)
	}
	return response, err
}

type asker func(conn net.Conn, request *dnsmessage.Message, packed []byte) (*dnsmessage.Message, error)

// over uses a new socket for each question, so that a forger must guess its port too.
func over(ctx context.Context, network, server string, request *dnsmessage.Message, ask asker) (*dnsmessage.Message, error) {
	packed, err := request.Pack()
	if err != nil {
		return nil, err
	}
	conn, err := new(net.Dialer).DialContext(ctx, network, server)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	return ask(conn, request, packed)
}

func askByDatagram(conn net.Conn, request *dnsmessage.Message, packed []byte) (*dnsmessage.Message, error) {
	if _, err := conn.Write(packed); err != nil {
		return nil, err
	}
	datagram := make([]byte, maxDatagram)
	for {
		size, err := conn.Read(datagram)
		if err != nil {
			return nil, err
		}
		if response := responseTo(request, datagram[:size]); response != nil {
			return response, nil
		}
	}
}

func askByStream(conn net.Conn, request *dnsmessage.Message, packed []byte) (*dnsmessage.Message, error) {
	if _, err := conn.Write(append(binary.BigEndian.AppendUint16(nil, uint16(len(packed))), packed...)); err != nil {
		return nil, err
	}
	var size uint16
	if err := binary.Read(conn, binary.BigEndian, &size); err != nil {
		return nil, err
	}
	data := make([]byte, size)
	if _, err := io.ReadFull(conn, data); err != nil {
		return nil, err
	}
	if response := responseTo(request, data); response != nil {
		return response, nil
	}
	return nil, errors.New("the server's answer is not to the question")
}

// responseTo returns nil unless data answers the request.
func responseTo(request *dnsmessage.Message, data []byte) *dnsmessage.Message {
	var parser dnsmessage.Parser
	header, err := parser.Start(data)
	if err != nil || !header.Response || header.ID != request.ID {
		return nil
	}
	response := &dnsmessage.Message{Header: header}
	questions, err := parser.AllQuestions()
	// A server that refuses need not repeat the question.
	if err == nil && len(questions) == 0 && header.RCode != dnsmessage.RCodeSuccess {
		return response
	}
	asked := request.Questions[0]
	if err != nil || len(questions) != 1 || questions[0].Type != asked.Type || !strings.EqualFold(questions[0].Name.String(), asked.Name.String()) {
		return nil
	}
	if response.Answers, err = parser.AllAnswers(); err != nil && !header.Truncated {
		return nil
	}
	return response
}
