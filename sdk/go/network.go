package sdk

import (
	"errors"
	"strconv"
	"strings"

	"github.com/wasmpipe/wasmpipe/abi"
)

// maxExcerpt is how much of a response's body goes into a reason.
const maxExcerpt = 1000

// Request is an HTTP request to an origin that an option grants. The host adds
// what the plugin's auth and tls blocks say.
type Request struct {
	// Method is POST if empty.
	Method  string
	URL     string
	Headers []Header
	// Body may be nil.
	Body *Body
	// Gzip has the host compress the body.
	Gzip bool
	// Compression, if set, takes the place of Gzip. The host names it in Content-Encoding, unless Headers
	// has that header with an empty value. A plugin that uses it lists abi.FeatureCompression in Info.Features.
	Compression Compression
}

// Compression is how the host compresses a request's body. It can be the type of an option.
type Compression = abi.Compression

// The compressions. Snappy is the block format, without framing.
const (
	Uncompressed = abi.CompressionNone
	Gzip         = abi.CompressionGzip
	Zstd         = abi.CompressionZstd
	Snappy       = abi.CompressionSnappy
)

// Header is a request's header. Its text is Value, followed by that of Secret if one is set.
type Header struct {
	Name, Value string
	Secret      Secret
}

// Response is a server's answer, with credentials and secrets blanked out. It is the caller's to keep.
type Response struct {
	Status int
	// Body is decompressed.
	Body []byte
	// Truncated says that the body was longer than the host allows, and is cut.
	Truncated bool
	headers   Value
	// url is the request's, as the host shows it in messages.
	url []byte
}

// Header returns a header's value, or "".
func (r Response) Header(name string) string { return r.headers.Get(strings.ToLower(name)).String() }

// Headers returns all the headers as an object, by their names in lower case.
func (r Response) Headers() Value { return r.headers }

// OK reports whether the status is 2xx.
func (r Response) OK() bool { return r.Status/100 == 2 }

// Reason returns the status and the start of the body, on one line.
func (r Response) Reason() string {
	reason := "HTTP " + strconv.Itoa(r.Status)
	if r.Status/100 == 3 {
		reason += " (a redirect, which is followed only within the origin and with the same method)"
	}
	words := strings.Fields(strings.ToValidUTF8(string(r.Body[:min(len(r.Body), maxExcerpt)]), "?"))
	if len(words) == 0 {
		return reason
	}
	return reason + ": " + strings.Join(words, " ")
}

// ReasonWithURL is Reason, followed by the request's URL without its query or what may be a token.
func (r Response) ReasonWithURL() string { return r.Reason() + " (from " + string(r.url) + ")" }

// HTTP sends a request and waits for the answer, for the policy's request_timeout at most.
// Any status is a Response; an error means that there was none.
func HTTP(req Request) (Response, error) {
	if req.Method == "" {
		req.Method = "POST"
	}
	if req.Body == nil {
		req.Body = new(Body)
	}
	r := newRequest()
	r.String(req.Method)
	r.String(req.URL)
	headers := r.Begin(abi.Array)
	for _, h := range req.Headers {
		r.String(h.Name)
		parts := r.Begin(abi.Array)
		r.String(h.Value)
		if h.Secret.IsSet() {
			r.Handle(h.Secret.handle)
		}
		r.End(parts)
	}
	r.End(headers)
	req.Body.appendTo(r)
	r.Bool(req.Gzip)
	if req.Compression != "" {
		r.String(string(req.Compression))
	}
	reply, err := callOwned(abi.ServiceHTTPRequest)
	if err != nil {
		return Response{}, err
	}
	return Response{Status: int(reply.int()), headers: reply.next(), Body: reply.next().Data, Truncated: reply.next().Kind == True, url: reply.next().Data}, nil
}

// WriteTCP writes body in one piece to a host:port that an option grants, over a connection that the host keeps.
func WriteTCP(address string, body *Body) error {
	r := newRequest()
	r.String(address)
	body.appendTo(r)
	_, err := call(abi.ServiceTCPWrite)
	return err
}

// IsTimeout reports whether err says that a peer did not answer in time.
func IsTimeout(err error) bool { return hasCode(err, abi.FailureTimeout) }

func hasCode(err error, code abi.Failure) bool {
	var failure *Error
	return errors.As(err, &failure) && failure.Code == code
}

// ReportHTTP says what the result of HTTP means: Delivered for 2xx; Retry for
// the policy's statuses, network errors and time-outs; Reject for 400, 413 and
// 422; and Stall for anything else. Unlike a Sender, it cannot tell a bad event from a wrong URL.
func (events Events) ReportHTTP(r Response, err error) {
	if err != nil {
		events.Report(err)
		return
	}
	verdict := r.Verdict()
	if verdict == Refused {
		verdict = Rejected
	}
	events.judge(verdict, r.Reason())
}
