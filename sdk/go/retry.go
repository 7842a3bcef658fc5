package sdk

import (
	"time"

	"github.com/wasmpipe/wasmpipe/abi"
)

// Policy is the plugin's retry block. It lives in the host, which may change it at any time.
type Policy struct{}

// Retry is the policy of the plugin being called.
var Retry Policy

// Delay returns the wait before retry n, counting from 0.
func (Policy) Delay(n int) time.Duration {
	newRequest().Int(int64(n))
	reply := mustCall(abi.ServiceRetryDelay)
	return time.Duration(reply.int())
}

// Retryable reports whether an HTTP status is worth another attempt.
func (Policy) Retryable(status int) bool {
	newRequest().Int(int64(status))
	reply := mustCall(abi.ServiceRetryRetryable)
	return reply.next().Kind == True
}

// Wait has the host sleep before the next attempt. It reports false, and the
// plugin should return, if the retries are used up or the pipeline is stopping.
func (Policy) Wait() bool {
	newRequest()
	reply := mustCall(abi.ServiceRetryWait)
	return reply.next().Kind == True
}

// Do calls attempt with the events, and again after each Wait with those that
// it left unreported or reported as retryable.
func (p Policy) Do(events Events, attempt func(pending Events)) {
	for len(events) > 0 {
		attempt(events)
		events = events.pending()
		if len(events) > 0 && !p.Wait() {
			return
		}
	}
}

// pending returns the events that are unreported or retryable.
func (events Events) pending() (pending Events) {
	for _, o := range events {
		if op := delivery.reported[o.index]; op == 0 || op == abi.OpRetryable {
			pending = append(pending, o)
		}
	}
	return pending
}
