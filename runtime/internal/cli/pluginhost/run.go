package pluginhost

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/internal/testpipe"
	"github.com/wasmpipe/wasmpipe/runtime/internal/cli/pipelinetest"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
	"github.com/wasmpipe/wasmpipe/runtime/internal/plugin"
)

// run takes one step through a pipeline of its own, whose end shows that all the step's work is done.
func (s *server) run(purpose plugin.Purpose, events [][]byte) (outcome testpipe.Outcome, err error) {
	s.tested.purpose = purpose
	s.tested.verdicts = slices.Repeat([]string{"skipped"}, len(events))
	passed, letters, err := pipelinetest.Play(&pipeline.Definition{
		Name: "test", Workers: 1,
		// The batch then ends only with the events.
		BatchSize: max(len(events), 1), BatchDelay: time.Hour, QueueMaxBytes: 1 << 40,
		Inputs: []*pipeline.Input{pipeline.NewInput("test", "test", batch(events), new(pipeline.InputStats))},
		Steps:  []pipeline.Step{{Stage: s.stage}},
	}, s.log, s.clock)
	outcome.Verdicts = s.tested.verdicts
	if s.stage.Kind == abi.Filter {
		for _, e := range passed {
			outcome.Events = append(outcome.Events, []byte(e))
		}
	}
	for _, l := range letters {
		outcome.DeadLetters = append(outcome.DeadLetters, testpipe.DeadLetter{Event: l.Event, Reason: l.Reason, Retryable: l.Exhausted})
	}
	return outcome, errors.Join(s.tested.fault, err)
}

// batch is an input that gives its JSON objects and ends.
type batch [][]byte

func (batch) Open() error  { return nil }
func (batch) Close() error { return nil }

func (b batch) Run(_ context.Context, sink record.Sink) error {
	chunk := record.Chunk{Source: new(record.Source)}
	for _, object := range b {
		chunk.Append(record.JSON, object, 0)
	}
	return sink.Push(&chunk)
}

// tested is the plugin as each step's pipeline sees it. It keeps one instance
// through all of them, and leaves it to the test to say when that is flushed.
type tested struct {
	instance plugin.Instance
	traits   plugin.Traits
	// fault ends the test, so the instance is not called again.
	fault error

	// The current step.
	purpose  plugin.Purpose
	verdicts []string
}

var verdictNames = map[plugin.Verdict]string{
	plugin.Matched: "matched", plugin.Unmatched: "unmatched", plugin.Failed: "failed",
	plugin.Delivered: "delivered", plugin.Retryable: "retryable", plugin.Rejected: "rejected", plugin.Stalled: "stalled",
	plugin.Parked: "parked",
}

func (t *tested) Traits() plugin.Traits                    { return t.traits }
func (t *tested) NewInstance(int) (plugin.Instance, error) { return t, nil }
func (*tested) Reset()                                     {}
func (*tested) Close()                                     {}

func (t *tested) Call(ctx context.Context, c *plugin.Call) error {
	switch {
	case t.fault != nil:
		return t.fault
	case c.Purpose == plugin.FinalFlush && t.purpose != plugin.Process:
		// Every pipeline ends with one such call, which serves for the flush that the test asked for.
		c.Purpose = t.purpose
	case c.Purpose != plugin.Process:
		return nil
	}
	t.fault = t.instance.Call(ctx, c)
	for i, e := range c.Events[:c.Given] {
		t.verdicts[e.Record] = verdictNames[c.Verdicts[i]]
		if e.Dropped {
			t.verdicts[e.Record] = "dropped"
		}
	}
	return t.fault
}
