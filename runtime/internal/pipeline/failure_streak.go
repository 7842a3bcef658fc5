package pipeline

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/retry"
	"github.com/wasmpipe/wasmpipe/runtime/internal/plugin"
)

const (
	// unhealthyAfter is how many whole batches in a row a plugin may fail before it is backed off.
	unhealthyAfter = 3
	firstBackOff   = time.Second
	longestBackOff = time.Minute
	// backOffPerEvent keeps the wait short where the batches that failed were a few lone events.
	backOffPerEvent = 100 * time.Millisecond
)

// failureStreak slows down a plugin that fails all of a pipeline's events, so that a broken
// plugin or setting does not turn the whole input into dead letters at full speed.
// Any event that succeeds, or goes around the plugin, ends the streak. It is safe for concurrent use.
type failureStreak struct {
	stats *plugin.Stats
	log   *zerolog.Logger

	batches, events atomic.Int64
	// notBefore is when the next batch may go, or nil.
	notBefore atomic.Pointer[time.Time]
}

// note is told of each batch, and how many of its events failed.
func (s *failureStreak) note(failed, given int) {
	if failed < given {
		s.end()
		return
	}
	events := s.events.Add(int64(failed))
	excess := s.batches.Add(1) - unhealthyAfter
	if excess < 0 {
		return
	}
	delay := min(firstBackOff<<min(excess, 10), time.Duration(events)*backOffPerEvent, longestBackOff)
	s.notBefore.Store(new(time.Now().Add(delay)))
	if !s.stats.Unhealthy.Swap(true) {
		s.log.Error().Msgf("Plugin is unhealthy: it failed %d whole batches in a row, and will be offered batches ever more slowly until one succeeds", unhealthyAfter)
	}
}

func (s *failureStreak) end() {
	if s.batches.Load() == 0 {
		return
	}
	s.batches.Store(0)
	s.events.Store(0)
	s.notBefore.Store(nil)
	if s.stats.Unhealthy.Swap(false) {
		s.log.Info().Msg("Plugin is healthy again")
	}
}

// backOff holds a batch back from an unhealthy plugin.
func (s *failureStreak) backOff(ctx context.Context) {
	if until := s.notBefore.Load(); until != nil {
		s.stats.BackingOff.Start()
		defer s.stats.BackingOff.Stop()
		retry.Sleep(ctx, time.Until(*until), nil)
	}
}
