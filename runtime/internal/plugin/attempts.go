package plugin

import (
	"context"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/retry"
)

// drainingDelay caps waits during a shutdown, which has little time to spend.
const drainingDelay = time.Second

// RetryState is what all workers share of one plugin's retries.
type RetryState struct {
	// Policy may be replaced at any time.
	Policy atomic.Pointer[retry.Policy]
	// notBefore is until when the destination has asked to be left alone, or nil.
	notBefore atomic.Pointer[time.Time]
}

// Attempts counts the retries of one batch at one output, and does the waiting.
type Attempts struct {
	state    *RetryState
	stats    *Stats
	draining <-chan struct{}
	retries  int
	// log may be nil.
	log *zerolog.Logger
}

// NewAttempts starts a count. Waits are cut short once draining is closed. The log may be nil.
func NewAttempts(state *RetryState, stats *Stats, draining <-chan struct{}, log *zerolog.Logger) Attempts {
	return Attempts{state: state, stats: stats, draining: draining, log: log}
}

// Policy returns the output's policy as it is now.
func (a *Attempts) Policy() *retry.Policy { return a.state.Policy.Load() }

// NotBefore keeps every worker from the output until t, as a destination asked.
func (a *Attempts) NotBefore(t time.Time) {
	if time.Until(t) > a.pause() {
		a.state.notBefore.Store(&t)
	}
}

func (a *Attempts) pause() time.Duration {
	if until := a.state.notBefore.Load(); until != nil {
		return time.Until(*until)
	}
	return 0
}

// AwaitPause waits out a pause that the destination asked for. It comes before a batch's first attempt.
func (a *Attempts) AwaitPause(ctx context.Context) {
	if pause := a.pause(); pause > 0 {
		a.stats.BackingOff.Start()
		defer a.stats.BackingOff.Stop()
		retry.Sleep(ctx, pause, nil)
	}
}

// HasRetries reports whether the policy allows another retry.
func (a *Attempts) HasRetries() bool { return a.retries < a.Policy().Count }

// Wait sleeps before a retry. It reports false, at once, if the retries are used up or ctx ends.
func (a *Attempts) Wait(ctx context.Context) bool {
	return a.HasRetries() && a.BackOff(ctx)
}

// BackOff sleeps for the policy's next delay, even if the retries are used up. It reports false if ctx ends.
func (a *Attempts) BackOff(ctx context.Context) bool {
	a.stats.BackingOff.Start()
	defer a.stats.BackingOff.Stop()
	delay := a.Policy().Jittered(a.retries, rand.Float64())
	started := time.Now()
	if reason := a.stats.LastFailure.Load(); reason != nil && a.log != nil {
		a.log.Warn().Str("reason", *reason).Stringer("wait", max(delay, a.pause()).Round(time.Millisecond)).Msg("Output will retry")
	}
	ok := retry.Sleep(ctx, delay, a.draining) &&
		retry.Sleep(ctx, max(min(delay, drainingDelay)-time.Since(started), a.pause()), nil)
	if ok {
		a.retries++
		a.stats.Retries.Add(1)
	}
	return ok
}
