package loki

import (
	"bytes"
	"slices"
	"time"

	"github.com/wasmpipe/wasmpipe/plugins/internal/outgoing"
	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

// statusBlocked is how Loki says, by default, that it drops all of a tenant's pushes.
const statusBlocked = 260

// complaint is what an answer finds fault with. Loki stores the rest of such a request, and
// ignores a line that it has already, so sending the others again repeats nothing.
type complaint uint8

const (
	noComplaint complaint = iota
	aboutLine
	aboutLabels
	aboutStreamCount
)

func complaintOf(r sdk.Response) complaint {
	says := func(phrases ...string) bool {
		lower := bytes.ToLower(r.Body)
		return slices.ContainsFunc(phrases, func(phrase string) bool { return bytes.Contains(lower, []byte(phrase)) })
	}
	switch {
	case r.Status == 429 && says("maximum active stream limit"):
		return aboutStreamCount
	case r.Status != 400:
		return noComplaint
	case says("timestamp too old", "timestamp too new", "too far behind", "out of order", "max entry size", "structured metadata too large"):
		return aboutLine
	case says("label value too long", "label name too long", "label names; limit", "error parsing labels", "missing required labels"):
		return aboutLabels
	}
	return noComplaint
}

// judge leaves complaints to settle, by calling their requests delivered.
func (out *output) judge(r sdk.Response) sdk.Verdict {
	switch {
	case r.Status == statusBlocked, r.Status == 400 && bytes.Contains(r.Body, []byte("this feature is disallowed")):
		return sdk.Stalled
	case complaintOf(r) != noComplaint:
		return sdk.Delivered
	}
	return r.Verdict()
}

func (out *output) settle(events sdk.Events, r sdk.Response) {
	isOneStream := out.streams[events[0].Index()] == out.streams[events[len(events)-1].Index()]
	varies := slices.ContainsFunc(out.labels, func(label sdk.Entry[outgoing.Text]) bool { return label.Value.Varies })
	complaint := complaintOf(r)
	switch {
	case complaint == noComplaint:
		events.Delivered()
	case complaint == aboutLine:
		out.settleLines(events, r, isOneStream)
	case !isOneStream:
		out.sender.Resend(events)
	case !varies:
		events.Stall(r.ReasonWithURL())
	case complaint == aboutLabels:
		events.Reject(r.Reason())
	default:
		events.Park(r.Reason())
	}
}

// settleLines rejects the lines that are known to be at fault, and searches the others.
func (out *output) settleLines(events sdk.Events, r sdk.Response, isOneStream bool) {
	if len(events) == 1 {
		events.Reject(r.Reason())
		return
	}
	// How far a line may be behind depends on its stream, and how old it may be does not.
	oldest, isKnown := oldestAcceptable(r.Body)
	isKnown = isKnown && (isOneStream || !bytes.Contains(r.Body, []byte("too far behind")))
	var tooOld, others sdk.Events
	for _, e := range events {
		if isKnown && out.clock.Nanos(e.Get(out.timestamp)) < oldest.UnixNano() {
			tooOld = append(tooOld, e)
		} else {
			others = append(others, e)
		}
	}
	out.sender.Report(tooOld, sdk.Rejected, r.Reason())
	out.sender.Resend(others)
}

func oldestAcceptable(answer []byte) (oldest time.Time, isKnown bool) {
	_, rest, _ := bytes.Cut(answer, []byte("oldest acceptable timestamp is: "))
	if end := bytes.IndexAny(rest, "', \n"); end >= 0 {
		rest = rest[:end]
	}
	err := oldest.UnmarshalText(rest)
	return oldest, err == nil
}
