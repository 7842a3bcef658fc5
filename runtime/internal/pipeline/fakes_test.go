package pipeline

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/problem"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/retry"
	"github.com/wasmpipe/wasmpipe/runtime/internal/plugin"
	"github.com/wasmpipe/wasmpipe/runtime/internal/storage/dlq"
)

var messagePath = event.Path{event.KeyMessage}

func message(e *event.Event) string { return string([]byte(e.Get(messagePath).Text())) }

func numbered(n int) []string {
	lines := make([]string, n)
	for i := range lines {
		lines[i] = fmt.Sprint(i)
	}
	return lines
}

// fakePlugin runs call on every instance, and counts them.
type fakePlugin struct {
	traits    plugin.Traits
	call      func(ctx context.Context, c *plugin.Call) error
	reset     func()
	instances atomic.Int64
}

func (p *fakePlugin) Traits() plugin.Traits { return p.traits }

func (p *fakePlugin) NewInstance(int) (plugin.Instance, error) {
	p.instances.Add(1)
	return fakeInstance{p}, nil
}

type fakeInstance struct{ plugin *fakePlugin }

func (i fakeInstance) Call(ctx context.Context, c *plugin.Call) error {
	err := i.plugin.call(ctx, c)
	if err != nil {
		i.Reset()
	}
	return err
}

func (i fakeInstance) Reset() {
	if i.plugin.reset != nil {
		i.plugin.reset()
	}
}

func (fakeInstance) Close() {}

func newStage(id string, kind abi.PluginKind, call func(context.Context, *plugin.Call) error) *Stage {
	s := &Stage{
		ID: id, Key: id, Name: id, Kind: kind, OnError: ErrorDeadLetter, Stats: new(plugin.Stats),
		Plugin: &fakePlugin{traits: plugin.Traits{Threadsafe: true}, call: call},
	}
	policy := retry.Default()
	policy.Backoff, policy.MaxBackoff = time.Millisecond, time.Millisecond
	s.Retry.Policy.Store(&policy)
	return s
}

func fake(s *Stage) *fakePlugin { return s.Plugin.(*fakePlugin) }

func eachEvent(id string, filter func(c *plugin.Call, i int) error) *Stage {
	return newStage(id, abi.Filter, func(_ context.Context, c *plugin.Call) error {
		for i := range c.Given {
			if err := filter(c, i); err != nil {
				return err
			}
		}
		return nil
	})
}

// collector is an output that delivers everything.
type collector struct {
	*Stage
	mu       sync.Mutex
	messages []string
	events   []string
	batches  []int
}

func newCollector(id string) *collector {
	out := new(collector)
	out.Stage = newStage(id, abi.Output, func(_ context.Context, c *plugin.Call) error {
		out.mu.Lock()
		defer out.mu.Unlock()
		out.batches = append(out.batches, c.Given)
		for i, e := range c.Events {
			out.messages, out.events = append(out.messages, message(e)), append(out.events, string(e.AppendJSON(nil)))
			c.Verdicts[i] = plugin.Delivered
		}
		return nil
	})
	return out
}

// lines is an input that pushes its lines as one chunk.
type lines struct {
	texts      []string
	replayable bool
	// staysOpen keeps the input from ending.
	staysOpen bool
	acks      chan error
}

func (*lines) Open() error  { return nil }
func (*lines) Close() error { return nil }

func (l *lines) Run(ctx context.Context, sink record.Sink) error {
	c := record.Chunk{Source: &record.Source{Replayable: l.replayable}, Done: func(err error) { l.acks <- err }}
	for _, text := range l.texts {
		c.Append(record.Text, []byte(text), 0)
	}
	err := sink.Push(&c)
	if l.staysOpen {
		<-ctx.Done()
	}
	return err
}

// has is the condition that the message contains a text.
type has string

func (h has) NewEvaluator(func(string)) func(*event.Event) bool {
	return func(e *event.Event) bool { return strings.Contains(message(e), string(h)) }
}

func (h has) Screen() (event.Path, func(*event.Event) bool) { return messagePath, h.NewEvaluator(nil) }

func (h has) Canonical() string { return string(h) }

type lockedBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(p)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.String()
}

// rig is a pipeline under test, on a machine with four CPUs.
type rig struct {
	*Definition
	t             *testing.T
	input         *lines
	log           lockedBuffer
	dir, queueDir string
	closeLetters  func()
	letterOptions dlq.Options
	problems      problem.List
	pipeline      *Pipeline
	stop, abandon context.CancelFunc
	finished      <-chan error
}

func newRig(t *testing.T, texts []string, stages ...*Stage) *rig {
	r := &rig{t: t, input: &lines{texts: texts, acks: make(chan error, 1)}, dir: t.TempDir() + "/letters"}
	r.Definition = &Definition{
		Name: "main", Workers: 1, BatchSize: 125, BatchDelay: time.Hour, QueueMaxBytes: 1 << 20,
		Inputs: []*Input{NewInput("in", "lines", r.input, new(InputStats))},
	}
	for _, stage := range stages {
		r.Steps = append(r.Steps, Step{Stage: stage})
	}
	return r
}

func (r *rig) start() {
	r.t.Helper()
	log := zerolog.New(&r.log)
	letters, err := dlq.Open(r.dir, r.letterOptions, log)
	if err != nil {
		r.t.Fatal(err)
	}
	r.closeLetters = sync.OnceFunc(func() { letters.Close() })
	r.t.Cleanup(r.closeLetters)
	env := Environment{Log: log, CPUs: 4, Now: time.Now, DeadLetters: letters, Problems: &r.problems, QueueDir: r.queueDir, BuffersDir: r.dir + "-buffers"}
	if r.pipeline, err = Open(r.Definition, env); err != nil {
		r.t.Fatal(err)
	}
	abandon, giveUp := context.WithCancel(context.Background())
	r.stop, r.abandon, r.finished = r.pipeline.Stop, giveUp, r.pipeline.Start(abandon)
}

func (r *rig) wait() {
	r.t.Helper()
	select {
	case err := <-r.finished:
		if err != nil {
			r.t.Fatal(err)
		}
	case <-time.After(time.Minute):
		r.t.Fatalf("the pipeline did not finish:\n%s", r.log.String())
	}
}

func (r *rig) run() {
	r.t.Helper()
	r.start()
	r.wait()
}

func (r *rig) letters() (letters []dlq.Letter, messages []string) {
	r.t.Helper()
	err := dlq.List(r.dir, func(l dlq.Letter) error {
		e, err := event.NewArena().Restore(string(l.Event))
		if err == nil {
			letters, messages = append(letters, l), append(messages, message(e))
		}
		return err
	})
	if err != nil {
		r.t.Fatal(err)
	}
	return letters, messages
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("never happened:", what)
		}
	}
}

func expect(t *testing.T, what string, got, want any) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
