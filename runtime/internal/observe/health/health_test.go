package health

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/monitor"
	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/problem"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline"
	"github.com/wasmpipe/wasmpipe/runtime/internal/plugin"
)

// rig is a checker of made-up counters, for one worker, a filter and two outputs.
type rig struct {
	t       *testing.T
	checker *checker
	list    problem.List
	log     strings.Builder
	now     monitor.Snapshot
	stages  []*pipeline.Stage

	lookup, search, archive *monitor.Stage
}

func newRig(t *testing.T) *rig {
	r := &rig{t: t}
	r.now.At = time.Now()
	r.now.Letters.MaxBytes = 1000
	r.now.Stages = []monitor.Stage{{ID: "lookup", Kind: abi.Filter}, {ID: "search", Kind: abi.Output}, {ID: "archive", Kind: abi.Output}}
	for i, s := range r.now.Stages {
		r.now.Stages[i].Live = new(plugin.Stats)
		r.stages = append(r.stages, &pipeline.Stage{ID: s.ID})
	}
	r.lookup, r.search, r.archive = &r.now.Stages[0], &r.now.Stages[1], &r.now.Stages[2]
	r.checker = newChecker("main", &r.list, zerolog.New(&r.log))
	r.checker.last = r.snapshot()
	return r
}

func (r *rig) snapshot() *monitor.Snapshot {
	s := r.now
	s.Stages = slices.Clone(s.Stages)
	return &s
}

// pass lets time go by, with each change made in every period.
func (r *rig) pass(length time.Duration, changes ...func()) {
	for range length / monitor.Period {
		for _, change := range changes {
			change()
		}
		r.now.At = r.now.At.Add(monitor.Period)
		r.now.WorkerTime += monitor.Period
		r.checker.check(r.snapshot(), r.stages)
	}
}

func (r *rig) want(when string, want ...string) {
	r.t.Helper()
	var got []string
	for _, p := range r.list.Current() {
		got = append(got, strings.TrimSpace(p.Plugin+" "+p.Code))
		if p.Cause == "" {
			r.t.Errorf("%s: %s has no cause", when, p.Code)
		}
	}
	slices.Sort(got)
	if !slices.Equal(got, want) {
		r.t.Errorf("%s: got %q, want %q", when, got, want)
	}
}

func delivers(s *monitor.Stage, n int64) func() {
	return func() {
		s.Out += n
		s.LastFailure = ""
		s.Rejections = 0
	}
}

func fails(s *monitor.Stage) func() { return func() { s.LastFailure = "connection refused" } }

func (r *rig) rejects(s *monitor.Stage, n int64) func() {
	return func() {
		s.Live.NoteRejected("HTTP 400")
		s.Rejected += n
		s.Rejections += n
		s.DeadLettered += n
		r.now.Letters.Letters += n
	}
}

func TestAnOutputIsDownUntilItDeliversAgain(t *testing.T) {
	r := newRig(t)
	r.pass(time.Second, fails(r.search), fails(r.archive), func() { r.search.Dropped++ })
	r.want("once an event is given up", "search output_down")
	r.pass(time.Hour)
	r.want("after an hour without events", "archive output_down", "search output_down")
	r.pass(time.Second, delivers(r.search, 1))
	r.want("after one has delivered", "archive output_down")
	if got := strings.Count(r.log.String(), "\n"); got != 3 {
		t.Errorf("want two starts and an end in the log: %s", &r.log)
	}
}

func TestFailuresThatRetriesMendAreNoOutage(t *testing.T) {
	r := newRig(t)
	r.pass(time.Second, fails(r.search))
	r.pass(time.Second, delivers(r.search, 1))
	r.pass(time.Minute, delivers(r.search, 1), fails(r.search))
	if r.log.Len() > 0 {
		t.Error(&r.log)
	}
}

func TestAReloadEndsOnlyTheProblemsOfWhatItChanges(t *testing.T) {
	r := newRig(t)
	r.pass(2*time.Second, fails(r.lookup), fails(r.search), fails(r.archive))
	r.now.Generation = "unrelated"
	r.pass(time.Second)
	r.want("after a reload of something else", "archive output_down", "lookup plugin_failing", "search output_down")

	r.now.Generation = "mended"
	r.stages = []*pipeline.Stage{r.stages[0], {ID: "search", Fingerprint: "another url"}}
	r.now.Stages = r.now.Stages[:2]
	r.search.LastFailure = ""
	r.pass(time.Second)
	r.want("with one changed and one removed", "lookup plugin_failing")
}

func TestAFailingFilterMustPassAnEventToBeWell(t *testing.T) {
	r := newRig(t)
	r.lookup.Unhealthy = true
	r.pass(time.Second)
	r.lookup.Unhealthy = false // as when an event goes around it
	r.pass(time.Minute)
	r.want("with no event for it", "lookup plugin_failing")
	r.pass(time.Second, func() { r.lookup.Dropped++ })
	r.want("once it has chosen to drop one")
}

func TestRejections(t *testing.T) {
	r := newRig(t)
	r.pass(time.Minute, delivers(r.search, 1000), r.rejects(r.search, 1))
	r.want("with one in a thousand")
	for range 5 {
		r.pass(19*time.Second, r.rejects(r.search, 100))
		r.want("with 19 of 20", "search events_rejected")
		r.pass(time.Second, delivers(r.search, 100))
		r.want("just after the twentieth", "search events_rejected")
	}
	r.pass(time.Hour)
	r.want("after an hour without events", "search events_rejected")
	r.pass(time.Second, delivers(r.search, 1))
	r.want("after a later delivery")

	r.pass(settleTime, r.rejects(r.search, 1))
	r.want("with all rejected", "search events_rejected", "search output_down")
	r.now.Letters.Letters = 0
	r.pass(time.Second)
	r.want("after a purge", "search output_down")
}

func TestBusyWorkers(t *testing.T) {
	r := newRig(t)
	busy := func() { r.now.Busy += monitor.Period }
	finishes := func() { r.now.Filtered++ }
	r.pass(59*time.Second, busy, finishes)
	r.want("within a minute")
	r.pass(10*time.Minute, busy, finishes)
	r.want("while they finish batches", "workers_saturated")
	r.pass(5*time.Minute, busy)
	r.want("when they finish none", "workers_blocked")
	if got := problem.StatusOf(r.list.Current()); got != problem.Red {
		t.Errorf("the status is %v", got)
	}
	r.pass(10*time.Second, finishes)
	r.want("once they have time to spare")
}

func TestWritingLettersIsNotWaitingForRoom(t *testing.T) {
	r := newRig(t)
	waits := func() { r.search.DeadLetterWait += monitor.Period }
	writes := func() { r.now.DeadLettered++ }
	r.pass(time.Second, waits, writes)
	r.want("with room")
	r.now.Letters.Bytes = 990
	r.pass(time.Second, waits)
	r.want("without", "dead_letters_full")
	r.pass(time.Second, writes)
	r.want("when the wait is over")
}
