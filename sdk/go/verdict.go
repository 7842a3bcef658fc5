package sdk

// Verdict is what a destination's answer means for the events that it is about.
type Verdict uint8

const (
	// Delivered, Retryable, Rejected, Stalled and Parked are the reports of Events, and are passed on as they are.
	Delivered Verdict = iota + 1
	Retryable
	Rejected
	Stalled
	Parked
	// Refused says that the destination will not take what was sent, which may be for one of the events or for a
	// wrong setting. A Sender rejects an event that is refused alone while others succeed, and otherwise parks it.
	Refused
	// Failed says that the destination broke, which an event may have caused. A Sender
	// parks events that keep failing while others succeed, and otherwise stalls them.
	Failed

	// resend is the verdict of Sender.Resend.
	resend Verdict = 0xFF
)

// Verdict returns Delivered for 2xx; Retryable for the policy's statuses; Refused
// for 400, 413 and 422; Failed for 500; and Stalled for anything else.
func (r Response) Verdict() Verdict {
	switch {
	case r.OK():
		return Delivered
	case Retry.Retryable(r.Status):
		return Retryable
	case r.Status == 400 || r.Status == 413 || r.Status == 422:
		return Refused
	case r.Status == 500:
		return Failed
	}
	return Stalled
}

// judge reports a verdict without the evidence of other events.
func (events Events) judge(verdict Verdict, reason string) {
	switch verdict {
	case Delivered:
		events.Delivered()
	case Rejected:
		events.Reject(reason)
	case Parked, Refused:
		events.Park(reason)
	case Stalled, Failed:
		events.Stall(reason)
	default:
		events.Retry(reason)
	}
}
