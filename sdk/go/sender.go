package sdk

import (
	"slices"

	"github.com/wasmpipe/wasmpipe/abi"
)

const (
	// successesToGrow keeps a server that is slow for good from timing out at every other request.
	successesToGrow = 8
	// failuresToPause ends an attempt at a server that fails whatever it is sent.
	failuresToPause = 3
)

// Sender delivers events over HTTP under the retry policy. It halves a request
// that gets 400, 413 or 422 until only the guilty events are rejected. After a
// time-out it sends fewer events at once, and more again as requests succeed.
// Make one while configuring, and keep it.
type Sender struct {
	// Send makes a request of the events and returns the result of HTTP.
	Send func(Events) (Response, error)
	// Accepted, if set, reports on the events of a request that got 2xx, which are otherwise all delivered.
	Accepted func(Events, Response)
	// MaxEvents and MaxBytes bound a request, if above 0. A larger event goes alone.
	MaxEvents, MaxBytes int
	// Size gives an event's part of MaxBytes. By default that is its size as JSON.
	Size func(Outgoing) int

	window    int // events in a request since a time-out; 0 before any
	successes int // of full windows, since it last changed
}

// Deliver sends the events and reports on each. It is an Output.
func (s *Sender) Deliver(events Events) { s.DeliverGroups([]Events{events}) }

// DeliverGroups is Deliver for events of which only those of one group may share a request.
func (s *Sender) DeliverGroups(groups []Events) {
	// The parts outlive an attempt, so that a request that was refused is not put together again.
	parts := groups
	Retry.Do(slices.Concat(groups...), func(Events) { parts = s.attempt(parts) })
}

// attempt sends the parts in order, and returns what is left to retry.
func (s *Sender) attempt(parts []Events) (left []Events) {
	stack := slices.Clone(parts)
	slices.Reverse(stack)
	for failures := 0; len(stack) > 0; {
		part := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		if len(part) == 0 {
			continue
		}
		if n := s.fit(part); n < len(part) {
			part, stack = part[:n], append(stack, part[n:])
		}

		response, err := s.Send(part)
		if err == nil && len(part) > 1 && response.refusesEvents() {
			stack = append(stack, part[len(part)/2:], part[:len(part)/2])
			continue
		}
		s.report(part, response, err)
		if pending := part.pending(); len(pending) > 0 {
			left = append(left, pending)
		}
		if !slices.ContainsFunc(part, Outgoing.isSettled) {
			failures++
		} else {
			failures = 0
			continue
		}
		// One bad answer may be about its events alone, and should not cost the others their turn.
		if err == nil && failures < failuresToPause && response.Status != 429 && response.Header("Retry-After") == "" {
			continue
		}
		slices.Reverse(stack)
		if hasCode(err, abi.FailureUnreachable) {
			// Any part would have failed, so they keep their order.
			slices.Concat(stack...).Report(err)
			return append(left, stack...)
		}
		// The unsent go first, lest they starve. Left unreported, they do so in the host's next call too.
		return append(stack, left...)
	}
	return left
}

func (o Outgoing) isSettled() bool {
	op := delivery.reported[o.index]
	return op == abi.OpDelivered || op == abi.OpRejected
}

func (s *Sender) report(part Events, response Response, err error) {
	switch {
	case IsTimeout(err):
		s.window, s.successes = max(len(part)/2, 1), 0
	case response.OK() && len(part) == s.window:
		if s.successes++; s.successes == successesToGrow {
			s.window, s.successes = s.window+(s.window+1)/2, 0
		}
	}
	if err == nil && response.OK() && s.Accepted != nil {
		s.Accepted(part, response)
	} else {
		part.ReportHTTP(response, err)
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
