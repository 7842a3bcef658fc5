// Package pipelinetest runs the test blocks of pipeline files, with a fixed clock and no output contacted.
package pipelinetest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync/atomic"
	"time"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/config"
	"github.com/wasmpipe/wasmpipe/runtime/internal/node/assemble"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/retry"
	"github.com/wasmpipe/wasmpipe/runtime/internal/plugin"
	"github.com/wasmpipe/wasmpipe/runtime/internal/storage/dlq"
)

// Clock stands at the time of the test that is running.
type Clock struct{ now atomic.Pointer[time.Time] }

// Now is the real time until a test runs.
func (c *Clock) Now() time.Time {
	if now := c.now.Load(); now != nil {
		return *now
	}
	return time.Now()
}

// Result is how one test went.
type Result struct {
	Test *config.Test
	// Differences is empty if it passed.
	Differences []string
	Took        time.Duration
}

// Run runs one test. The assembler's host must use clock.
func Run(assembler *assemble.Assembler, clock *Clock, c *config.Config, t *config.Test) (Result, error) {
	started := time.Now()
	clock.now.Store(&t.Now)
	filtered, outputs := new(capture), map[string]*capture{}
	assembly, err := assembler.AssembleTest(c, t, func(id string) plugin.Plugin {
		outputs[id] = new(capture)
		return outputs[id]
	})
	if err != nil {
		return Result{}, err
	}
	defer assembly.Close()
	assembled := assembly.Pipelines[0]
	last := &pipeline.Stage{Kind: abi.Output, Plugin: filtered, Stats: new(plugin.Stats)}
	last.Retry.Policy.Store(new(retry.Policy))
	assembled.Definition.Steps = append(assembled.Definition.Steps, pipeline.Step{Stage: last})
	letters, err := play(assembled, clock)
	if err != nil {
		return Result{}, fmt.Errorf("test %q: %w", t.Name, err)
	}

	d := newDiff(t)
	if t.Expect.Exists() {
		d.events("", t.Expect, filtered.events)
	}
	for _, output := range t.Outputs {
		d.events(fmt.Sprintf("output %q: ", output.ID), output.Expect, outputs[output.ID].events)
	}
	d.letters(letters)
	return Result{t, d.lines, time.Since(started)}, nil
}

// play runs a pipeline to its end, and returns its dead letters.
func play(assembled *assemble.Pipeline, clock *Clock) (letters []dlq.Letter, err error) {
	dir, err := os.MkdirTemp("", "wasmpipe-test")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	queue, err := dlq.Open(dir, dlq.Options{}, assembled.Log)
	if err != nil {
		return nil, err
	}
	p, err := pipeline.Open(assembled.Definition, pipeline.Environment{Log: assembled.Log, CPUs: 1, Now: clock.Now, DeadLetters: queue})
	if err == nil {
		err = <-p.Start(context.Background())
	}
	err = errors.Join(err, queue.Close(), dlq.List(dir, func(l dlq.Letter) error {
		letters = append(letters, l)
		return nil
	}))
	return letters, err
}

// capture is an output that keeps its events, as AppendStored writes them.
type capture struct{ events []string }

func (*capture) Traits() plugin.Traits                      { return plugin.Traits{Threadsafe: true} }
func (c *capture) NewInstance(int) (plugin.Instance, error) { return c, nil }
func (*capture) Reset()                                     {}
func (*capture) Close()                                     {}

func (c *capture) Call(_ context.Context, call *plugin.Call) error {
	for i, e := range call.Events {
		c.events, call.Verdicts[i] = append(c.events, string(e.AppendStored(nil))), plugin.Delivered
	}
	return nil
}
