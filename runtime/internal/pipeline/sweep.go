package pipeline

import (
	"context"

	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/problem"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/retry"
	"github.com/wasmpipe/wasmpipe/runtime/internal/storage/dlq"
)

// sweep offers, each period, the letters whose retries ran out. It runs each replay through run.
func (pool *workerPool) sweep(ctx context.Context, run func(context.Context, *replayer) error) {
	period := pool.definition.SweepPeriod
	var skip map[string]int
	for period > 0 && retry.Sleep(ctx, period, nil) {
		if pool.pipeline.env.DeadLetters.Stats().Letters == 0 {
			pool.clearParked()
			continue
		}
		hasSkipped := len(skip) > 0
		skip = pool.sweepOnce(ctx, run, skip)
		if hasSkipped && len(skip) == 0 {
			skip = pool.sweepOnce(ctx, run, nil)
		}
	}
}

// sweepOnce leaves an output alone once it is found to be down. It returns, by the output's key,
// how many of its letters to skip next time, so that a page which can never be delivered
// does not stand in the way of the rest.
func (pool *workerPool) sweepOnce(ctx context.Context, run func(context.Context, *replayer) error, skip map[string]int) map[string]int {
	seen := map[string]int{}
	stoppedAt := map[string]int{}
	pick := func(l *dlq.Letter) bool {
		key := keyOf(l)
		if !l.Exhausted || stoppedAt[key] > 0 {
			return false
		}
		seen[key]++
		return seen[key] > skip[key]
	}
	r := newReplayer(pool, pick)
	r.onDown = func(key string) { stoppedAt[key] = max(seen[key], 1) }
	err := run(ctx, r)
	result := r.result

	if err == nil && len(skip) == 0 && result.Failed == 0 {
		pool.clearParked()
	}
	log := &pool.pipeline.env.Log
	if err != nil && ctx.Err() == nil {
		log.Error().Err(err).Msg("Cannot sweep the dead-letter queue")
	}
	if result.Done+result.Failed+len(result.Refused) > 0 {
		line := log.Info().Int("delivered", result.Done).Int("failed", result.Failed)
		if len(result.Refused) > 0 {
			line.Str("refused", result.Refusals())
		}
		line.Msg("Swept the dead-letter queue")
	}
	return stoppedAt
}

// findParked raises the problems of the letters that are parked already, as after a restart.
func (pool *workerPool) findParked(ctx context.Context) {
	letters := pool.pipeline.env.DeadLetters
	if letters.Stats().Letters == 0 {
		return
	}
	byKey := map[string]*sharedStage{}
	for _, s := range pool.stages {
		byKey[s.Key] = s
	}
	// Raising within the visit keeps a purge from coming in between. The sweeper reports a queue that cannot be read.
	_ = letters.Visit(ctx, pool.definition.BatchSize, func(page []dlq.Letter) ([]bool, error) {
		for i := range page {
			l := &page[i]
			if s := byKey[keyOf(l)]; s != nil && l.Exhausted {
				s.problems.Raise(parkedKind(l), l.Reason)
			}
		}
		return nil, nil
	})
}

func parkedKind(l *dlq.Letter) problem.Kind {
	if l.Reason == bufferFullReason {
		return overflowParked
	}
	return eventsParked
}

// NotePurge ends the problems of parked events, if no letter is left.
func (p *Pipeline) NotePurge() {
	if p.env.DeadLetters.Stats().Letters == 0 {
		p.pool.Load().clearParked()
	}
}

// clearParked is for when no parked event is left.
func (pool *workerPool) clearParked() {
	for _, s := range pool.stages {
		s.problems.Clear(eventsParked)
		s.problems.Clear(overflowParked)
	}
}
