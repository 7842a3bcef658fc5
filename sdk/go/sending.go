package sdk

import (
	"slices"

	"github.com/wasmpipe/wasmpipe/abi"
)

const (
	// failuresToPause ends an attempt at a server that fails whatever it is sent.
	failuresToPause = 3
	// searchEvery is how many calls in a row end as Failed for each that searches for a
	// guilty event. Most such failures are outages, in which more requests do harm.
	searchEvery = 3
	// largestUnsampled is the largest part that is searched in full while nothing succeeds.
	largestUnsampled = 2
	// undecided marks, in the guest only, events that are queued again or held.
	undecided abi.Op = 0xFF
)

// part is events that may share a request.
type part struct {
	events Events
	// verdict and reason are those of the last request that held the events, if it was Refused or Failed.
	verdict Verdict
	reason  string
}

func (p part) slice(from, to int) part { return part{p.events[from:to], p.verdict, p.reason} }

// sending is a Sender's work on one call's events.
//
// It halves a refused request to find the guilty events, but blames an event only once another has
// been delivered. Until then it holds those that fail alone, and sends only one event of each
// remaining part. So N events cost about 2 log N requests at a destination that refuses everything.
type sending struct {
	sender  *Sender
	request func(Events) (Response, error)
	// stack is what is still to be sent, with the next part last.
	stack []part
	// held waits for the first delivery, which puts it back on the stack.
	held []part
	// failing has failed since a delivery. It is parked if the retries do not deliver it.
	failing []part

	hasDelivered, isGrouped bool
}

// run delivers groups with request, which reports on its events, and calls wait between attempts.
func (s *Sender) run(groups []Events, request func(Events) (Response, error), wait func() bool) {
	job := sending{sender: s, request: request, isGrouped: len(groups) > 1}
	for _, group := range slices.Backward(groups) {
		if len(group) > 0 {
			job.stack = append(job.stack, part{events: group})
		}
	}
	job.attempt()
	for len(job.stack) > 0 && wait() {
		job.attempt()
	}
	job.finish()
}

// attempt sends the parts in order, and leaves on the stack what is to be retried.
func (s *sending) attempt() {
	var retries []part
	for failures := 0; len(s.stack) > 0; {
		p := s.next()
		p.events.mark(0)
		response, err := s.request(p.events)
		isSearching := s.applyReports(p)
		if pending := p.events.pending(); len(pending) > 0 {
			retries = append(retries, part{events: pending})
		}
		if isSearching || slices.ContainsFunc(p.events, Outgoing.isSettled) {
			failures = 0
			continue
		}
		// One bad answer may be about its events alone, and should not cost the others their turn.
		failures++
		if err == nil && failures < failuresToPause && response.Status != 429 && response.Header("Retry-After") == "" {
			continue
		}
		if hasCode(err, abi.FailureUnreachable) {
			// Any part would have failed, so they keep their order.
			for _, unsent := range s.stack {
				unsent.events.Report(err)
			}
			s.push(retries)
			return
		}
		break
	}
	// The unsent go first, lest they starve. Left unreported, they do so in the host's next call too.
	slices.Reverse(retries)
	s.stack = append(retries, s.stack...)
}

// push puts parts on the stack, to be sent next and in the order given.
func (s *sending) push(parts []part) {
	for _, p := range slices.Backward(parts) {
		s.stack = append(s.stack, p)
	}
}

// next takes the events of the next request off the stack.
func (s *sending) next() part {
	p := s.stack[len(s.stack)-1]
	s.stack = s.stack[:len(s.stack)-1]
	if n := s.sender.fit(p.events); n < len(p.events) {
		s.stack = append(s.stack, p.slice(n, len(p.events)))
		p = p.slice(0, n)
	}
	if n := len(p.events); len(s.held) > 0 && p.verdict != 0 && n > largestUnsampled {
		s.held = append(s.held, p.slice(0, n-1))
		return p.slice(n-1, n)
	}
	return p
}

// applyReports acts on the verdicts of the request for sent. It reports whether
// they were a step in the search for guilty events, which is no reason to pause.
func (s *sending) applyReports(sent part) (isSearching bool) {
	reports := s.sender.reports
	s.sender.reports = reports[:0]
	isDelivery := func(p part) bool { return p.verdict == Delivered }
	if !s.hasDelivered && (slices.ContainsFunc(reports, isDelivery) || slices.ContainsFunc(sent.events, Outgoing.isDelivered)) {
		s.hasDelivered = true
		s.push(s.held)
		s.held = nil
	}
	searchesFailures := s.sender.failedCalls%searchEvery == searchEvery-1
	for _, p := range reports {
		n := len(p.events)
		isSuspect := p.verdict == Refused || p.verdict == Failed && searchesFailures
		switch {
		case p.verdict == resend:
			p.events.mark(undecided)
			halves := []part{{events: p.events[:n/2]}, {events: p.events[n/2:]}}
			s.push(slices.DeleteFunc(halves, func(half part) bool { return len(half.events) == 0 }))
		case isSuspect && n > 1:
			p.events.mark(undecided)
			s.push([]part{p.slice(0, n/2), p.slice(n/2, n)})
		case p.verdict == Refused || p.verdict == Failed || p.verdict == Stalled && s.isGrouped:
			s.blame(p)
		default:
			p.events.judge(p.verdict, p.reason)
		}
		isSearching = isSearching || p.verdict == Refused || p.verdict == resend || isSuspect && (n > 1 || sent.verdict != 0)
	}
	return isSearching
}

// blame deals with events that failed and will not be split further.
func (s *sending) blame(p part) {
	switch {
	case !s.hasDelivered:
		p.events.mark(undecided)
		s.held = append(s.held, p)
	case p.verdict == Refused:
		p.events.Reject(p.reason)
	default:
		p.events.Retry(p.reason)
		s.failing = append(s.failing, p)
	}
}

// finish reports on the events that were waiting for evidence.
func (s *sending) finish() {
	for _, p := range s.held {
		p.events.judge(p.verdict, p.reason)
	}
	for _, p := range s.failing {
		p.events.pending().Park(p.reason)
	}
	if s.hasDelivered {
		s.sender.failedCalls = 0
	} else if slices.ContainsFunc(s.held, func(p part) bool { return p.verdict == Failed }) {
		s.sender.failedCalls++
	}
	// For the sake of any loop around the Sender, what was never sent again counts as unreported.
	for _, p := range s.stack {
		for _, o := range p.events {
			if delivery.reported[o.index] == undecided {
				delivery.reported[o.index] = 0
			}
		}
	}
}

func (o Outgoing) isDelivered() bool { return delivery.reported[o.index] == abi.OpDelivered }

func (o Outgoing) isSettled() bool {
	op := delivery.reported[o.index]
	return op == abi.OpDelivered || op == abi.OpRejected || op == abi.OpParked
}
