package sdk

// successesToGrow keeps a server that is slow for good from timing out at every other request.
const successesToGrow = 8

// Sender delivers events over HTTP under the retry policy, and finds out whether
// the events or the destination are to blame for a failure; see Refused and Failed.
// After a time-out it sends fewer events at once, and more again as requests succeed.
// Make one while configuring, and keep it.
type Sender struct {
	// Send makes a request of the events and returns the result of HTTP.
	Send func(Events) (Response, error)
	// Judge, if set, takes the place of Response.Verdict, for a protocol whose statuses mean something else.
	Judge func(Response) Verdict
	// Accepted, if set, reports on the events of a request whose verdict is Delivered, which are otherwise all delivered.
	Accepted func(Events, Response)
	// MaxEvents and MaxBytes bound a request, if above 0. A larger event goes alone.
	MaxEvents, MaxBytes int
	// Size gives an event's part of MaxBytes. By default that is its size as JSON.
	Size func(Outgoing) int
	// KeepsGroupsWhole leaves out the smaller requests after a time-out, for a retry that must overwrite the first attempt.
	KeepsGroupsWhole bool

	window    int // events in a request since a time-out; 0 before any
	successes int // of full windows, since it last changed
	// failedCalls counts the calls that ended as Failed since anything was delivered.
	failedCalls int
	// reports holds what Report was told of the current request.
	reports []part
}

// Deliver sends the events and reports on each. It is an Output.
func (s *Sender) Deliver(events Events) { s.DeliverGroups([]Events{events}) }

// DeliverGroups is Deliver for events of which only those of one group may share a request.
// A group that is Stalled while another succeeds counts as Failed.
func (s *Sender) DeliverGroups(groups []Events) { s.run(groups, s.request, Retry.Wait) }

// Report is for Accepted, to give a verdict on some of a request's events. Refused
// and Failed are about those events as a whole, so give a single event's by itself.
func (s *Sender) Report(events Events, verdict Verdict, reason string) {
	if len(events) > 0 {
		s.reports = append(s.reports, part{events, verdict, reason})
	}
}

// Resend is for Accepted, to have some of a request's events sent again at once, in two halves and without using up a retry.
// So that this ends, give it a single event only if the request had others.
func (s *Sender) Resend(events Events) { s.Report(events, resend, "") }

// request sends the events and reports on them.
func (s *Sender) request(events Events) (Response, error) {
	response, err := s.Send(events)
	if err != nil {
		if IsTimeout(err) && !s.KeepsGroupsWhole {
			s.window = max(len(events)/2, 1)
			s.successes = 0
		}
		events.Report(err)
		return response, err
	}
	judge := s.Judge
	if judge == nil {
		judge = Response.Verdict
	}
	if verdict := judge(response); verdict != Delivered {
		s.Report(events, verdict, response.ReasonWithURL())
		return response, nil
	}
	s.noteSuccess(len(events))
	if s.Accepted != nil {
		s.Accepted(events, response)
	} else {
		events.Delivered()
	}
	return response, nil
}

func (s *Sender) noteSuccess(events int) {
	if events != s.window {
		return
	}
	s.successes++
	if s.successes == successesToGrow {
		s.window += (s.window + 1) / 2
		s.successes = 0
	}
}

// fit returns how many of the events go into the next request.
func (s *Sender) fit(events Events) int {
	n := len(events)
	for _, limit := range [...]int{s.MaxEvents, s.window} {
		if limit > 0 {
			n = min(n, limit)
		}
	}
	if s.MaxBytes <= 0 {
		return n
	}
	total := 0
	for i, o := range events[:n] {
		if s.Size != nil {
			total += s.Size(o)
		} else {
			total += o.Size(AsJSON)
		}
		if total > s.MaxBytes {
			return max(i, 1)
		}
	}
	return n
}
