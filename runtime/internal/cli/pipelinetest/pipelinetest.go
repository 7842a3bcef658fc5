// Package pipelinetest runs the test blocks of pipeline files, with a fixed clock, captured outputs and stubs for HTTP.
package pipelinetest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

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

// Run runs one test. The assembler's host must use clock, and have network intercept its HTTP requests.
func Run(assembler *assemble.Assembler, clock *Clock, network *Network, c *config.Config, t *config.Test) (Result, error) {
	started := time.Now()
	clock.now.Store(&t.Now)
	network.start(t.HTTP)
	shortenRetries(t.Pipeline)
	outputs := map[string]*capture{}
	assembly, err := assembler.AssembleTest(c, t, func(id string) plugin.Plugin {
		outputs[id] = new(capture)
		return outputs[id]
	})
	if err != nil {
		return Result{}, err
	}
	defer assembly.Close()
	assembled := assembly.Pipelines[0]
	filtered, letters, err := Play(assembled.Definition, assembled.Log, clock.Now)
	if err != nil {
		return Result{}, fmt.Errorf("test %q: %w", t.Name, err)
	}

	d := newDiff(t)
	d.lines = network.failures()
	if t.Expect.Exists() {
		d.events("", t.Expect, filtered)
	}
	for _, output := range t.Outputs {
		d.events(fmt.Sprintf("output %q: ", output.ID), output.Expect, outputs[output.ID].events)
	}
	d.letters(letters)
	return Result{t, d.lines, time.Since(started)}, nil
}

// shortenRetries makes a test end, and soon, even if a filter's stub keeps failing.
func shortenRetries(p *config.Pipeline) {
	for _, block := range p.Plugins() {
		block.Retry.Backoff = time.Nanosecond
		block.Retry.MaxBackoff = time.Nanosecond
		if block.Retry.OnExhausted == retry.Block {
			block.Retry.OnExhausted = retry.DeadLetter
		}
	}
}

// Play runs a pipeline to its end. It returns the events that left its filters, as AppendStored writes them, and its dead letters.
func Play(d *pipeline.Definition, log zerolog.Logger, now func() time.Time) (filtered []string, letters []dlq.Letter, err error) {
	captured := new(capture)
	last := &pipeline.Stage{Kind: abi.Output, Plugin: captured, Stats: new(plugin.Stats)}
	last.Retry.Policy.Store(new(retry.Policy))
	d.Steps = append(d.Steps, pipeline.Step{Stage: last})
	dir, err := os.MkdirTemp("", "wasmpipe-test")
	if err != nil {
		return nil, nil, err
	}
	defer os.RemoveAll(dir)
	queue, err := dlq.Open(dir, dlq.Options{}, log)
	if err != nil {
		return nil, nil, err
	}
	p, err := pipeline.Open(d, pipeline.Environment{Log: log, CPUs: 1, Now: now, DeadLetters: queue})
	if err == nil {
		err = <-p.Start(context.Background())
	}
	err = errors.Join(err, queue.Close(), dlq.List(dir, func(l dlq.Letter) error {
		letters = append(letters, l)
		return nil
	}))
	return captured.events, letters, err
}

// capture is an output that keeps its events, as AppendStored writes them.
type capture struct{ events []string }

func (*capture) Traits() plugin.Traits                      { return plugin.Traits{Threadsafe: true} }
func (c *capture) NewInstance(int) (plugin.Instance, error) { return c, nil }
func (*capture) Reset()                                     {}
func (*capture) Close()                                     {}

func (c *capture) Call(_ context.Context, call *plugin.Call) error {
	for i, e := range call.Events {
		c.events = append(c.events, string(e.AppendStored(nil)))
		call.Verdicts[i] = plugin.Delivered
	}
	return nil
}

// RunOwnTests runs the tests that come with filters' options, such as those of a Ruby script. Each is placed at its filter.
func RunOwnTests(assembler *assemble.Assembler, c *config.Config) (results []Result, _ error) {
	tests, err := assembler.RunOwnTests(c)
	for _, t := range tests {
		result := Result{Test: &config.Test{Name: t.Name, Range: t.Filter.Range, Pipeline: t.Pipeline}}
		if t.Failure != "" {
			result.Differences = strings.Split(t.Failure, "\n")
		}
		results = append(results, result)
	}
	return results, err
}
