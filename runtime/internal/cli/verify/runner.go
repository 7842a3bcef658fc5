package verify

import (
	"context"
	"time"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/config"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/host"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/retry"
	"github.com/wasmpipe/wasmpipe/runtime/internal/plugin"
)

// callMaxWait bounds a call's waits, which its time limit does not count.
const callMaxWait = 10 * time.Second

// runner is one fresh instance of the plugin that is being checked.
type runner struct {
	*trial
	instance host.Inspectable
	traits   plugin.Traits
	retries  plugin.RetryState
	stats    plugin.Stats
	arena    *event.Arena
	call     plugin.Call
	// busy is the time spent in calls.
	busy time.Duration
	// sent is what the last call gave the mocks.
	sent string
}

func (t *trial) start() (*runner, error) {
	r := &runner{trial: t, arena: event.NewArena()}
	policy := retry.Default()
	policy.Count = 0
	r.retries.Policy.Store(&policy)
	r.call.Arena = r.arena
	plugin, err := t.host.NewGroup().Configure(host.Spec{
		Module: t.module, Schema: t.schema, Options: t.options, Dir: t.dir, Stats: &r.stats, Log: t.log,
		IsWritten: func(option string) bool { return t.written.Get(option).Exists() },
		Memory:    config.DefaultMemory, Timeout: config.DefaultTimeout,
	})
	if err != nil {
		return nil, err
	}
	instance, err := plugin.NewInstance(0)
	if err != nil {
		return nil, err
	}
	r.traits = plugin.Traits()
	r.instance = instance.(host.Inspectable)
	return r, nil
}

// process calls the plugin. The events last until the arena is reset.
func (r *runner) process(purpose plugin.Purpose, events []*event.Event) error {
	verdict := plugin.Matched
	if r.schema.Kind == abi.Output {
		verdict = plugin.Retryable
	}
	attempts := plugin.NewAttempts(&r.retries, &r.stats, nil, nil)
	r.arena.Freeze()
	r.call.Begin(purpose, events, verdict)
	r.call.Attempts = &attempts
	ctx, cancel := context.WithTimeout(context.Background(), callMaxWait)
	defer cancel()
	started := time.Now()
	err := r.instance.Call(ctx, &r.call)
	r.busy += time.Since(started)
	r.sent = r.mocks.received.take()
	return err
}

// processOrdinary runs one batch from the nth ordinary event on, in place of the last batch.
func (r *runner) processOrdinary(first int) error {
	r.arena.Reset()
	return r.process(plugin.Process, r.ordinaries(first, batchSize))
}

func (r *runner) memory() int64 { return r.stats.GuestMemory.Load() }
