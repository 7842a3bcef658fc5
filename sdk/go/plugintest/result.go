package plugintest

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/wasmpipe/wasmpipe/internal/testpipe"
)

// Result is what came of one Send, Flush or Close.
type Result struct {
	// Events are what a filter passed on or emitted, after its add_field, failure tags and the like.
	Events []Event
	// Verdicts has the plugin's last word on each event that was sent.
	Verdicts    []Verdict
	DeadLetters []DeadLetter
	// Stdout is what an output wrote with sdk.WriteStdout.
	Stdout string
	// Slept is how long the plugin asked sdk.Sleep to wait, in all.
	Slept time.Duration

	t testing.TB
}

// Verdict is what a plugin said of an event.
type Verdict string

const (
	// Skipped is for an event that did not meet the block's when.
	Skipped Verdict = "skipped"

	// A filter's verdicts.
	Matched   Verdict = "matched"
	Unmatched Verdict = "unmatched"
	Dropped   Verdict = "dropped"
	Failed    Verdict = "failed"

	// An output's verdicts. A filter may say Retryable too.
	Delivered Verdict = "delivered"
	Retryable Verdict = "retryable"
	Rejected  Verdict = "rejected"
	Stalled   Verdict = "stalled"
	Parked    Verdict = "parked"
)

// DeadLetter is an event that went to the dead-letter queue.
type DeadLetter struct {
	Event  Event
	Reason string
	// Retryable says that a pipeline would offer the event again.
	Retryable bool
}

// Event is a decoded event, with its @metadata. Numbers are json.Number, which keeps their spelling.
type Event map[string]any

// String returns the event as JSON with sorted keys, which Send and Want take.
func (e Event) String() string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(map[string]any(e)); err != nil {
		return err.Error()
	}
	return strings.TrimSuffix(text.String(), "\n")
}

// Want fails the test unless Events are exactly these, in order. Each text holds any number of
// JSON objects. An event's @timestamp and @metadata count only if the wanted event has them.
func (r Result) Want(events ...string) {
	r.t.Helper()
	want := decodeEvents(r.t, splitEvents(r.t, events))
	if len(r.Events) != len(want) {
		r.t.Errorf("got %d events, want %d:\n got %v\nwant %v\ndead letters: %v", len(r.Events), len(want), r.Events, want, r.DeadLetters)
		return
	}
	for i := range want {
		got := maps.Clone(r.Events[i])
		for _, key := range []string{"@timestamp", "@metadata"} {
			if _, isWanted := want[i][key]; !isWanted {
				delete(got, key)
			}
		}
		if got.String() != want[i].String() {
			r.t.Errorf("event %d:\n got %v\nwant %v", i, got, want[i])
		}
	}
}

func newResult(t testing.TB, outcome testpipe.Outcome, slept time.Duration) Result {
	t.Helper()
	r := Result{Events: decodeEvents(t, outcome.Events), Stdout: outcome.Stdout, Slept: slept, t: t}
	for _, verdict := range outcome.Verdicts {
		r.Verdicts = append(r.Verdicts, Verdict(verdict))
	}
	for _, letter := range outcome.DeadLetters {
		r.DeadLetters = append(r.DeadLetters, DeadLetter{decodeEvent(t, letter.Event), letter.Reason, letter.Retryable})
	}
	return r
}

// splitEvents returns the objects in texts as they are spelled, since a plugin can see the order of keys.
func splitEvents(t testing.TB, texts []string) (objects [][]byte) {
	t.Helper()
	for _, text := range texts {
		decoder := json.NewDecoder(strings.NewReader(text))
		for {
			var object json.RawMessage
			err := decoder.Decode(&object)
			if errors.Is(err, io.EOF) {
				break
			}
			if err != nil {
				t.Fatalf(`events must be JSON objects, such as {"message":"hello"}: %v in %.200s`, err, text)
			}
			if object[0] != '{' {
				t.Fatalf(`events must be JSON objects, such as {"message":"hello"}, not %.200s`, object)
			}
			objects = append(objects, object)
		}
	}
	return objects
}

func decodeEvents(t testing.TB, objects [][]byte) (events []Event) {
	t.Helper()
	for _, object := range objects {
		events = append(events, decodeEvent(t, object))
	}
	return events
}

func decodeEvent(t testing.TB, object []byte) (e Event) {
	decoder := json.NewDecoder(bytes.NewReader(object))
	decoder.UseNumber()
	if err := decoder.Decode(&e); err != nil {
		t.Helper()
		t.Fatalf("decoding the event %.200s: %v", object, err)
	}
	return e
}
