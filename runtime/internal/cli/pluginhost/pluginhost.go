// Package pluginhost is the host of a Go plugin that runs natively under go test. It
// puts the plugin in a real pipeline, and reaches its code through the package testpipe.
package pluginhost

import (
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"github.com/wasmpipe/wasmpipe/internal/testpipe"
	"github.com/wasmpipe/wasmpipe/runtime/internal/host"
	"github.com/wasmpipe/wasmpipe/runtime/internal/node/assemble"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/bus"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/retry"
	"github.com/wasmpipe/wasmpipe/runtime/internal/plugin"
)

// pipelineText surrounds the test's block. The input and the last output only make the pipeline valid.
const pipelineText = `pipeline "test" {
%s
input "pipeline" { address = "test" }
output "pipeline" { send_to = ["test"] }
}
`

// server holds one plugin from step to step.
type server struct {
	test   *connection
	host   *host.Host
	now    atomic.Pointer[time.Time]
	log    zerolog.Logger
	logged text
	stdout text

	// These are nil until the plugin is configured.
	stage  *pipeline.Stage
	tested *tested
}

// Serve answers a test's steps until in ends.
func Serve(in io.Reader, out io.Writer) error {
	s := &server{test: &connection{gob.NewDecoder(in), gob.NewEncoder(out)}}
	s.log = zerolog.New(zerolog.ConsoleWriter{Out: &s.logged, NoColor: true, PartsExclude: []string{zerolog.TimestampFieldName}})
	s.host = host.New(host.Settings{Log: s.log, Stdout: &s.stdout, Now: s.clock})
	s.host.SkipsSleep = true
	defer s.host.Close()
	var request testpipe.Request
	err := s.test.requests.Decode(&request)
	for err == nil {
		request, err = s.test.exchange(testpipe.Reply{Op: testpipe.Done, Outcome: s.step(request)})
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func (s *server) clock() time.Time { return *s.now.Load() }

func (s *server) step(request testpipe.Request) (outcome testpipe.Outcome) {
	s.now.Store(&request.Now)
	var err error
	switch {
	case request.Op == testpipe.Configure && s.tested == nil:
		err = s.configure(string(request.Data))
	case s.tested == nil:
		err = errors.New("no plugin is configured")
	case request.Op == testpipe.Send:
		outcome, err = s.run(plugin.Process, request.Events)
	case request.Op == testpipe.Flush:
		outcome, err = s.run(plugin.Flush, nil)
	case request.Op == testpipe.Close:
		outcome, err = s.run(plugin.FinalFlush, nil)
		s.tested.instance.Close()
	default:
		err = fmt.Errorf("this wasmpipe does not know the step %d; upgrade it", request.Op)
	}
	if err != nil {
		outcome.Error = err.Error()
	}
	if s.tested != nil {
		outcome.Counters = s.stage.Stats.Counters.Values()
		outcome.Threadsafe = s.tested.traits.Threadsafe
	}
	outcome.Log = s.logged.take()
	outcome.Stdout = s.stdout.take()
	return outcome
}

func (s *server) configure(block string) error {
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	if err := s.useRegistered(); err != nil {
		return fmt.Errorf("the plugins that the test has registered: %w", err)
	}
	assembler := &assemble.Assembler{Host: s.host, Bus: bus.New(), CPUs: 1, Log: s.log}
	assembly, err := assembler.AssembleText("block", dir, fmt.Sprintf(pipelineText, strings.ReplaceAll(block, "\r\n", "\n")))
	if err != nil {
		return err
	}
	steps := assembly.Pipelines[0].Definition.Steps
	if len(steps) != 2 || steps[0].Stage == nil {
		return errors.New(`a test takes one block, such as filter "name" { ... }`)
	}
	stage := steps[0].Stage
	instance, err := stage.Plugin.NewInstance(0)
	if err != nil {
		return err
	}
	s.stage = stage
	s.tested = &tested{instance: instance, traits: stage.Plugin.Traits()}
	stage.Plugin = s.tested
	stage.Retry.Policy.Store(withoutWaiting(*stage.Retry.Policy.Load()))
	return nil
}

// useRegistered puts the test's plugins in the place of all others. A test that registers none gets the bundled ones.
func (s *server) useRegistered() error {
	registered := &program{test: s.test}
	hasPlugins, err := registered.hasPlugins()
	if err != nil || !hasPlugins {
		return err
	}
	return s.host.Substitute(registered)
}

// withoutWaiting keeps a destination that fails from slowing a test, or hanging it.
func withoutWaiting(policy retry.Policy) *retry.Policy {
	policy.Backoff = time.Microsecond
	policy.MaxBackoff = time.Microsecond
	if policy.OnExhausted == retry.Block {
		policy.OnExhausted = retry.DeadLetter
	}
	return &policy
}

// text collects what any goroutine writes.
type text struct {
	mu      sync.Mutex
	written strings.Builder
}

func (t *text) Write(data []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.written.Write(data)
}

func (t *text) take() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	defer t.written.Reset()
	return t.written.String()
}
