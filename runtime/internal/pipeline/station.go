package pipeline

import (
	"context"
	"sync"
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
)

// station is what the workers share of one stage.
type station struct {
	*Stage
	traits plugin.Traits
	log    zerolog.Logger
	// sampled is for lines that every batch could cause.
	sampled zerolog.Logger
	// retrying is sampled apart, so that it cannot crowd out errors.
	retrying      zerolog.Logger
	failedBatches atomic.Int64

	// The rest is for a plugin that is not threadsafe.
	shared  plugin.Instance
	holding int // what the plugin last said it keeps
	mu      sync.Mutex
	changed sync.Cond
	turn    uint64 // the ticket that goes next
	inUse   bool
}

func newStation(stage *Stage, log zerolog.Logger) *station {
	s := &station{Stage: stage, traits: stage.Plugin.Traits(), log: log.With().Str("plugin", stage.ID).Logger()}
	s.sampled = s.log.Sample(&zerolog.BurstSampler{Burst: 5, Period: 10 * time.Second})
	s.retrying = s.log.Sample(&zerolog.BurstSampler{Burst: 1, Period: time.Minute})
	s.changed.L = &s.mu
	return s
}

// outOfTurn is the ticket of work that is not from the queue.
const outOfTurn = ^uint64(0)

// enter waits for a shared instance. Every ticket must enter and leave every station.
func (s *station) enter(ticket uint64) {
	if s.traits.Threadsafe {
		return
	}
	s.Stats.Queueing.Start()
	defer s.Stats.Queueing.Stop()
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.inUse || ticket != outOfTurn && ticket != s.turn {
		s.changed.Wait()
	}
	s.inUse = true
}

func (s *station) leave(ticket uint64) {
	if s.traits.Threadsafe {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.inUse = false
	if ticket != outOfTurn {
		s.turn++
	}
	s.changed.Broadcast()
}

// noteBatch keeps track of whether the plugin fails everything that it is given.
func (s *station) noteBatch(allFailed bool) {
	switch {
	case allFailed:
		if s.failedBatches.Add(1) == unhealthyAfter {
			s.Stats.Unhealthy.Store(true)
			s.log.Error().Msgf("Plugin is unhealthy: it failed %d whole batches in a row, and will be offered batches ever more slowly until one succeeds", unhealthyAfter)
		}
	case s.failedBatches.Load() != 0:
		if s.failedBatches.Store(0); s.Stats.Unhealthy.Swap(false) {
			s.log.Info().Msg("Plugin is healthy again")
		}
	}
}

// backOff holds a batch back from an unhealthy plugin.
func (s *station) backOff(ctx context.Context) {
	if excess := s.failedBatches.Load() - unhealthyAfter; excess >= 0 {
		s.Stats.BackingOff.Start()
		defer s.Stats.BackingOff.Stop()
		retry.Sleep(ctx, min(firstBackOff<<min(excess, 10), longestBackOff), nil)
	}
}
