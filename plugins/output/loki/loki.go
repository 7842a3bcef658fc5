// Package loki is the output that pushes events to Grafana Loki.
package loki

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/plugins/internal/logstash"
	"github.com/wasmpipe/wasmpipe/plugins/internal/outgoing"
	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

type options struct {
	URL         string                `option:"url,required" grant:"http" help:"Loki's address. Without a path, /loki/api/v1/push is added."`
	Labels      sdk.Map[sdk.Template] `option:"labels" help:"The labels of an event's stream. One that is empty or lacks a field is left out. An event with none gets job=\"wasmpipe\"."`
	Metadata    sdk.Map[sdk.Template] `option:"structured_metadata" help:"Values to store with each line, for those that vary too much to be labels. One that is empty or lacks a field is left out."`
	Tenant      sdk.Template          `option:"tenant_id" help:"Sent as X-Scope-OrgID. An event that lacks a field of it is rejected."`
	Compression sdk.Compression       `option:"compression" default:"none" choices:"none,gzip" help:"How requests are compressed."`
	MaxStreams  int                   `option:"max_streams" default:"5000" help:"The most streams in one batch of one tenant. The events of further streams are rejected."`
}

const (
	// maxRequestBytes stays within the 4 MB that Loki's parts pass to each other by default.
	maxRequestBytes = 2 << 20
	// entryOverhead is about what an entry takes besides its line and metadata.
	entryOverhead = 32
	defaultLabels = `"job":"wasmpipe"`
)

// Register adds the output to the module.
func Register() {
	sdk.RegisterOutput(sdk.Info{
		Name: "loki", Version: "1.0.0", Threadsafe: true,
		Summary:  "Pushes events to Grafana Loki.",
		Features: []string{abi.ServiceHTTPRequest, abi.FeatureCompression, abi.FeatureQuoted},
		Unsupported: logstash.OutputAdvice(
			logstash.Advice{Key: "username", Value: "Set user and password in an auth block."},
			logstash.Advice{Key: "password", Value: "Set user and password in an auth block."},
			logstash.Advice{Key: "message_field", Value: `Write codec "line" { format = "%{FIELD}" }.`},
			logstash.Advice{Key: "include_fields", Value: `Write labels = { NAME = "%{FIELD}" }.`},
			logstash.Advice{Key: "batch_size", Value: "Set batch_bytes in a buffer block."},
			logstash.Advice{Key: "batch_wait", Value: "Set batch_delay in a buffer block."},
		),
	}, configure)
}

type output struct {
	labels, metadata sdk.Map[outgoing.Text]
	tenant           outgoing.Text
	timestamp        sdk.Column
	maxStreams       int
	request          sdk.Request
	sender           sdk.Sender
	clock            outgoing.Clock

	// streams has each event's labels, as the members of a JSON object.
	streams []string
	text    []byte
}

func configure(s *sdk.Setup, o *options) (sdk.Output, error) {
	url, err := outgoing.Endpoint(o.URL, "/loki/api/v1/push")
	if err != nil {
		return nil, err
	}
	if o.MaxStreams < 1 {
		return nil, errors.New("max_streams must be above 0")
	}
	for _, label := range o.Labels {
		if !isLabelName(label.Key) {
			return nil, errors.New("labels: " + strconv.Quote(label.Key) + " must be ASCII letters, digits and _, and start with neither a digit nor __")
		}
	}
	out := &output{
		labels: outgoing.ReadTexts(s, o.Labels), metadata: outgoing.ReadTexts(s, o.Metadata), tenant: outgoing.ReadText(s, o.Tenant),
		timestamp: s.Read(outgoing.Timestamp()), maxStreams: o.MaxStreams,
		request: sdk.Request{URL: url, Body: new(sdk.Body), Compression: o.Compression},
	}
	out.sender = sdk.Sender{Send: out.send, Judge: out.judge, Accepted: out.settle, MaxBytes: maxRequestBytes, Size: out.size}
	return out.deliver, nil
}

func isLabelName(name string) bool {
	const digits = "0123456789"
	return name != "" && !strings.HasPrefix(name, "__") && !strings.Contains(digits, name[:1]) &&
		strings.Trim(strings.ToLower(name), "abcdefghijklmnopqrstuvwxyz_"+digits) == ""
}

func (out *output) deliver(events sdk.Events) {
	out.streams = slices.Grow(out.streams[:0], len(events))[:len(events)]
	var tenants []sdk.Events
	for _, group := range out.tenant.Split(events) {
		if out.tenant.Varies && len(out.tenant.Of(group[0]).Data) == 0 {
			group.Reject("the event lacks a field of tenant_id")
		} else {
			tenants = append(tenants, out.sortByStream(group))
		}
	}
	out.sender.DeliverGroups(tenants)
}

// sortByStream puts each stream's events together, and notes their labels.
func (out *output) sortByStream(events sdk.Events) sdk.Events {
	streams, labels := outgoing.GroupBy(events, func(dst []byte, e sdk.Outgoing) []byte { return outgoing.AppendMembers(dst, out.labels, e) })
	sorted := make(sdk.Events, 0, len(events))
	for i, stream := range streams {
		if i >= out.maxStreams {
			stream.Reject("the batch has more than max_streams = " + strconv.Itoa(out.maxStreams) + " streams; move labels with many values to structured_metadata")
			continue
		}
		if labels[i] == "" {
			labels[i] = defaultLabels
		}
		for _, e := range stream {
			out.streams[e.Index()] = labels[i]
		}
		sorted = append(sorted, stream...)
	}
	return sorted
}

func (out *output) size(e sdk.Outgoing) int {
	size := entryOverhead + e.Size(sdk.ByCodec|sdk.Quoted)
	for i := range out.metadata {
		size += len(out.metadata[i].Key) + len(out.metadata[i].Value.Of(e).Data)
	}
	return size
}

func (out *output) send(events sdk.Events) (sdk.Response, error) {
	body := out.request.Body
	body.Reset()
	text := append(out.text[:0], `{"streams":[`...)
	for i, e := range events {
		text = out.appendSeparator(text, events, i)
		text = strconv.AppendInt(append(text, `["`...), out.clock.Nanos(e.Get(out.timestamp)), 10)
		body.Bytes(append(text, `",`...))
		body.Events(events[i:i+1], sdk.ByCodec|sdk.Quoted|sdk.NoNewline)
		text = append(out.appendMetadata(text[:0], e), ']')
	}
	body.Bytes(append(text, `]}]}`...))
	out.text = text

	out.request.Headers = append(out.request.Headers[:0], sdk.Header{Name: "Content-Type", Value: "application/json"})
	if tenant := out.tenant.Of(events[0]); len(tenant.Data) > 0 {
		out.request.Headers = append(out.request.Headers, sdk.Header{Name: "X-Scope-OrgID", Value: tenant.String()})
	}
	return sdk.HTTP(out.request)
}

// appendSeparator appends what precedes the entry of events[i]: a comma, or the start of its stream.
func (out *output) appendSeparator(dst []byte, events sdk.Events, i int) []byte {
	labels := out.streams[events[i].Index()]
	if i > 0 && labels == out.streams[events[i-1].Index()] {
		return append(dst, ',')
	}
	if i > 0 {
		dst = append(dst, `]},`...)
	}
	dst = append(dst, `{"stream":{`...)
	dst = append(dst, labels...)
	return append(dst, `},"values":[`...)
}

func (out *output) appendMetadata(dst []byte, e sdk.Outgoing) []byte {
	const opening = ",{"
	grown := outgoing.AppendMembers(append(dst, opening...), out.metadata, e)
	if len(grown) == len(dst)+len(opening) {
		return dst
	}
	return append(grown, '}')
}
