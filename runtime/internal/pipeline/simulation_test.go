package pipeline

// The simulation runs the core on a fake clock, with fake inputs, plugins and dead-letter
// queue, through a seeded schedule of reloads, stops, traps, outages and replays.
// This file has the schedule and the checks; simulation_fakes_test.go has the fakes.

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rs/zerolog"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/node/identity"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/queue"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/retry"
	"github.com/wasmpipe/wasmpipe/runtime/internal/plugin"
)

// make integration runs thousands more.
func TestSimulation(t *testing.T) { runSchedules(t, 0, 200) }

func runSchedules(t *testing.T, firstSeed, count int) {
	seen := map[string]int{}
	for seed := firstSeed; seed < firstSeed+count; seed++ {
		s := simulate(t, seed, oldFaults{})
		if len(s.violations) > 0 {
			t.Fatalf("seed %d:\n%s\nafter:\n%s", seed, strings.Join(s.violations, "\n"), strings.Join(s.history, "\n"))
		}
		for what := range s.seen {
			seen[what]++
		}
	}
	// A simulation in which nothing goes wrong would prove nothing.
	for _, what := range []string{"interrupted call", "trap", "refused push", "unsafe chunk", "full dead-letter queue", "replayed letter", "refused letter", "kept instance", "buffer"} {
		if seen[what] < count/100 {
			t.Errorf("only %d schedules had a %s", seen[what], what)
		}
	}
	t.Log(seen)
}

// oldFaults puts back two faults that the core once had.
type oldFaults struct {
	// positionalKeys has letters find their plugin by its id, which shifts when an earlier block is deleted.
	positionalKeys bool
	// hidesInterruption has a call that was cut short look like one that failed.
	hidesInterruption bool
}

func TestSimulationFindsOldFaults(t *testing.T) {
	for faults, want := range map[oldFaults]string{
		{positionalKeys: true}:    "more often than it was pushed",
		{hidesInterruption: true}: "is acknowledged but not safe",
	} {
		isFound := false
		for seed := 0; seed < 2000 && !isFound; seed++ {
			isFound = strings.Contains(strings.Join(simulate(t, seed, faults).violations, "\n"), want)
		}
		if !isFound {
			t.Errorf("%+v: no schedule found that an event %s", faults, want)
		}
	}
}

type simulation struct {
	t      *testing.T
	faults oldFaults
	// random belongs to the goroutine of the schedule.
	random  *rand.Rand
	blocks  []block
	made    int
	keys    identity.Table
	letters *fakeLetters
	history []string

	// The run under way.
	pipeline *Pipeline
	input    *Input
	source   *fakeSource
	plugins  map[block]*simulatedPlugin
	stats    map[string]*plugin.Stats
	giveUp   context.CancelFunc
	outcome  <-chan error
	beside   sync.WaitGroup

	mu     sync.Mutex
	chunks []*fakeChunk
	// outputs has the key of each output that is running. editedAt is when each was last added or given another condition.
	outputs    map[int]string
	editedAt   map[int]int
	conditions map[int]block
	edits      int
	isDown     map[int]bool
	isMended   bool
	pushes     map[string]int
	deliveries map[delivery]int
	dropped    map[string]bool
	seen       map[string]bool
	violations []string
}

type delivery struct {
	output  int
	message string
}

func simulate(t *testing.T, seed int, faults oldFaults) (s *simulation) {
	synctest.Test(t, func(t *testing.T) {
		s = &simulation{
			t: t, faults: faults, random: rand.New(rand.NewPCG(uint64(seed), 1)),
			editedAt: map[int]int{}, isDown: map[int]bool{}, pushes: map[string]int{}, deliveries: map[delivery]int{},
			dropped: map[string]bool{}, seen: map[string]bool{},
		}
		s.letters = newFakeLetters(s, []int{5, 1000, 1000}[s.random.IntN(3)])
		for range s.random.IntN(4) {
			s.add(abi.Filter)
		}
		for range 1 + s.random.IntN(3) {
			s.add(abi.Output)
		}
		s.start()
		for range 12 {
			s.act()
			time.Sleep(time.Duration(s.random.IntN(1500)) * time.Millisecond)
		}
		s.finish()
	})
	return s
}

func (s *simulation) act() {
	switch n := s.random.IntN(20); {
	case n < 8:
		s.push()
	case n < 13:
		s.edit()
		s.reload()
	case n < 15:
		s.stop(time.Duration(s.random.IntN(3000)) * time.Millisecond)
		s.edit()
		s.start()
	case n < 18:
		b := s.blocks[s.random.IntN(len(s.blocks))]
		s.log("block %d goes down or comes up", b.number)
		s.locked(func() { s.isDown[b.number] = !s.isDown[b.number] })
	default:
		s.log("replay")
		p := s.pipeline
		s.beside.Go(func() { s.replay(p) })
	}
}

func (s *simulation) log(format string, args ...any) {
	s.history = append(s.history, fmt.Sprintf(format, args...))
}

func (s *simulation) locked(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
}

func (s *simulation) note(what string) { s.locked(func() { s.seen[what] = true }) }

// violate needs the lock.
func (s *simulation) violate(format string, args ...any) {
	s.violations = append(s.violations, fmt.Sprintf(format, args...))
}

func (s *simulation) condition() string { return []string{"", "", "a", "b"}[s.random.IntN(4)] }

func (s *simulation) buffer() BufferSettings {
	return BufferSettings{
		WhenFull: []WhenFull{FullBlock, FullDeadLetter}[s.random.IntN(2)],
		BufferLimits: queue.BufferLimits{
			Senders: []int{0, 0, 1, 3}[s.random.IntN(4)], MaxBytes: []int64{200, 1 << 20}[s.random.IntN(2)],
			BatchEvents: 1 + s.random.IntN(12), BatchBytes: 1 << 20, BatchDelay: []time.Duration{0, 2 * time.Second}[s.random.IntN(2)],
		},
	}
}

func (s *simulation) add(kind abi.PluginKind) {
	s.made++
	b := block{
		number: s.made, kind: kind, when: s.condition(), inCase: s.condition(),
		isThreadsafe: s.random.IntN(3) > 0, isBroken: kind == abi.Output && s.random.IntN(3) == 0,
		delay:       []time.Duration{0, 10 * time.Millisecond, 3 * time.Second}[s.random.IntN(3)],
		onExhausted: []retry.Exhaustion{retry.Block, retry.DeadLetter}[s.random.IntN(2)],
		buffer:      s.buffer(),
	}
	s.blocks = slices.Insert(s.blocks, s.random.IntN(len(s.blocks)+1), b)
	s.log("add %+v", b)
}

// edit makes one change, as a user would between two reloads.
func (s *simulation) edit() {
	i := s.random.IntN(len(s.blocks))
	b := &s.blocks[i]
	switch s.random.IntN(7) {
	case 0:
		s.add([]abi.PluginKind{abi.Filter, abi.Output}[s.random.IntN(2)])
	case 1, 2:
		if len(s.blocks) > 1 {
			s.log("delete block %d", b.number)
			s.blocks = slices.Delete(s.blocks, i, i+1)
		}
	case 3:
		s.log("mend block %d", b.number)
		b.isBroken = false
	case 4:
		b.when = s.condition()
		b.inCase = s.condition()
		s.log("change to %+v", *b)
	case 5:
		b.buffer = s.buffer()
		s.log("change to %+v", *b)
	}
}

func (s *simulation) push() {
	c := &fakeChunk{isReplayable: s.random.IntN(3) > 0}
	s.mu.Lock()
	for i := range 1 + s.random.IntN(9) {
		marks := []string{"", "a", "b", "ab"}[s.random.IntN(4)]
		if n := s.random.IntN(30); n < len(allMarks) {
			marks += allMarks[n : n+1]
		}
		c.messages = append(c.messages, fmt.Sprintf("%d.%d:%s", len(s.chunks), i, marks))
	}
	s.chunks = append(s.chunks, c)
	s.mu.Unlock()
	s.log("push %v, replayable %v", c.messages, c.isReplayable)
	s.source.chunks <- c
}

func (s *simulation) start() {
	s.log("start")
	s.source = &fakeSource{s: s, chunks: make(chan *fakeChunk, 100)}
	for _, c := range s.chunks {
		if c.isReplayable && !c.isAcknowledged {
			s.source.chunks <- c
		}
	}
	s.input = NewInput("in", "fake", s.source, new(InputStats))
	s.plugins = nil
	s.stats = map[string]*plugin.Stats{}
	var err error
	if s.pipeline, err = Open(s.define(), Environment{Log: zerolog.Nop(), CPUs: 3, Now: time.Now, DeadLetters: s.letters}); err != nil {
		s.t.Fatal(err)
	}
	var abandon context.Context
	abandon, s.giveUp = context.WithCancel(context.Background())
	s.outcome = s.pipeline.Start(abandon)
}

func (s *simulation) reload() {
	s.log("reload")
	change, err := s.pipeline.Prepare(s.define())
	if err != nil {
		s.t.Fatal(err)
	}
	change.Commit()
}

func (s *simulation) replay(p *Pipeline) {
	result, _ := p.Replay(context.Background(), everything) // a reload or stop may end it
	if result.Done > 0 {
		s.note("replayed letter")
	}
	if len(result.Refused) > 0 {
		s.note("refused letter")
	}
}

func (s *simulation) stop(timeout time.Duration) {
	s.log("stop within %v", timeout)
	s.pipeline.Stop()
	giveUpAt := time.Now().Add(timeout)
	defer time.AfterFunc(timeout, s.giveUp).Stop()
	err := <-s.outcome
	s.giveUp()
	s.beside.Wait()

	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Now().After(giveUpAt) {
		s.violate("the stop ended %v after it gave up", time.Since(giveUpAt))
	}
	stats := &s.pipeline.Stats
	if (err != nil) != (stats.Lost.Load() > 0) {
		s.violate("the pipeline lost %d events, and ended with %v", stats.Lost.Load(), err)
	}
	if settled := stats.Filtered.Load(); settled != s.source.admitted {
		s.violate("%d events were admitted, and %d settled", s.source.admitted, settled)
	}
	if s.source.unanswered != 0 {
		s.violate("%d chunks got no answer", s.source.unanswered)
	}
	for b, p := range s.plugins {
		if p.open != 0 {
			s.violate("block %d has %d instances left open", b.number, p.open)
		}
	}
}

// finish mends everything, and checks that all that was owed arrives.
func (s *simulation) finish() {
	s.stop(time.Second)
	for i := range s.blocks {
		s.blocks[i].isBroken = false
	}
	clear(s.isDown)
	s.isMended = true
	s.letters.limit = 1000
	s.start()
	time.Sleep(10 * time.Minute)
	s.replay(s.pipeline)
	s.stop(time.Hour)
	for _, c := range s.chunks {
		if c.isAcknowledged {
			s.checkSafe(c)
		} else if c.isReplayable {
			s.violate("%v was never acknowledged", c.messages)
		}
	}
}

// checkSafe looks at the outputs that have had the same conditions since the chunk was pushed. It needs the lock.
func (s *simulation) checkSafe(c *fakeChunk) {
	for number, key := range s.outputs {
		for _, message := range c.messages {
			isOwed := s.editedAt[number] <= c.pushedAt && s.conditions[number].takes(message) && !s.dropped[message]
			if isOwed && s.deliveries[delivery{number, message}] == 0 && !s.letters.holds(message, key) {
				s.violate("%s is acknowledged but not safe for output %d", message, number)
			}
		}
	}
}

// noteDelivery needs the lock. The fakes report exactly what they did, so nothing excuses a repeat.
func (s *simulation) noteDelivery(to block, message string) {
	if !to.takes(message) {
		s.violate("%s reached output %d, whose conditions it does not meet", message, to.number)
	}
	d := delivery{to.number, message}
	s.deliveries[d]++
	if s.deliveries[d] > s.pushes[message] {
		s.violate("%s reached output %d more often than it was pushed", message, to.number)
	}
}
