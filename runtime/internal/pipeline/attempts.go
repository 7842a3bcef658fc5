package pipeline

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/retry"
)

// drainingDelay caps waits during a shutdown, which has little time to spend.
const drainingDelay = time.Second

// Attempts counts the retries of one batch at one output, and does the waiting.
type Attempts struct {
	stage     *Stage
	draining  <-chan struct{}
	retries   int
	notBefore time.Time
}

// NewAttempts starts a count for stage. Waits are cut short once draining is closed.
func NewAttempts(stage *Stage, draining <-chan struct{}) Attempts {
	return Attempts{stage: stage, draining: draining}
}

// Policy returns the output's policy as it is now.
func (a *Attempts) Policy() *retry.Policy { return a.stage.Retry.Load() }

// NotBefore makes the next wait last until t at least, as a destination asked.
func (a *Attempts) NotBefore(t time.Time) {
	if t.After(a.notBefore) {
		a.notBefore = t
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
	ok := sleep(ctx, delay, a.draining) &&
		sleep(ctx, max(min(delay, drainingDelay)-time.Since(started), time.Until(a.notBefore)), nil)
	if ok {
		a.retries++
		a.stage.Stats.Retries.Add(1)
	}
	return ok
}
