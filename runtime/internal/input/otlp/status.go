package otlp

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
)

// The codes of gRPC that the input answers with.
const (
	codeInvalidArgument   = 3
	codeResourceExhausted = 8
	codeUnimplemented     = 12
	codeUnavailable       = 14
	codeUnauthenticated   = 16
)

// The fields of google.rpc.Status, and of what its details hold.
const (
	statusCode      = 1
	statusMessage   = 2
	statusDetails   = 3
	anyType         = 1
	anyContent      = 2
	retryInfoDelay  = 1
	durationSeconds = 1
)

// Status is a google.rpc.Status, which is the body of every refusal.
type Status struct {
	code    uint64
	message string
	// retryAfter is zero unless the sender should try again.
	retryAfter time.Duration
}

// NewStatus returns the Status that goes with an HTTP status. It has retryAfter, in whole seconds, only if
// that is retryable: RetryInfo would make a sender repeat even a request that is too large.
func NewStatus(httpStatus int, message string, retryAfter time.Duration) Status {
	s := Status{message: strings.ToValidUTF8(message, "\uFFFD")}
	switch httpStatus {
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		s.code = codeUnavailable
		s.retryAfter = retryAfter
	case http.StatusRequestEntityTooLarge:
		s.code = codeResourceExhausted
	case http.StatusUnauthorized:
		s.code = codeUnauthenticated
	case http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusUnsupportedMediaType:
		s.code = codeUnimplemented
	default:
		s.code = codeInvalidArgument
	}
	return s
}

// Protobuf returns the status in that encoding.
func (s Status) Protobuf() []byte {
	status := appendNumber(nil, statusCode, wireVarint, s.code)
	status = appendBytes(status, statusMessage, []byte(s.message))
	if s.retryAfter == 0 {
		return status
	}
	delay := appendNumber(nil, durationSeconds, wireVarint, uint64(s.retryAfter/time.Second))
	detail := appendBytes(nil, anyType, []byte("type.googleapis.com/google.rpc.RetryInfo"))
	detail = appendBytes(detail, anyContent, appendBytes(nil, retryInfoDelay, delay))
	return appendBytes(status, statusDetails, detail)
}

// JSON returns the code and the message in that encoding.
func (s Status) JSON() []byte {
	return append(event.AppendQuoted(fmt.Appendf(nil, `{"code":%d,"message":`, s.code), s.message), '}')
}

// SetGRPC puts the status in the headers of an answer that has no body.
func (s Status) SetGRPC(header http.Header) {
	var escaped []byte
	for _, c := range []byte(s.message) {
		if c < ' ' || c > '~' || c == '%' {
			escaped = fmt.Appendf(escaped, "%%%02X", c)
		} else {
			escaped = append(escaped, c)
		}
	}
	header.Set("Grpc-Status", strconv.FormatUint(s.code, 10))
	header.Set("Grpc-Message", string(escaped))
	if s.retryAfter > 0 {
		header.Set("Grpc-Status-Details-Bin", base64.RawStdEncoding.EncodeToString(s.Protobuf()))
	}
}
