package pipeline

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/rs/zerolog"

	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/retry"
)

// drainingDelay caps waits during a shutdown, which has little time to spend.
const drainingDelay = time.Second

// Attempts counts the retries of one batch at one output, and does the waiting.
type Attempts struct {
	stage    *Stage
	draining <-chan struct{}
	retries  int
	// log may be nil.
	log *zerolog.Logger
}

// NewAttempts starts a count for stage. Waits are cut short once draining is closed.
func NewAttempts(stage *Stage, draining <-chan struct{}) Attempts {
	return Attempts{stage: stage, draining: draining}
}

// Policy returns the output's policy as it is now.
func (a *Attempts) Policy() *retry.Policy { return a.stage.Retry.Load() }

// NotBefore keeps every worker from the output until t, as a destination asked.
func (a *Attempts) NotBefore(t time.Time) {
	if time.Until(t) > a.pause() {
		a.stage.notBefore.Store(&t)
	}
}

func (a *Attempts) pause() time.Duration {
	if until := a.stage.notBefore.Load(); until != nil {
		return time.Until(*until)
	}
	return 0
}

// sitOutPause comes before a batch's first attempt.
func (a *Attempts) sitOutPause(ctx context.Context) {
	if pause := a.pause(); pause > 0 {
		a.stage.Stats.BackingOff.Start()
		defer a.stage.Stats.BackingOff.Stop()
		sleep(ctx, pause, nil)
	}
}

// Wait sleeps before a retry. It reports false, at once, if the retries are used up or ctx ends.
func (a *Attempts) Wait(ctx context.Context) bool {
	return a.retries < a.Policy().Count && a.waitOnCurve(ctx)
}

func (a *Attempts) waitOnCurve(ctx context.Context) bool {
	a.stage.Stats.BackingOff.Start()
	defer a.stage.Stats.BackingOff.Stop()
	delay, started := a.Policy().Jittered(a.retries, rand.Float64()), time.Now()
	if reason := a.stage.Stats.Trouble.Load(); reason != nil && a.log != nil {
		a.log.Warn().Str("reason", *reason).Stringer("wait", max(delay, a.pause()).Round(time.Millisecond)).Msg("Output will retry")
	}
	ok := sleep(ctx, delay, a.draining) &&
		sleep(ctx, max(min(delay, drainingDelay)-time.Since(started), a.pause()), nil)
	if ok {
		a.retries++
		a.stage.Stats.Retries.Add(1)
	}
	return ok
}
