package pipeline

import (
	"context"

	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/retry"
	"github.com/wasmpipe/wasmpipe/runtime/internal/storage/dlq"
)

// sweep offers, each period, the letters whose retries ran out.
func (c *crew) sweep(ctx context.Context) {
	var skip map[string]int
	for retry.Sleep(ctx, c.definition.SweepPeriod, nil) {
		if c.pipeline.env.DeadLetters.Stats().Letters == 0 {
			continue
		}
		skipped := len(skip) > 0
		if skip = c.sweepOnce(ctx, skip); skipped && len(skip) == 0 {
			skip = c.sweepOnce(ctx, nil)
		}
	}
}

// sweepOnce leaves an output alone once it is found to be down. It returns how many
// of that output's letters to skip next time, so that a page which can never be
// delivered does not stand in the way of the rest.
func (c *crew) sweepOnce(ctx context.Context, skip map[string]int) (stoppedAt map[string]int) {
	seen, stoppedAt, log := map[string]int{}, map[string]int{}, &c.pipeline.env.Log
	result, err := c.replay(ctx, func(l *dlq.Letter) bool {
		if !l.Exhausted || stoppedAt[l.Plugin] > 0 {
			return false
		}
		seen[l.Plugin]++
		return seen[l.Plugin] > skip[l.Plugin]
	}, func(output string) { stoppedAt[output] = max(seen[output], 1) })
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
