// Package otlp is the output that exports events as OpenTelemetry logs, over HTTP with protobuf.
package otlp

import (
	"slices"
	"strings"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/plugins/internal/logstash"
	"github.com/wasmpipe/wasmpipe/plugins/internal/outgoing"
	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

type options struct {
	URL         string                `option:"url,required" grant:"http" help:"The receiver's address for OTLP over HTTP, usually on port 4318. Without a path, /v1/logs is added."`
	Resource    sdk.Map[sdk.Template] `option:"resource" help:"Attributes of the resource, which replace the event's own of the same names. One that lacks a field is left out."`
	Compression sdk.Compression       `option:"compression" default:"none" choices:"none,gzip,zstd" help:"How requests are compressed. Every receiver takes gzip, and only some take zstd."`
}

const (
	// maxRequestBytes stays within the 4 MiB that a collector may pass on by gRPC.
	maxRequestBytes = 3 << 20
	contentType     = "application/x-protobuf"
)

// The fields of the answers.
const (
	responsePartialSuccess = 1
	partialRejected        = 1
	partialMessage         = 2
	statusMessage          = 2
)

// Register adds the output to the module.
func Register() {
	sdk.RegisterOutput(sdk.Info{
		Name: "otlp", Version: "1.0.0", Threadsafe: true,
		Summary:     "Exports events as OpenTelemetry logs.",
		Features:    []string{abi.ServiceHTTPRequest, abi.FeatureCompression, abi.ServiceLossReport},
		Unsupported: logstash.OutputAdvice(logstash.Advice{Key: "endpoint", Value: "Set url."}, logstash.Advice{Key: "headers", Value: "Set header in an auth block."}),
	}, configure)
}

type output struct {
	resource           sdk.Map[outgoing.Text]
	event              sdk.Column
	ownResource, scope sdk.Column
	request            sdk.Request
	sender             sdk.Sender
	clock              outgoing.Clock

	resourceSchemaURL, resourceDropped sdk.Column

	// The rest is reused from call to call.
	records, body message
	encoded       []encoded
}

// encoded is an event's place in records, and what stands above it.
type encoded struct {
	start, end int
	origin     *origin
}

// origin is an encoded resource and scope.
type origin struct{ resource, scope message }

func configure(s *sdk.Setup, o *options) (sdk.Output, error) {
	url, err := outgoing.Endpoint(o.URL, "/v1/logs")
	if err != nil {
		return nil, err
	}
	otel := sdk.Root().Key([]byte("otel"))
	out := &output{
		resource: outgoing.ReadTexts(s, o.Resource), event: s.Read(sdk.Root()),
		ownResource: s.Read(otel.Key([]byte("resource"))), scope: s.Read(otel.Key([]byte("scope"))),
		request: sdk.Request{URL: url, Body: new(sdk.Body), Compression: o.Compression, Headers: []sdk.Header{{Name: "Content-Type", Value: contentType}}},
	}
	out.resourceSchemaURL = s.Read(otel.Key([]byte("resource_schema_url")))
	out.resourceDropped = s.Read(otel.Key([]byte("resource_dropped_attributes_count")))
	out.sender = sdk.Sender{Send: out.send, Accepted: settle, MaxBytes: maxRequestBytes, Size: out.size}
	return out.deliver, nil
}

func (out *output) deliver(events sdk.Events) {
	groups, _ := outgoing.GroupBy(events, func(key []byte, e sdk.Outgoing) []byte {
		m := message(key)
		out.appendResource(&m, e)
		appendScope(&m, e.Get(out.scope))
		return m
	})
	out.records = out.records[:0]
	out.encoded = slices.Grow(out.encoded[:0], len(events))[:len(events)]
	now := sdk.Now().UnixNano()
	for _, group := range groups {
		from := new(origin)
		out.appendResource(&from.resource, group[0])
		appendScope(&from.scope, group[0].Get(out.scope))
		for _, e := range group {
			start := len(out.records)
			out.appendRecord(&out.records, e.Get(out.event), now)
			out.encoded[e.Index()] = encoded{start, len(out.records), from}
		}
	}
	out.sender.Deliver(slices.Concat(groups...))
}

// size counts an origin for each event, since each may have its own.
func (out *output) size(e sdk.Outgoing) int {
	record := &out.encoded[e.Index()]
	return record.end - record.start + len(record.origin.resource) + len(record.origin.scope)
}

func (out *output) send(events sdk.Events) (sdk.Response, error) {
	m := out.body[:0]
	for rest := events; len(rest) > 0; {
		from := out.encoded[rest[0].Index()].origin
		resourceLogs := m.begin(requestResourceLogs)
		m = append(m, from.resource...)
		scopeLogs := m.begin(logsScopeLogs)
		m = append(m, from.scope...)
		for ; len(rest) > 0 && out.encoded[rest[0].Index()].origin == from; rest = rest[1:] {
			record := &out.encoded[rest[0].Index()]
			m = append(m, out.records[record.start:record.end]...)
		}
		m.end(scopeLogs)
		m.end(resourceLogs)
	}
	out.body = m
	out.request.Body.Reset()
	out.request.Body.Bytes(m)
	response, err := sdk.HTTP(out.request)
	if !response.OK() && strings.HasPrefix(response.Header("Content-Type"), contentType) {
		response.Body = message(response.Body).get(statusMessage).data // for the reason
	}
	return response, err
}

// settle never retries a partial success, which names no records.
func settle(events sdk.Events, r sdk.Response) {
	events.Delivered()
	partial := message(r.Body).get(responsePartialSuccess).data
	reason := strings.ToValidUTF8(string(partial.get(partialMessage).data), "?")
	if rejected := min(partial.get(partialRejected).n, uint64(len(events))); rejected > 0 {
		sdk.ReportLoss(int(rejected), reason)
	} else if reason != "" {
		sdk.Log(sdk.LevelWarn, "the receiver warns: "+reason)
	}
}
