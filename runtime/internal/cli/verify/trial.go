package verify

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rs/zerolog"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/host"
	"github.com/wasmpipe/wasmpipe/runtime/internal/plugin"
)

const (
	batchSize       = 125
	largeBatchSize  = 10_000
	largeEventBytes = 1 << 20
	speedTime       = 300 * time.Millisecond
)

// trial is the checks of one plugin.
type trial struct {
	host    *host.Host
	module  *host.Module
	schema  *abi.Plugin
	mocks   *mocks
	log     zerolog.Logger
	samples []string
	// dir is where the relative paths of options start.
	dir string
	// written are the options without their defaults; madeUp says which were not given.
	written, options event.Value
	madeUp           []string
}

func (t *trial) run() (findings []Finding) {
	subject := fmt.Sprintf("%s %q", t.schema.Kind, t.schema.Name)
	for _, check := range []struct {
		name string
		run  func(*runner) (Grade, string)
	}{
		{"configuring", (*runner).describeOptions},
		{"ordinary events", (*runner).checkOrdinary},
		{"empty batch", (*runner).checkEmpty},
		{"large batch", (*runner).checkLarge},
		{"odd values", (*runner).checkOdd},
		{"flushing", (*runner).checkFlush},
		{"memory", (*runner).checkMemory},
		{"threadsafe", (*runner).checkThreadsafe},
		{"speed", (*runner).measureSpeed},
	} {
		r, err := t.start()
		if err != nil {
			// The advice goes ahead of a fault's stack and output.
			reason, _, _ := strings.Cut(err.Error(), "\n")
			return append(findings, Finding{subject, "configuring", Failed, reason + t.optionAdvice() + err.Error()[len(reason):]})
		}
		grade, detail := check.run(r)
		r.instance.Close()
		findings = append(findings, Finding{subject, check.name, grade, detail})
	}
	return findings
}

func (t *trial) optionAdvice() string {
	if len(t.madeUp) == 0 {
		return "; set options with --option"
	}
	return "; it was given " + strings.Join(t.madeUp, " ") + ", which --option replaces"
}

// failureAdvice names all that was made up, any of which may be why events fail.
func (t *trial) failureAdvice() (advice string) {
	if len(t.madeUp) > 0 {
		advice = t.optionAdvice()
	}
	if strings.Contains(advice, t.mocks.valueFor(abi.GrantHTTP)) {
		advice += "; that server answers {} to every request"
	}
	if len(t.samples) == 0 {
		advice += "; the events were made up, so give it some of its own with --events"
	}
	return advice
}

func (r *runner) describeOptions() (Grade, string) {
	if len(r.madeUp) == 0 {
		return Passed, ""
	}
	return Passed, "with " + strings.Join(r.madeUp, " ")
}

func outcome(err error, success string) (Grade, string) {
	if err != nil {
		return Failed, err.Error()
	}
	return Passed, success
}

func (r *runner) checkOrdinary() (Grade, string) {
	if err := r.processOrdinary(0); err != nil {
		return Failed, err.Error()
	}
	counts := map[plugin.Verdict]int{}
	reason := "it gave no verdict"
	for i, verdict := range r.call.Verdicts[:batchSize] {
		counts[verdict]++
		if r.call.Reason(i) != "" {
			reason = r.call.Reason(i)
		}
	}
	switch {
	case r.schema.Kind == abi.Output && counts[plugin.Delivered] < batchSize:
		return Warning, fmt.Sprintf("it delivered %d of %d to a destination that takes anything: %s", counts[plugin.Delivered], batchSize, reason)
	case r.schema.Kind == abi.Output:
		return Passed, fmt.Sprintf("%d delivered", batchSize)
	case counts[plugin.Failed]+counts[plugin.Retryable] == batchSize:
		return Warning, "it failed every one: " + reason + r.failureAdvice()
	}
	return Passed, fmt.Sprintf("%d matched, %d unmatched, %d failed, %d emitted",
		counts[plugin.Matched], counts[plugin.Unmatched], counts[plugin.Failed]+counts[plugin.Retryable], len(r.call.Events)-batchSize)
}

func (r *runner) checkEmpty() (Grade, string) { return outcome(r.process(plugin.Process, nil), "") }

func (r *runner) checkLarge() (Grade, string) {
	if err := r.process(plugin.Process, r.ordinaries(0, largeBatchSize)); err != nil {
		return Failed, fmt.Sprintf("%d events: %v", largeBatchSize, err)
	}
	large := r.eventWith(event.String(strings.Repeat("a long line ", largeEventBytes/12)))
	if err := r.process(plugin.Process, []*event.Event{large}); err != nil {
		return Failed, "a field of 1 MiB: " + err.Error()
	}
	return Passed, fmt.Sprintf("%d events, and a field of 1 MiB", largeBatchSize)
}

func (r *runner) checkOdd() (Grade, string) {
	var all []*event.Event
	for _, text := range oddValues() {
		v, _ := r.arena.ParseJSON(text)
		all = append(all, r.eventWith(v))
		if err := r.process(plugin.Process, []*event.Event{r.eventWith(v)}); err != nil && text == "" {
			return Failed, "a missing field: " + err.Error()
		} else if err != nil {
			return Failed, fmt.Sprintf("the value %.40s: %v", text, err)
		}
	}
	return outcome(r.process(plugin.Process, all), fmt.Sprintf("%d, alone and in one batch", len(all)))
}

func (r *runner) checkFlush() (Grade, string) {
	if !r.traits.Flushes {
		return Passed, "not asked for"
	}
	for _, purpose := range []plugin.Purpose{plugin.Flush, plugin.FinalFlush} {
		if err := r.processOrdinary(0); err != nil {
			return Failed, err.Error()
		}
		if err := r.process(purpose, nil); err != nil {
			return Failed, err.Error()
		}
	}
	return Passed, ""
}

func (r *runner) measureSpeed() (Grade, string) {
	var times []time.Duration
	for started := time.Now(); len(times) == 0 || time.Since(started) < speedTime; {
		r.busy = 0
		if err := r.processOrdinary(len(times) * batchSize); err != nil {
			return Failed, err.Error()
		}
		times = append(times, r.busy)
	}
	slices.Sort(times)
	return Passed, fmt.Sprintf("%d ns an event, boundary included (the median of %d batches of %d)", times[len(times)/2]/batchSize, len(times), batchSize)
}
