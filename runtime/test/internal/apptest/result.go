package apptest

import (
	"encoding/json"
	"maps"
	"os"
	"strings"
	"testing"
)

// Result is what a process left behind.
type Result struct {
	Stdout, Stderr string
	// Status is the exit status, or -1 after a fatal signal.
	Status int
	// State has the process's use of CPU and memory.
	State *os.ProcessState

	t testing.TB
}

// Want fails the test unless the process ended with status and logged each of texts.
func (r Result) Want(status int, texts ...string) Result {
	r.t.Helper()
	if r.Status != status {
		r.t.Fatalf("exit status %d, want %d\n%s", r.Status, status, r.Stderr)
	}
	for _, text := range texts {
		if !strings.Contains(r.Stderr, text) {
			r.t.Errorf("the log lacks %q:\n%s", text, r.Stderr)
		}
	}
	return r
}

// Events returns the events on standard output, and fails the test unless the status was 0.
func (r Result) Events() []Event {
	r.t.Helper()
	return ParseEvents(r.t, r.Want(0).Stdout)
}

// Event is a decoded event. Its numbers are json.Number, so their spelling survives.
type Event map[string]any

// ParseEvents decodes JSON lines.
func ParseEvents(t testing.TB, text string) []Event {
	t.Helper()
	var events []Event
	for line := range strings.Lines(text) {
		decoder := json.NewDecoder(strings.NewReader(line))
		decoder.UseNumber()
		var e Event
		if err := decoder.Decode(&e); err != nil || decoder.More() {
			t.Fatalf("the line is not one JSON object (%v): %s", err, line)
		}
		events = append(events, e)
	}
	return events
}

// Without returns a copy of e that lacks some top-level fields.
func (e Event) Without(keys ...string) Event {
	rest := maps.Clone(e)
	for _, key := range keys {
		delete(rest, key)
	}
	return rest
}

// String returns e as JSON with sorted keys, which is the same for equal events.
func (e Event) String() string {
	text, _ := json.Marshal(map[string]any(e)) // What was decoded can be encoded.
	return string(text)
}
