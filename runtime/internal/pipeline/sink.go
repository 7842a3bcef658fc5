package pipeline

import (
	"errors"

	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/queue"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
)

// sink is one input's way into the queue.
type sink struct {
	pipeline *Pipeline
	input    *Input
}

func (s sink) Push(c *record.Chunk) error {
	in := s.input
	in.Stats.Pushing.Start()
	defer in.Stats.Pushing.Stop()
	err := s.push(c)
	if refusal, ok := errors.AsType[*queue.RefusedError](err); ok && !c.Source.Replayable {
		in.Stats.Out.Add(int64(len(c.Records) - refusal.Admitted))
		s.pipeline.storeRefused(c, c.Records[refusal.Admitted:])
	}
	return err
}

// push keeps count of the chunks that are not done, since the input must not be closed before they are.
func (s sink) push(c *record.Chunk) error {
	in := s.input
	if c.Done == nil {
		return s.pipeline.intake.Push(c, &in.Stats.Out)
	}
	done, isAwaited := c.Done, c.Urgent
	tracked := *c
	tracked.Done = func(err error) {
		done(err)
		s.endChunk(isAwaited)
	}
	s.beginChunk(isAwaited)
	err := s.pipeline.intake.Push(&tracked, &in.Stats.Out)
	if err != nil {
		s.endChunk(isAwaited)
	}
	return err
}

func (s sink) beginChunk(isAwaited bool) {
	s.input.unfinished.Add(1)
	if isAwaited {
		s.pipeline.Stats.Awaiting.Start()
	}
}

func (s sink) endChunk(isAwaited bool) {
	if isAwaited {
		s.pipeline.Stats.Awaiting.Stop()
	}
	s.input.unfinished.Done()
}

func (s sink) SyncOutputs() error {
	if s.pipeline.persisted != nil {
		return nil // what the input has had acknowledged is in the queue
	}
	return s.pipeline.env.SyncOutputs()
}

func (s sink) Hurry() (end func()) { return s.pipeline.queue.Urgency().Begin() }

func (s sink) Abandoned() <-chan struct{} { return s.pipeline.abandon.Done() }
