package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/problem"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/retry"
	"github.com/wasmpipe/wasmpipe/runtime/internal/plugin"
)

// sharedStage is what the workers of a pool share of one filter or output.
type sharedStage struct {
	*Stage
	traits plugin.Traits
	// guard stands for the conditions of the cases around the stage.
	guard string
	// shared is nil for a threadsafe plugin.
	shared   *sharedInstance
	failures failureStreak
	// senders is nil unless the stage is an output whose buffer is in use.
	senders *senderGroup

	log zerolog.Logger
	// sampledLog is for lines that every batch could cause.
	sampledLog zerolog.Logger
	// retryLog is sampled apart, so that it cannot crowd out errors.
	retryLog zerolog.Logger
	problems problem.Reporter

	// isKept is set when the pool that takes over has this very instance, and isRemoved when it has nothing in the stage's place.
	isKept, isRemoved atomic.Bool
}

// newSharedStage uses the instance that a reload keeps, unless that is nil.
func newSharedStage(pool *workerPool, stage *Stage, guard string, kept *sharedInstance) *sharedStage {
	env := &pool.pipeline.env
	s := &sharedStage{Stage: stage, traits: stage.Plugin.Traits(), guard: guard}
	s.log = env.Log.With().Str("plugin", stage.ID).Logger()
	s.sampledLog = s.log.Sample(&zerolog.BurstSampler{Burst: 5, Period: 10 * time.Second})
	s.retryLog = s.log.Sample(&zerolog.BurstSampler{Burst: 1, Period: time.Minute})
	s.problems = env.Problems.For(pool.definition.Name, stage.ID, s.log)
	s.failures.stats = stage.Stats
	s.failures.log = &s.log
	if !s.traits.Threadsafe {
		s.shared = kept
		if !kept.retain() {
			s.shared = newSharedInstance()
		}
	}
	return s
}

// stageRunner is one worker's side of a stage: what filters and outputs have in common.
type stageRunner struct {
	*sharedStage
	pass     *pass
	instance plugin.Instance
	when     func(*event.Event) bool
	// within lists the cases around the stage, outermost first.
	within []enclosingCase
	// alreadyCounted is how many of the next events the stage's counters saw before a reload.
	alreadyCounted int
	// isGivenAll says that no event of the current batch goes around the stage.
	isGivenAll bool
	// selected is reused from batch to batch.
	selected []*event.Event
}

func (r *stageRunner) open() (err error) {
	switch {
	case r.instance != nil:
	case r.shared == nil:
		r.instance, err = r.Plugin.NewInstance(r.pass.worker)
	case r.shared.instance == nil:
		r.shared.instance, err = r.Plugin.NewInstance(r.pass.worker)
		r.instance = r.shared.instance
	default:
		r.instance = r.shared.instance
	}
	if err != nil {
		return fmt.Errorf("starting %s %q: %w", r.Kind, r.ID, err)
	}
	return nil
}

// isFlushDue reports whether the current pass owes the plugin a flush.
func (r *stageRunner) isFlushDue() bool {
	switch {
	case r.pass.purpose == plugin.Process || !r.traits.Flushes:
		return false
	case r.shared == nil || r.pass.isSender:
		return true
	case r.pass.purpose == plugin.FinalFlush && r.isKept.Load():
		return false
	}
	// The last worker flushes a shared instance, so that at the end it has what the others' flushes emitted.
	return r.pass.worker == r.pass.pool.plan.Workers-1
}

// noteSelection is told how many of the events that came by are for the stage.
func (r *stageRunner) noteSelection(selected, all int) {
	r.isGivenAll = selected == all && r.pass.inOtherBranches == 0
	if !r.isGivenAll {
		r.failures.end()
	}
}

// admit counts the events that the plugin is about to get, and offers them to taps.
func (r *stageRunner) admit(events []*event.Event) {
	r.Stats.In.Add(int64(max(len(events)-r.alreadyCounted, 0)))
	r.alreadyCounted = 0
	r.pass.tracer.follow(r.Key, events, r.pass.ticket)
}

// startAttempts begins the count of retries for one batch.
func (r *stageRunner) startAttempts() {
	r.pass.attempts = plugin.NewAttempts(&r.Retry, r.Stats, r.pass.pipeline.Stopping(), &r.retryLog)
	r.pass.call.Attempts = &r.pass.attempts
}

// call makes the pass's current call, and accounts for a fault.
func (r *stageRunner) call(ctx context.Context) error {
	c := &r.pass.call
	err := r.instance.Call(ctx, c)
	if err != nil {
		r.logFault(err)
	} else if r.shared != nil && c.Holding >= 0 {
		r.shared.holding = c.Holding
	}
	return err
}

func (r *stageRunner) logFault(err error) {
	r.Stats.Faults.Add(1)
	line := r.sampledLog.Error().Int("events", r.pass.call.Given)
	var detailed interface{ Details() (stack, output string) }
	if errors.As(err, &detailed) {
		stack, output := detailed.Details()
		line.Str("stack", stack)
		if output != "" {
			line.Str("output", output)
		}
	}
	line.Str("cause", err.Error()).Msg("Plugin failed; its instance is replaced")
}

// noteLostState follows the first fault in a batch.
func (r *stageRunner) noteLostState(cause error) {
	if r.shared == nil {
		return
	}
	held := r.shared.holding
	r.shared.holding = 0
	r.Stats.StateLosses.Add(1)
	r.Stats.LostHeld.Add(int64(held))
	r.log.Error().Int("events_held", held).Msg("A stateful plugin lost its state")
	r.problems.Lose(stateLost, int64(held), cause.Error())
}

// applyOnError deals with an event that the plugin failed on.
func (r *stageRunner) applyOnError(e *event.Event, reason string) {
	r.Stats.Failed.Add(1)
	if r.OnError == ErrorDrop {
		r.Stats.Dropped.Add(1)
		r.problems.Lose(droppedOnError, 1, reason)
	} else {
		r.pass.deadLetter(r.sharedStage, e, reason)
	}
}

// applyOnExhausted parks or drops events whose retries have run out. It reports false if the policy is to go on trying.
func (r *stageRunner) applyOnExhausted(left []undelivered) bool {
	action := cmp.Or(r.pass.onExhausted, r.pass.attempts.Policy().OnExhausted)
	message := "Output cannot deliver"
	if r.Kind == abi.Filter {
		message = "Filter has used up its retries"
	}
	r.sampledLog.Error().Int("events", len(left)).Str("reason", left[0].reason).Str("on_exhausted", string(action)).Msg(message)
	r.Stats.NoteFailure(left[0].reason) // the plugin may have reported none
	switch action {
	case retry.Block:
		return false
	case retry.Drop:
		r.Stats.Dropped.Add(int64(len(left)))
		r.problems.Lose(droppedOnExhausted, int64(len(left)), left[0].reason)
	default:
		r.problems.Raise(eventsParked, left[0].reason)
		for _, u := range left {
			r.pass.park(r.sharedStage, u.event, u.reason)
		}
	}
	return true
}
