// Package http is the output that sends events in HTTP requests.
package http

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/plugins/internal/logstash"
	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

type options struct {
	URL         sdk.Template          `option:"url,required" grant:"http" help:"Where to send events. Its path and query may hold sprintf; an event that lacks a field of it is rejected."`
	Method      string                `option:"http_method" default:"post" help:"post, put, patch, delete, get or head."`
	Headers     sdk.Map[sdk.Template] `option:"headers" help:"Headers to send, whose values may hold sprintf. Put credentials in an auth block instead."`
	Format      string                `option:"format" default:"json_batch" choices:"json_batch,json_lines,json,message" help:"A request holds a JSON array of events, a line for each event as the codec writes it, one event as JSON, or one as the codec writes it."`
	Body        sdk.Value             `option:"body" help:"A JSON shape to send in place of each event. Its strings may hold sprintf. One that is just %{field} takes the field's value with its type, or null."`
	ContentType string                `option:"content_type" help:"By default application/json, application/x-ndjson for json_lines, and text/plain for message."`
	Compression sdk.Compression       `option:"compression" choices:"none,gzip,zstd" help:"How requests are compressed; by default they are not."`
	Gzip        bool                  `option:"http_compression" default:"false" help:"If true, the same as compression = \"gzip\"."`
}

// Register adds the output to the module.
func Register() {
	sdk.RegisterOutput(sdk.Info{
		Name: "http", Version: "1.0.0", Threadsafe: true,
		Summary:     "Sends events in HTTP requests.",
		Features:    []string{abi.ServiceHTTPRequest, abi.FeatureCompression},
		Unsupported: unsupported(),
	}, configure)
}

// variable is a text of the request that depends on the event.
type variable struct {
	column sdk.Column
	text   *string
}

type output struct {
	format  string
	request sdk.Request
	// variables point into request. If the URL is one, it is the first.
	variables []variable
	lacksURL  string
	sender    sdk.Sender
	// shape is nil without the option body.
	shape  *shape
	filled []byte
}

func configure(s *sdk.Setup, o *options) (sdk.Output, error) {
	if !slices.Contains([]string{"post", "put", "patch", "delete", "get", "head"}, strings.ToLower(o.Method)) {
		return nil, errors.New("http_method must be post, put, patch, delete, get or head")
	}
	headers, err := headersOf(o)
	if err != nil {
		return nil, err
	}
	compression, err := logstash.Compression(o.Compression, o.Gzip)
	if err != nil {
		return nil, err
	}
	out := &output{format: o.Format, request: sdk.Request{
		Method: strings.ToUpper(o.Method), URL: o.URL.String(), Headers: headers, Body: new(sdk.Body), Compression: compression,
	}}
	if !o.URL.IsConstant() {
		out.variables = append(out.variables, variable{s.Read(o.URL.For(sdk.ForURL)), &out.request.URL})
		out.lacksURL = "the event lacks a field of the url: " + placeholders(o.URL.String())
	}
	for i, h := range o.Headers {
		if !h.Value.IsConstant() {
			out.variables = append(out.variables, variable{s.Read(h.Value), &headers[i].Value})
		}
	}
	if o.Body.Exists() && o.Format == "message" {
		return nil, errors.New(`body is JSON, so it does not go with format = "message"`)
	}
	if o.Body.Exists() {
		if out.shape, err = newShape(s, o.Body); err != nil {
			return nil, err
		}
	}
	out.sender.Send = out.send
	if len(out.variables) > 0 {
		out.sender.Judge = judgeVariableRequest
	}
	if o.Format == "json" || o.Format == "message" {
		out.sender.MaxEvents = 1
	}
	return out.deliver, nil
}

// judgeVariableRequest is for a URL or headers that depend on the event. An answer
// that refuses those says nothing about other events, which should not wait.
func judgeVariableRequest(response sdk.Response) sdk.Verdict {
	verdict := response.Verdict()
	if verdict == sdk.Stalled && slices.Contains([]int{403, 404, 405, 410, 414, 431}, response.Status) {
		return sdk.Parked
	}
	return verdict
}

// headersOf returns the option's headers in their order, and then Content-Type if they lack it.
func headersOf(o *options) (headers []sdk.Header, _ error) {
	hasType := false
	for _, h := range o.Headers {
		switch {
		case !abi.IsHeaderName(h.Key):
			return nil, errors.New("headers: " + strconv.Quote(h.Key) + " is not the name of a header")
		case abi.IsTransportHeader(h.Key):
			return nil, errors.New("headers: " + h.Key + " belongs to the connection, and cannot be set")
		}
		hasType = hasType || strings.EqualFold(h.Key, "Content-Type")
		headers = append(headers, sdk.Header{Name: h.Key, Value: h.Value.String()})
	}
	contentType := o.ContentType
	switch {
	case hasType && contentType != "":
		return nil, errors.New("content_type is also given in headers; remove one")
	case hasType:
		return headers, nil
	case contentType != "":
	case o.Format == "message":
		contentType = "text/plain"
	case o.Format == "json_lines":
		contentType = "application/x-ndjson"
	default:
		contentType = "application/json"
	}
	return append(headers, sdk.Header{Name: "Content-Type", Value: contentType}), nil
}

// placeholders lists those of a URL, whose other text may hold a token.
func placeholders(url string) string {
	var found []string
	for _, after := range strings.Split(url, "%{")[1:] {
		if name, _, ok := strings.Cut(after, "}"); ok && !strings.HasPrefix(name, "+") {
			found = append(found, "%{"+name+"}")
		}
	}
	return strings.Join(found, ", ")
}

func (out *output) deliver(events sdk.Events) {
	groups := []sdk.Events{events}
	for _, v := range out.variables {
		var finer []sdk.Events
		for _, group := range groups {
			for _, same := range group.GroupBy(v.column) {
				if v.text == &out.request.URL && same[0].Get(v.column).Kind == sdk.Missing {
					same.Reject(out.lacksURL)
				} else {
					finer = append(finer, same)
				}
			}
		}
		groups = finer
	}
	out.sender.DeliverGroups(groups)
}

func (out *output) send(events sdk.Events) (sdk.Response, error) {
	for _, v := range out.variables {
		*v.text = events[0].Get(v.column).String()
	}
	body := out.request.Body
	body.Reset()
	switch {
	case out.shape != nil:
		out.filled = out.shape.appendAll(out.filled[:0], events, out.format)
		body.Bytes(out.filled)
	case out.format == "json_batch":
		body.Array(events)
	case out.format == "message":
		body.Events(events, sdk.ByCodec|sdk.NoNewline)
	case out.format == "json_lines":
		body.Events(events, sdk.ByCodec)
	default:
		body.Events(events, sdk.AsJSON|sdk.NoNewline)
	}
	return sdk.HTTP(out.request)
}
