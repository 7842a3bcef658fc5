package diagnose

import (
	"strings"
	"testing"
	"time"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/monitor"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline"
)

const (
	cpus = 4
	ms   = time.Millisecond
)

// sample is a made-up second in a pipeline, with its stages by name.
type sample struct {
	*monitor.Interval
	grok, lookup, search *monitor.Stage
}

// newSample has two workers that passed 1,000 events in no time at all.
func newSample() sample {
	v := &monitor.Interval{Length: time.Second}
	v.Workers = 2
	v.BatchSize = 125
	v.In = 1000
	v.Filtered = 1000
	v.Queue.MaxBytes = 100
	v.Inputs = []monitor.Input{{ID: "quiet", Out: 1}, {ID: "loud", Out: 999}}
	v.Stages = []monitor.Stage{
		{ID: "grok", Kind: abi.Filter, Threadsafe: true, In: 1000, Out: 1000},
		{ID: "lookup", Kind: abi.Filter, Threadsafe: true, In: 1000, Out: 1000},
		{ID: "search", Name: "elasticsearch", Kind: abi.Output, Threadsafe: true, In: 1000, Out: 1000},
	}
	return sample{v, &v.Stages[0], &v.Stages[1], &v.Stages[2]}
}

// compute has the workers spend time in a stage.
func (s sample) compute(stage *monitor.Stage, spent time.Duration) {
	stage.Busy += spent
	s.Busy += spent
}

// wait has the workers spend time in a stage that is asleep or waits for I/O.
func (s sample) wait(stage *monitor.Stage, spent time.Duration) {
	s.compute(stage, spent)
	stage.Waiting += spent
}

// send gives the output a buffer, whose senders spend time waiting for the destination.
func (s sample) send(senders int, spent time.Duration) {
	s.search.Buffer = &pipeline.BufferStats{Senders: senders}
	s.search.Busy += spent
	s.search.Waiting += spent
}

func TestSendersAreNotWorkers(t *testing.T) {
	for spent, want := range map[time.Duration]string{2000 * ms: "The pipeline keeps up", 3900 * ms: "Raise the buffer's senders from 4"} {
		s := newSample()
		s.WorkerTime = 2 * time.Second
		s.send(4, spent)
		if got := Of(s.Interval, cpus); !strings.HasPrefix(got.Advice, want) {
			t.Errorf("with senders busy for %v: %+v", spent, got)
		}
	}
}

// backOff has the workers wait between a stage's attempts.
func (s sample) backOff(stage *monitor.Stage, spent time.Duration) {
	s.compute(stage, spent)
	stage.BackingOff += spent
}

func (s sample) waitForRoom(stage *monitor.Stage, spent time.Duration) {
	stage.DeadLetterWait += spent
	s.Busy += spent
	s.Letters.Bytes = 99
	s.Letters.MaxBytes = 100
}

func finishNothing(stage *monitor.Stage) {
	stage.In = 0
	stage.Out = 0
}

func (s sample) failOutput() {
	s.backOff(s.search, 2000*ms)
	s.search.Out = 0
	s.search.Retries = 7
	s.search.LastFailure = "HTTP 503."
}

func (s sample) holdToOne() {
	s.Workers = 1
	s.IsHeldToOne = true
	s.lookup.Threadsafe = false
}

// scenario is a change to the sample, the plugin to blame for it, and parts of the evidence and of the advice.
type scenario struct {
	name, plugin, evidence, advice string
	change                         func(sample)
}

func check(t *testing.T, verdict Verdict, scenarios []scenario) {
	for _, c := range scenarios {
		t.Run(c.name, func(t *testing.T) {
			s := newSample()
			c.change(s)
			s.WorkerTime = time.Duration(s.Workers) * s.Length
			d := Of(s.Interval, cpus)
			if d.Verdict != verdict || d.Plugin != c.plugin || !strings.Contains(d.Evidence, c.evidence) || !strings.Contains(d.Advice, c.advice) {
				t.Errorf("got %+v\nwant %s on %s, with %q and %q", d, verdict, c.plugin, c.evidence, c.advice)
			}
		})
	}
}

func TestInputLimited(t *testing.T) {
	check(t, InputLimited, []scenario{
		{"idle workers", "loud", "1,000 events a second come in, and the workers are idle 100%", "keeps up", func(sample) {}},
		{"workers just under three quarters busy", "loud", "idle 26%", "keeps up", func(s sample) { s.compute(s.grok, 1480*ms) }},
		{"the inputs have ended", "loud", "has drained", "nothing to change", func(s sample) { s.IsFinished = true }},
		{"a slow disk", "loud", "80% of the time on writing to the persisted queue", "faster disk", func(s sample) {
			s.Queue.Dir = "queue"
			s.Pushing = 800 * ms
			s.compute(s.grok, 1200*ms)
		}},
		{"no CPU left for reading", "loud", "uses 3.8 of 4 CPUs", "Add CPUs", func(s sample) { s.CPU = 3800 * ms }},
		{"dead letters are mentioned", "loud", "But 1 event went to the dead-letter queue", "dlq list", func(s sample) { s.DeadLettered = 1 }},
		{"a few rejections are no outage", "loud", "idle", "keeps up", func(s sample) {
			s.compute(s.search, ms)
			s.search.Out = 0
			s.search.Rejections = 9
		}},
		{"an old failure of an output that had no work", "loud", "idle", "keeps up", func(s sample) {
			finishNothing(s.search)
			s.search.LastFailure = "HTTP 503"
		}},
		{"one worker with time to spare", "loud", "idle 50%", "keeps up", func(s sample) {
			s.holdToOne()
			s.compute(s.lookup, 500*ms)
		}},
		{"a filter that is always busy dropping is not stuck", "loud", "idle 50%", "keeps up", func(s sample) {
			s.compute(s.grok, 1000*ms)
			s.grok.Out = 0
			s.grok.Dropped = 1000
		}},
		{"decoding outweighs the plugins", "loud", `Decoding what input "loud" reads`, "plainer codec", func(s sample) {
			s.Busy = 1200 * ms
			s.compute(s.grok, 700*ms)
		}},
		{"senders wait for a batch to fill, and not for the output", "loud", "idle 95%", "keeps up", func(s sample) {
			s.Awaiting = 1000 * ms
			s.wait(s.search, 100*ms)
		}},
		{"senders are answered by a persisted queue", "loud", "idle 50%", "keeps up", func(s sample) {
			s.Queue.Dir = "queue"
			s.Awaiting = 1000 * ms
			s.wait(s.search, 1000*ms)
		}},
		{"only decoding", "loud", "Decoding", "plainer codec", func(s sample) { s.Busy = 2000 * ms }},
	})
}

func TestFilterCPU(t *testing.T) {
	check(t, FilterCPU, []scenario{
		{"workers three quarters busy", "grok", `75% of their time in filter "grok", 1.5ms an event`, "Raise workers from 2 to 4", func(s sample) {
			s.compute(s.grok, 1500*ms)
		}},
		{"half busy while inputs wait for the memory queue", "grok", "inputs wait for it 50%", "Raise workers", func(s sample) {
			s.compute(s.grok, 1000*ms)
			s.Pushing = 500 * ms
		}},
		{"light filters together outweigh an output", "lookup", "30% of their time", `make "lookup" cheaper`, func(s sample) {
			s.compute(s.grok, 500*ms)
			s.compute(s.lookup, 600*ms)
			s.wait(s.search, 800*ms)
		}},
		{"no CPU left", "grok", "uses 3.9 of 4 CPUs", "Add CPUs", func(s sample) {
			s.compute(s.grok, 2000*ms)
			s.CPU = 3900 * ms
		}},
		{"a worker for each CPU", "grok", "100% of their time", "a worker for each CPU already", func(s sample) {
			s.Workers = cpus
			s.compute(s.grok, 4000*ms)
		}},
		{"faults", "grok", "trapped or timed out 3 times", "Each fault costs", func(s sample) {
			s.compute(s.grok, 2000*ms)
			s.grok.Faults = 3
		}},
		{"one worker of two stuck", "grok", "held a batch for all of 1s", "wasmpipe tap", func(s sample) {
			s.compute(s.grok, 1000*ms)
			finishNothing(s.grok)
		}},
		{"a shared instance with time to spare", "grok", "70% of their time", "Raise workers", func(s sample) {
			s.lookup.Threadsafe = false
			s.compute(s.lookup, 500*ms)
			s.compute(s.grok, 1400*ms)
		}},
	})
}

func TestFilterBlocked(t *testing.T) {
	check(t, FilterBlocked, []scenario{
		{"waiting outweighs computing", "lookup", `55% of their time in filter "lookup", asleep`, "raise workers, to 4", func(s sample) {
			s.compute(s.grok, 900*ms)
			s.wait(s.lookup, 1100*ms)
		}},
		{"one sender waits for each answer", "lookup", "keeps them waiting", "have the filter wait less", func(s sample) {
			s.Awaiting = 1000 * ms
			s.wait(s.lookup, 980*ms)
		}},
		{"backed off", "lookup", "failed several whole batches", "Mend it", func(s sample) { s.backOff(s.lookup, 2000*ms) }},
		{"one worker of two stuck", "lookup", "finished no event", "asleep or waiting", func(s sample) {
			s.wait(s.lookup, 1000*ms)
			finishNothing(s.lookup)
		}},
		{"no room for its dead letters", "grok", "dead-letter queue, which is 99% full", "purge", func(s sample) { s.waitForRoom(s.grok, 1200*ms) }},
	})
}

func TestOutputSlow(t *testing.T) {
	check(t, OutputSlow, []scenario{
		{"waiting for the destination", "search", "90% of that is waiting for the destination", "Give it a buffer {}", func(s sample) {
			s.wait(s.search, 1800*ms)
			s.compute(s.search, 200*ms)
		}},
		{"one sender waits for each answer", "search", "keeps them waiting 98% of the time", "waits for each answer", func(s sample) {
			s.Awaiting = 1000 * ms
			s.wait(s.search, 980*ms)
		}},
		{"one sender waits behind a memory buffer", "search", "keeps them waiting 98% of the time", "persisted", func(s sample) {
			s.Awaiting = 1000 * ms
			s.send(4, 980*ms)
		}},
		{"some requests fail", "search", "50% of that is waits between retries", "may make it worse", func(s sample) {
			s.wait(s.search, 1000*ms)
			s.backOff(s.search, 1000*ms)
			s.search.LastFailure = "HTTP 503"
		}},
		{"encoding", "search", "Most of that is encoding", "Removing fields", func(s sample) { s.compute(s.search, 2000*ms) }},
		{"a slower pipeline downstream", "search", "100% of their time", "pipeline that it sends to", func(s sample) {
			s.wait(s.search, 2000*ms)
			s.search.Name = "pipeline"
		}},
		{"no answer yet", "search", "finished no batch in 1s", "request_timeout", func(s sample) {
			s.wait(s.search, 2000*ms)
			finishNothing(s.search)
		}},
		{"no answer yet for one worker of two", "search", "held a batch", "request_timeout", func(s sample) {
			s.wait(s.search, 1000*ms)
			finishNothing(s.search)
		}},
		{"one worker of two held by a pipeline downstream", "search", "held a batch", "pipeline that it sends to", func(s sample) {
			s.wait(s.search, 1000*ms)
			finishNothing(s.search)
			s.search.Name = "pipeline"
		}},
		{"a persisted queue too small for the workers", "search", "work for only 4 of 16 workers", "well over 2,000 events", func(s sample) {
			s.Workers = 16
			s.wait(s.search, 4000*ms)
			s.Pushing = 900 * ms
			s.Queue.Dir = "queue"
			s.Queue.Events = 500
			s.Queue.MaxEvents = 500
		}},
	})
}

func TestOutputDown(t *testing.T) {
	check(t, OutputDown, []scenario{
		{"failing", "search", "with 7 retries. Its last error: HTTP 503. The queue", "use a persisted queue", sample.failOutput},
		{"behind a persisted queue", "search", "delivered nothing in 1s", "until it is full", func(s sample) {
			s.failOutput()
			s.Queue.Dir = "queue"
		}},
		{"dropping", "search", "It dropped 5 events", "loses its events", func(s sample) {
			s.failOutput()
			s.search.Dropped = 5
		}},
		{"parking", "search", "5 events went to the dead-letter queue", "offered again", func(s sample) {
			s.failOutput()
			s.search.DeadLettered = 5
		}},
		{"rejecting, beside a far busier filter", "search", "rejected 10 events", "dlq replay", func(s sample) {
			s.compute(s.grok, 1900*ms)
			s.compute(s.search, ms)
			s.search.Out = 0
			s.search.Rejections = 10
		}},
		{"a full dead-letter queue comes before the failure", "search", "waiting to put events", "purge", func(s sample) {
			s.Workers = 5
			s.failOutput()
			s.waitForRoom(s.search, 3000*ms)
		}},
		{"one worker of four without room", "search", "25% of their time waiting to put events", "purge", func(s sample) {
			s.Workers = 4
			s.waitForRoom(s.search, 1000*ms)
		}},
	})
}

func TestOutputsThatAreKnownToBeDownAreNamedInOrderBetweenEvents(t *testing.T) {
	s := newSample()
	s.WorkerTime = 2 * time.Second
	s.lookup.Kind = abi.Output
	s.lookup.MayDrop = true
	finishNothing(s.lookup)
	s.failOutput()
	d := Of(s.Interval, cpus, "search", "lookup")
	if d.Verdict != OutputDown || d.Plugin != "lookup" || !strings.Contains(d.Evidence, `"search" is down too`) || !strings.Contains(d.Advice, "loses its events") {
		t.Errorf("%+v", d)
	}
}

func TestSingleWorker(t *testing.T) {
	check(t, SingleWorker, []scenario{
		{"held to one by a light filter", "lookup", `The largest part, 90%, goes on filter "grok"`, "Set workers = 4", func(s sample) {
			s.holdToOne()
			s.compute(s.grok, 900*ms)
		}},
		{"held to one by the heavy filter", "lookup", "has one worker, which is 90% busy", "would only wait", func(s sample) {
			s.holdToOne()
			s.compute(s.lookup, 900*ms)
		}},
		{"taking turns", "lookup", "The 2 workers spend 45% of their time waiting for their turn", "would only wait", func(s sample) {
			s.lookup.Threadsafe = false
			s.compute(s.lookup, 900*ms)
			s.lookup.Queueing = 900 * ms
			s.Busy += 900 * ms
		}},
		{"ordered", "search", "ordered = true allows one worker", "remove ordered", func(s sample) {
			s.Workers = 1
			s.MustKeepOrder = true
			s.wait(s.search, 900*ms)
		}},
	})
}
