package pipeline

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/node/identity"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/queue"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/retry"
	"github.com/wasmpipe/wasmpipe/runtime/internal/plugin"
	"github.com/wasmpipe/wasmpipe/runtime/internal/storage/dlq"
)

// What a message's marks make the simulated plugins do.
const (
	trapsFilter = "T"
	trapsOutput = "X"
	isDropped   = "D"
	isRejected  = "R"
	isParked    = "P"
	allMarks    = trapsFilter + trapsOutput + isDropped + isRejected + isParked
)

// block is a filter or output as a user has written it, with no id. Only the simulation knows its number.
type block struct {
	number int
	kind   abi.PluginKind
	// when and inCase are what a message must contain.
	when, inCase           string
	isThreadsafe, isBroken bool
	delay                  time.Duration
	onExhausted            retry.Exhaustion
	// buffer counts only for an output, and only if it has senders.
	buffer BufferSettings
}

func (b block) takes(message string) bool {
	return strings.Contains(message, b.when) && strings.Contains(message, b.inCase)
}

// define does for the blocks what the configuration and the node do for real ones.
func (s *simulation) define() *Definition {
	var described []identity.Block
	counts := map[abi.PluginKind]int{}
	for _, b := range s.blocks {
		counts[b.kind]++
		described = append(described, identity.Block{
			ID: fmt.Sprint(b.kind, "_", counts[b.kind]), Kind: string(b.kind), Name: "fake", Condition: b.when + "/" + b.inCase,
			Settings: map[string]string{"url": fmt.Sprint(b.number, b.isBroken)},
		})
	}
	assignment := s.keys.Assign(described)
	assignment.Commit()
	keys := assignment.Keys()

	d := &Definition{
		Name: "main", Workers: s.random.IntN(4), BatchSize: 1 + s.random.IntN(6), BatchDelay: 50 * time.Millisecond,
		QueueMaxBytes: 1 << 20, SweepPeriod: []time.Duration{2 * time.Second, time.Minute}[s.random.IntN(2)], Inputs: []*Input{s.input},
	}
	if s.isMended {
		d.SweepPeriod = 5 * time.Minute
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.edits++
	before := s.conditions
	running := s.plugins
	s.outputs = map[int]string{}
	s.conditions = map[int]block{}
	s.plugins = map[block]*simulatedPlugin{}
	for i, b := range s.blocks {
		id := described[i].ID
		stage := &Stage{ID: id, Key: keys[id], Name: "fake", Kind: b.kind, OnError: ErrorDeadLetter}
		if s.faults.positionalKeys {
			stage.Key = id
		}
		s.stats[stage.Key] = cmp.Or(s.stats[stage.Key], new(plugin.Stats))
		stage.Stats = s.stats[stage.Key]
		policy := retry.Default()
		policy.OnExhausted = b.onExhausted
		stage.Retry.Policy.Store(&policy)

		s.plugins[b] = &simulatedPlugin{s: s, block: b}
		if old := running[b]; old != nil && b.kind == abi.Filter && !b.isThreadsafe {
			s.plugins[b] = old
			s.seen["kept instance"] = true
		}
		stage.Plugin = s.plugins[b]
		if b.kind == abi.Output {
			if b.buffer.Senders > 0 {
				stage.Buffer = &b.buffer
				s.seen["buffer"] = true
			}
			s.outputs[b.number] = stage.Key
			s.conditions[b.number] = b
			if old, ok := before[b.number]; !ok || old.when != b.when || old.inCase != b.inCase {
				s.editedAt[b.number] = s.edits + 1 // the old workers may still take a chunk that is pushed during the reload
			}
		} else if b.delay > 0 {
			stage.OnError = ErrorDrop
		}

		if b.when != "" {
			stage.When = has(b.when)
		}
		step := Step{Stage: stage}
		if b.inCase != "" {
			step = Step{Cases: []Case{{When: has(b.inCase), Steps: []Step{step}}}}
		}
		d.Steps = append(d.Steps, step)
	}
	if s.edits == 1 {
		clear(s.editedAt)
	}
	return d
}

type simulatedPlugin struct {
	s *simulation
	block
	// open counts the instances. The simulation's lock guards it.
	open int
}

func (p *simulatedPlugin) Traits() plugin.Traits { return plugin.Traits{Threadsafe: p.isThreadsafe} }

func (p *simulatedPlugin) NewInstance(int) (plugin.Instance, error) {
	p.s.mu.Lock()
	defer p.s.mu.Unlock()
	p.open++
	if p.open > 1 && !p.isThreadsafe {
		p.s.violate("block %d is not threadsafe, and has a second instance", p.number)
	}
	return &simulatedInstance{simulatedPlugin: p}, nil
}

type simulatedInstance struct {
	*simulatedPlugin
	isUnavailable atomic.Bool
}

func (*simulatedInstance) Reset() {}

func (i *simulatedInstance) Close() {
	i.isUnavailable.Store(true)
	i.s.locked(func() { i.open-- })
}

func (i *simulatedInstance) Call(ctx context.Context, c *plugin.Call) error {
	s := i.s
	if i.isUnavailable.Swap(true) {
		s.locked(func() { s.violate("an instance of block %d was called while in use or closed", i.number) })
	}
	defer i.isUnavailable.Store(false)
	isCutShort := i.delay > 0 && !retry.Sleep(ctx, i.delay, nil)

	s.mu.Lock()
	defer s.mu.Unlock()
	for n, e := range c.Events {
		switch {
		case isCutShort:
			s.seen["interrupted call"] = true
			c.Interrupted = !s.faults.hidesInterruption
			c.Judge(n, map[abi.PluginKind]plugin.Verdict{abi.Filter: plugin.Failed, abi.Output: plugin.Retryable}[i.kind], "cut short")
		case i.isBroken || s.isDown[i.number]:
			c.Judge(n, plugin.Retryable, "down")
		case i.traps(message(e)):
			s.seen["trap"] = true
			return errors.New("trap")
		case i.kind == abi.Output:
			i.deliver(c, n)
		case strings.Contains(message(e), isDropped):
			s.dropped[message(e)] = true
			e.Dropped = true
		}
	}
	return nil
}

// traps is never true of a filter that waits, whose on_error is to drop.
func (i *simulatedInstance) traps(message string) bool {
	if i.kind == abi.Filter {
		return !i.s.isMended && i.delay == 0 && strings.Contains(message, trapsFilter)
	}
	return !i.s.isMended && strings.Contains(message, trapsOutput)
}

func (i *simulatedInstance) deliver(c *plugin.Call, n int) {
	switch message := message(c.Events[n]); {
	case !i.s.isMended && strings.Contains(message, isRejected):
		c.Judge(n, plugin.Rejected, "bad event")
	case !i.s.isMended && strings.Contains(message, isParked):
		c.Judge(n, plugin.Parked, "unclear")
	default:
		c.Verdicts[n] = plugin.Delivered
		i.s.noteDelivery(i.block, message)
	}
}

type fakeChunk struct {
	messages                     []string
	isReplayable, isAcknowledged bool
	// pushedAt is the count of edits when it was last pushed.
	pushedAt int
}

// fakeSource pushes the chunks that it is given. The simulation's lock guards its counts.
type fakeSource struct {
	s          *simulation
	chunks     chan *fakeChunk
	admitted   int64
	unanswered int
}

func (*fakeSource) Open() error  { return nil }
func (*fakeSource) Close() error { return nil }

func (f *fakeSource) Run(ctx context.Context, sink record.Sink) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case c := <-f.chunks:
			if err := f.push(c, sink); err != nil {
				return err
			}
		}
	}
}

func (f *fakeSource) push(c *fakeChunk, sink record.Sink) error {
	s := f.s
	chunk := record.Chunk{Source: &record.Source{Replayable: c.isReplayable}, Done: func(err error) { s.locked(func() { f.answer(c, err) }) }}
	s.locked(func() {
		c.pushedAt = s.edits
		f.unanswered++
		for _, message := range c.messages {
			s.pushes[message]++
			chunk.Append(record.Text, []byte(message), 0)
		}
	})
	err := sink.Push(&chunk)

	s.mu.Lock()
	defer s.mu.Unlock()
	admitted := len(c.messages)
	if refusal, ok := errors.AsType[*queue.RefusedError](err); ok {
		s.seen["refused push"] = true
		f.unanswered--
		admitted = refusal.Admitted
	}
	f.admitted += int64(admitted)
	return err
}

func (f *fakeSource) answer(c *fakeChunk, err error) {
	f.unanswered--
	switch {
	case f.unanswered < 0 || c.isAcknowledged:
		f.s.violate("%v got a second answer", c.messages)
	case err != nil:
		f.s.seen["unsafe chunk"] = true
	default:
		c.isAcknowledged = true
		f.s.checkSafe(c)
	}
}

// fakeLetters is a dead-letter queue in memory, which holds up to limit letters. The simulation's lock guards it.
type fakeLetters struct {
	s       *simulation
	limit   int
	letters []*dlq.Letter
	// removed is closed and replaced when letters go.
	removed chan struct{}
}

func newFakeLetters(s *simulation, limit int) *fakeLetters {
	return &fakeLetters{s: s, limit: limit, removed: make(chan struct{})}
}

// holds reports whether a letter of the message may yet reach the output with that key. It needs the lock.
func (q *fakeLetters) holds(message, key string) bool {
	return slices.ContainsFunc(q.letters, func(l *dlq.Letter) bool {
		return bytes.Contains(l.Event, []byte(`"`+message+`"`)) && (l.Kind != string(abi.Output) || l.Key == key)
	})
}

func (q *fakeLetters) add(letters []dlq.Letter, limit int) (written int, removed <-chan struct{}) {
	q.s.mu.Lock()
	defer q.s.mu.Unlock()
	for _, l := range letters {
		if len(q.letters) >= limit {
			q.s.seen["full dead-letter queue"] = true
			break
		}
		q.letters = append(q.letters, &l)
		written++
	}
	return written, q.removed
}

func (q *fakeLetters) Write(ctx context.Context, letters []dlq.Letter) error {
	for written := 0; ; {
		n, removed := q.add(letters[written:], q.limit)
		written += n
		if written == len(letters) {
			return nil
		}
		select {
		case <-removed:
		case <-ctx.Done():
			return &dlq.WriteError{Written: written, Err: ctx.Err()}
		}
	}
}

func (q *fakeLetters) WriteNow(letters []dlq.Letter) error {
	q.add(letters, math.MaxInt)
	return nil
}

func (q *fakeLetters) WriteFitting(letters []dlq.Letter) (int, error) {
	written, _ := q.add(letters, q.limit)
	if written < len(letters) {
		return written, dlq.ErrFull
	}
	return written, nil
}

func (q *fakeLetters) Visit(ctx context.Context, pageSize int, visit func([]dlq.Letter) ([]bool, error)) error {
	var present []*dlq.Letter
	q.s.locked(func() { present = slices.Clone(q.letters) })
	for held := range slices.Chunk(present, pageSize) {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		var page []dlq.Letter
		for _, l := range held {
			page = append(page, *l)
		}
		remove, err := visit(page)
		q.s.locked(func() {
			q.letters = slices.DeleteFunc(q.letters, func(l *dlq.Letter) bool {
				i := slices.Index(held, l)
				return i >= 0 && i < len(remove) && remove[i]
			})
			close(q.removed)
			q.removed = make(chan struct{})
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (q *fakeLetters) Stats() dlq.Stats {
	q.s.mu.Lock()
	defer q.s.mu.Unlock()
	return dlq.Stats{Letters: int64(len(q.letters))}
}

func (*fakeLetters) Dir() string { return "" }

func (*fakeLetters) Summary() (dlq.Summary, error) { return dlq.Summary{}, errors.ErrUnsupported }

func (*fakeLetters) LetterAt(dlq.Place) (dlq.Letter, error) {
	return dlq.Letter{}, errors.ErrUnsupported
}
