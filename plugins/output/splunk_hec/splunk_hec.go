// Package splunkhec is the output that sends events to Splunk's HTTP Event Collector.
package splunkhec

import (
	"slices"
	"strconv"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/plugins/internal/logstash"
	"github.com/wasmpipe/wasmpipe/plugins/internal/outgoing"
	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

type options struct {
	URL         string          `option:"url,required" grant:"http" help:"The collector's address. Without a path, /services/collector/event is added."`
	Token       sdk.Secret      `option:"token,required" help:"The collector's token. Indexer acknowledgment must be off for it."`
	Index       sdk.Template    `option:"index" help:"The index. This and the next three are left to the token's defaults if they are empty or lack a field."`
	Source      sdk.Template    `option:"source" help:"The event's source."`
	SourceType  sdk.Template    `option:"sourcetype" help:"The event's source type."`
	Host        sdk.Template    `option:"host" help:"The event's host."`
	Compression sdk.Compression `option:"compression" default:"none" choices:"none,gzip" help:"How requests are compressed."`
}

const (
	// maxRequestBytes is within the lowest limit that collectors have by default, of 1 MB.
	maxRequestBytes = 900_000
	// envelopeOverhead is about what an envelope takes besides its event and its texts.
	envelopeOverhead = 96
)

// The collector's own codes, which come with the status 400.
const (
	codeInvalidFormat  = 6
	codeIncorrectIndex = 7
	codeChannelMissing = 10
	codeInvalidChannel = 11
	codeEventRequired  = 12
	codeEventBlank     = 13
	codeAckDisabled    = 14
	codeIndexedFields  = 15
	codeQueryAuth      = 16
	codeInvalidToken   = 21
	codeTokenDisabled  = 22
)

// Register adds the output to the module.
func Register() {
	sdk.RegisterOutput(sdk.Info{
		Name: "splunk_hec", Version: "1.0.0", Threadsafe: true,
		Summary:     "Sends events to Splunk's HTTP Event Collector.",
		Features:    []string{abi.ServiceHTTPRequest, abi.FeatureCompression, abi.FeatureQuoted},
		Unsupported: logstash.OutputAdvice(),
	}, configure)
}

type output struct {
	index outgoing.Text
	// texts are the members of an envelope that options give.
	texts     sdk.Map[outgoing.Text]
	timestamp sdk.Column
	clock     outgoing.Clock
	request   sdk.Request
	sender    sdk.Sender
	text      []byte
}

func configure(s *sdk.Setup, o *options) (sdk.Output, error) {
	url, err := outgoing.Endpoint(o.URL, "/services/collector/event")
	if err != nil {
		return nil, err
	}
	out := &output{
		timestamp: s.Read(outgoing.Timestamp()),
		texts: outgoing.ReadTexts(s, sdk.Map[sdk.Template]{
			{Key: "index", Value: o.Index}, {Key: "source", Value: o.Source}, {Key: "sourcetype", Value: o.SourceType}, {Key: "host", Value: o.Host},
		}),
		request: sdk.Request{URL: url, Body: new(sdk.Body), Compression: o.Compression, Headers: []sdk.Header{
			{Name: "Authorization", Value: "Splunk ", Secret: o.Token},
			{Name: "Content-Type", Value: "application/json"},
		}},
	}
	out.index = out.texts[0].Value
	out.sender = sdk.Sender{Send: out.send, Judge: out.judge, Accepted: out.settle, MaxBytes: maxRequestBytes, Size: out.size}
	// A request for one index is refused as a whole, so that nothing is stored twice.
	return func(events sdk.Events) { out.sender.DeliverGroups(out.index.Split(events)) }, nil
}

func (out *output) size(e sdk.Outgoing) int {
	size := envelopeOverhead + e.Size(sdk.AsValue)
	for i := range out.texts {
		size += len(out.texts[i].Value.Of(e).Data)
	}
	return size
}

func (out *output) send(events sdk.Events) (sdk.Response, error) {
	body := out.request.Body
	body.Reset()
	text := out.text[:0]
	for i, e := range events {
		text = appendSeconds(append(text, `{"time":`...), out.clock.Nanos(e.Get(out.timestamp)))
		text = append(text, ',')
		start := len(text)
		text = outgoing.AppendMembers(text, out.texts, e)
		if len(text) > start {
			text = append(text, ',')
		}
		body.Bytes(append(text, `"event":`...))
		body.Events(events[i:i+1], sdk.AsValue)
		text = append(text[:0], "}\n"...)
	}
	body.Bytes(text)
	out.text = text
	return sdk.HTTP(out.request)
}

// appendSeconds writes three decimals, or six or nine if the time has them.
func appendSeconds(dst []byte, nanos int64) []byte {
	const second = 1_000_000_000
	dst = strconv.AppendInt(dst, nanos/second, 10)
	point := len(dst)
	dst = strconv.AppendInt(dst, second+nanos%second, 10) // the leading 1 keeps the zeros, and becomes the point
	dst[point] = '.'
	for len(dst) > point+len(".000") && string(dst[len(dst)-3:]) == "000" {
		dst = dst[:len(dst)-3]
	}
	return dst
}

// refusal is the body of an answer with the status 400.
type refusal struct {
	code int64
	// event is the place of the first bad event, or -1 if the answer names none.
	event int
}

func refusalOf(r sdk.Response) refusal {
	found := refusal{event: -1}
	if r.Status != 400 {
		return found
	}
	answer, _ := sdk.ParseDocument("json", r.Body) // any other body has no code
	found.code, _ = answer.Get("code").Int()
	place, hasPlace := answer.Get("invalid-event-number").Int()
	if hasPlace && slices.Contains([]int64{codeInvalidFormat, codeEventRequired, codeEventBlank, codeIndexedFields}, found.code) {
		found.event = int(place)
	}
	return found
}

// judge leaves a refusal that names an event to settle, by calling its request delivered.
func (out *output) judge(r sdk.Response) sdk.Verdict {
	refusal := refusalOf(r)
	switch refusal.code {
	case codeIncorrectIndex:
		if out.index.Varies {
			return sdk.Parked
		}
		return sdk.Stalled
	case codeChannelMissing, codeInvalidChannel, codeAckDisabled, codeQueryAuth, codeInvalidToken, codeTokenDisabled:
		return sdk.Stalled
	}
	if refusal.event >= 0 {
		return sdk.Delivered
	}
	return r.Verdict()
}

// settle relies on the collector taking the events before a bad one, and looking at none after it.
func (out *output) settle(events sdk.Events, r sdk.Response) {
	bad := refusalOf(r).event
	switch {
	case r.OK():
		events.Delivered()
	case bad >= len(events):
		out.sender.Report(events, sdk.Refused, r.ReasonWithURL())
	default:
		out.sender.Report(events[:bad], sdk.Delivered, "")
		events[bad : bad+1].Reject(r.Reason())
		out.sender.Resend(events[bad+1:])
	}
}
