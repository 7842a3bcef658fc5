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
	oldest, hasOldest := timeAfter(r.Body, "oldest acceptable timestamp is: ")
	hasOldest = hasOldest && (isOneStream || !bytes.Contains(r.Body, []byte("too far behind")))
	// Loki names the second of a line that is too new, and not its limit.
	tooNew, hasTooNew := timeAfter(r.Body, "timestamp too new: ")
	var guilty, others sdk.Events
	for _, e := range events {
		at := time.Unix(0, out.clock.Nanos(e.Get(out.timestamp)))
		if hasOldest && at.Before(oldest) || hasTooNew && !at.Before(tooNew) {
			guilty = append(guilty, e)
		} else {
			others = append(others, e)
		}
	}
	out.sender.Report(guilty, sdk.Rejected, r.Reason())
	out.sender.Resend(others)
}

// timeAfter returns the time that follows a phrase in an answer.
func timeAfter(answer []byte, phrase string) (t time.Time, isKnown bool) {
	_, rest, _ := bytes.Cut(answer, []byte(phrase))
	if end := bytes.IndexAny(rest, "', \n"); end >= 0 {
		rest = rest[:end]
	}
	err := t.UnmarshalText(rest)
	return t, err == nil
}
