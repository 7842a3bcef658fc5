package input

import (
	"encoding/binary"
	"errors"
	"io"
	"net/http"

	"github.com/wasmpipe/wasmpipe/runtime/internal/input/otlp"
)

// This file is unary gRPC on net/http's HTTP/2.

const (
	grpcType     = "application/grpc"
	grpcLogsPath = "/opentelemetry.proto.collector.logs.v1.LogsService/Export"
	// grpcPrefixBytes stand before a message: whether it is compressed, and its length.
	grpcPrefixBytes = 5
)

// grpcContent is the opener of a call's one message.
func (l *bodyReader) grpcContent(w http.ResponseWriter, r *http.Request) (io.Reader, error) {
	sent := l.sent(w, r.Body)
	var prefix [grpcPrefixBytes]byte
	if _, err := io.ReadFull(sent, prefix[:]); err != nil {
		return nil, err
	}
	size := int64(binary.BigEndian.Uint32(prefix[1:]))
	if size > l.maxBytes {
		return nil, &http.MaxBytesError{}
	}
	message := &grpcMessage{sent, size}
	switch prefix[0] {
	case 0:
		return message, nil
	case 1:
		return decompress(r.Header.Get("Grpc-Encoding"), message)
	}
	return nil, errors.New("it is not a gRPC message")
}

// grpcMessage reads a message that must end where its stream does.
type grpcMessage struct {
	stream io.Reader
	left   int64
}

func (m *grpcMessage) Read(buffer []byte) (int, error) {
	n, err := m.stream.Read(buffer)
	m.left -= int64(n)
	switch {
	case m.left < 0:
		return 0, errors.New("the call goes on after its message")
	case m.left > 0 && errors.Is(err, io.EOF):
		return n, io.ErrUnexpectedEOF
	}
	return n, err
}

func writeGRPC(w http.ResponseWriter, answer *reply) {
	header := w.Header()
	header.Set("Content-Type", grpcType)
	header.Set("Grpc-Accept-Encoding", "gzip,deflate")
	if answer.status != http.StatusOK {
		// These headers must end the stream, so they are not flushed.
		otlp.NewStatus(answer.status, answer.text, retryAfter).SetGRPC(header)
		return
	}
	_, _ = w.Write(make([]byte, grpcPrefixBytes)) // an empty message; a sender that has gone needs none
	_ = http.NewResponseController(w).Flush()
	header.Set(http.TrailerPrefix+"Grpc-Status", "0")
}
