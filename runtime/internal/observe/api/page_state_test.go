package api

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/node"
)

func TestAnExitWaitsForAPageWithinTheDrainTimeout(t *testing.T) {
	const never = time.Hour
	for name, c := range map[string]struct {
		hasPage                             bool
		timeout, drain, secondSignal, exits time.Duration
	}{
		"no page":         {false, time.Minute, 0, never, 0},
		"a quick drain":   {true, time.Minute, 0, never, pageReturnsWithin},
		"a long drain":    {true, time.Minute, 5 * time.Second, never, 5 * time.Second},
		"a short timeout": {true, time.Second, 800 * time.Millisecond, never, 900 * time.Millisecond},
		"a second signal": {true, time.Minute, 0, 200 * time.Millisecond, 200 * time.Millisecond},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var s Server
				signalled := time.Now()
				if c.hasPage {
					s.pageAsked.Store(&signalled)
				}
				hurry, cancel := context.WithTimeout(t.Context(), c.secondSignal)
				defer cancel()
				stop, beginStop := context.WithCancel(hurry)
				deadline := node.NewDeadline(stop, hurry, c.timeout)
				beginStop()
				time.Sleep(c.drain)
				s.AwaitPages(deadline.Draining())
				if took := time.Since(signalled); took != c.exits {
					t.Errorf("it exits after %v, want %v", took, c.exits)
				}
			})
		})
	}
}
