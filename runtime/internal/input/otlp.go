package input

import (
	"context"
	"errors"
	"fmt"
	"mime"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"time"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/input/otlp"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
)

const (
	otlpGRPCPort = "4317"
	otlpHTTPPort = "4318"
	otlpLogsPath = "/v1/logs"

	protobufType = "application/x-protobuf"
	jsonType     = "application/json"
)

func otlpSchema() abi.Plugin {
	options := httpServerOptions(0,
		abi.Option{Name: "max_expanded_bytes", Type: abi.TypeSize, Default: "256MiB",
			Description: "A request gets 413 if its events, each with a copy of its resource and scope, are larger in all."},
		peerFieldOption(),
	)
	options[0] = abi.Option{Name: "address", Type: abi.ListOf(abi.TypeString), Default: []string{"127.0.0.1"},
		Description: "Where to listen: host:port, or a host alone for ports 4317 and 4318. Each takes gRPC and HTTP. 0.0.0.0 hears other machines."}
	return abi.Plugin{Name: "otlp", Summary: "Receives OpenTelemetry logs over gRPC and HTTP.", Unsupported: httpServerAdvice(), Options: options}
}

type otlpInput struct {
	*httpServer
	limits otlp.Limits
}

func newOTLP(b base) (record.Input, error) {
	addresses, err := otlpAddresses(b.texts("address"))
	if err != nil {
		return nil, err
	}
	server, err := newHTTPServer(&b, addresses...)
	if err != nil {
		return nil, err
	}
	server.speaksHTTP2 = true
	o := &otlpInput{server, otlp.Limits{EventBytes: server.bodies.maxBytes, RequestBytes: b.number("max_expanded_bytes")}}
	if o.limits.RequestBytes < 1 {
		return nil, errors.New("max_expanded_bytes must be above 0")
	}
	return o, nil
}

// otlpAddresses gives each host that has no port the two standard ones.
func otlpAddresses(written []string) (addresses []string, err error) {
	if len(written) == 0 {
		return nil, errors.New(`address needs at least one host or host:port, such as "0.0.0.0"`)
	}
	for _, address := range written {
		host := strings.TrimSuffix(strings.TrimPrefix(address, "["), "]")
		_, notIP := netip.ParseAddr(host)
		isName := !strings.Contains(host, ":") && strings.Trim(host, "0123456789") != ""
		if notIP == nil || isName {
			addresses = append(addresses, net.JoinHostPort(host, otlpGRPCPort), net.JoinHostPort(host, otlpHTTPPort))
		} else {
			addresses = append(addresses, address)
		}
	}
	return addresses, nil
}

func (o *otlpInput) Run(ctx context.Context, sink record.Sink) error { return o.run(ctx, sink, o) }

// otlpType returns a request's media type, by the name that its answer has.
func otlpType(r *http.Request) string {
	mediaType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")) // receive refuses what it does not know
	switch mediaType {
	case grpcType + "+proto":
		return grpcType
	case "application/protobuf":
		return protobufType
	}
	return mediaType
}

func (o *otlpInput) receive(x *exchange) *reply {
	mediaType := otlpType(x.request)
	path, open := otlpLogsPath, o.bodies.httpContent
	if mediaType == grpcType {
		path, open = grpcLogsPath, o.bodies.grpcContent
	}
	switch {
	case x.request.URL.Path != path:
		return o.refuse(x, &reply{http.StatusNotFound, fmt.Sprintf("this input takes only logs, at %s, and nothing at %.100q", path, x.request.URL.Path)})
	case x.request.Method != http.MethodPost:
		x.response.Header().Set("Allow", "POST")
		return &reply{http.StatusMethodNotAllowed, "send logs with POST; " + healthPath + " answers a health check"}
	case mediaType == grpcType && x.request.ProtoMajor < 2:
		return o.refuse(x, &reply{http.StatusUnsupportedMediaType, "gRPC needs HTTP/2, also through a proxy"})
	case mediaType != grpcType && mediaType != protobufType && mediaType != jsonType:
		return o.refuse(x, &reply{http.StatusUnsupportedMediaType, "the Content-Type must be " + protobufType + ", " + jsonType + " or " + grpcType})
	}
	content, refusal := o.readBody(x, open)
	defer o.bodies.release(content)
	if refusal != nil {
		return refusal
	}
	request, err := o.parse(o.bodies.join(content), mediaType, time.Now())
	if err != nil {
		return o.refuse(x, o.refusal(err))
	}
	return o.admit(x, content, func(sink record.Sink) error {
		out := outbox{record.Chunk{Source: o.peerSource(x.request.RemoteAddr, true)}}
		return pushOTLP(request, &out, sink)
	})
}

func (o *otlpInput) parse(content []byte, mediaType string, now time.Time) (_ *otlp.Request, err error) {
	if mediaType == jsonType {
		if content, err = otlp.FromJSON(content); err != nil {
			return nil, err
		}
	}
	return otlp.Parse(content, now, o.limits)
}

// refusal returns the answer to an error of parse.
func (o *otlpInput) refusal(err error) *reply {
	switch {
	case errors.Is(err, otlp.ErrEventTooLarge):
		return &reply{http.StatusRequestEntityTooLarge, fmt.Sprintf("%v for max_body_bytes (%d)", err, o.limits.EventBytes)}
	case errors.Is(err, otlp.ErrRequestTooLarge):
		return &reply{http.StatusRequestEntityTooLarge, fmt.Sprintf("%v for max_expanded_bytes (%d)", err, o.limits.RequestBytes)}
	}
	return &reply{http.StatusBadRequest, err.Error()}
}

func pushOTLP(request *otlp.Request, out *outbox, sink record.Sink) error {
	for text := range request.Events() {
		out.Append(record.JSON, text, 0)
		if !out.isFull() {
			continue
		}
		if err := out.push(sink); err != nil {
			return err
		}
	}
	return out.push(sink)
}

// play takes a test's string: a request in JSON, or else the body of one record.
func (o *otlpInput) play(text string, now time.Time, out *outbox, sink record.Sink) error {
	if !strings.Contains(text, `"resourceLogs"`) {
		out.Append(record.Text, []byte(text), 0)
		return nil
	}
	request, err := o.parse([]byte(text), jsonType, now)
	if err != nil {
		return errors.New(o.refusal(err).text)
	}
	return pushOTLP(request, out, sink)
}

func (o *otlpInput) respond(x *exchange, answer *reply) {
	if answer.status == http.StatusRequestTimeout {
		answer = &reply{http.StatusServiceUnavailable, answer.text} // OTLP's senders drop their logs after a 408
	}
	status := otlp.NewStatus(answer.status, answer.text, retryAfter)
	switch mediaType := otlpType(x.request); {
	case mediaType == grpcType && x.request.ProtoMajor == 2:
		writeGRPC(x.response, answer)
	case mediaType == protobufType && answer.status == http.StatusOK:
		o.write(x, answer.status, protobufType, nil)
	case mediaType == protobufType:
		o.write(x, answer.status, protobufType, status.Protobuf())
	case answer.status == http.StatusOK:
		o.write(x, answer.status, jsonType, []byte("{}"))
	default:
		o.write(x, answer.status, jsonType, status.JSON())
	}
}
