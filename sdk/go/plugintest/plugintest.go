// Package plugintest tests a Go plugin with plain go test. The plugin runs natively, on
// the test's goroutine, so a debugger and coverage work. Its host is a wasmpipe process,
// which checks the options, runs the services and applies the edits as in any pipeline.
//
//	func TestUpper(t *testing.T) {
//		p := plugintest.Start(t, `filter "upper" { field = "a" }`)
//		p.Send(`{"a":"hello"}`).Want(`{"a":"HELLO"}`)
//	}
//
// The host is the program that $WASMPIPE names, or else the wasmpipe on the PATH.
// Within wasmpipe's own module, it is built from the sources instead of found on the PATH.
//
// A test differs from a pipeline in these ways:
//   - sdk.Now stands at 2026-01-01T00:00:00Z until Advance, and the zone is UTC unless TZ
//     is set. time.Now is the real clock, so a plugin should use sdk.Now.
//   - Sleeps and the pauses between retries take no time. Retry-After is still obeyed.
//   - The plugin is flushed only by Flush and Close.
//   - Events on which an output would block become retryable dead letters.
//   - A panic, or anything else that would be a fault, ends the test.
//   - The plugin's own code has no sandbox, and no limit on its time or memory.
package plugintest

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/wasmpipe/wasmpipe/internal/testpipe"
	_ "github.com/wasmpipe/wasmpipe/sdk/go" // sets native.Export
)

// Plugin is a configured filter or output. Use it from the goroutine of the test that
// started it. Parallel tests are safe, but their plugins take turns.
type Plugin struct {
	t    testing.TB
	host *host
	now  time.Time
	log  strings.Builder
	last testpipe.Outcome
}

// Start configures a registered plugin from its block, written as in a pipeline file.
// A module in the block is ignored, and relative paths start at the working directory.
// If the block is refused, the test ends. A test that registers no plugin gets the bundled ones.
func Start(t testing.TB, block string) *Plugin {
	t.Helper()
	p, err := start(t, block)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// Check returns why a block is refused, as `wasmpipe check` would say it, or nil.
func Check(t testing.TB, block string) error {
	t.Helper()
	p, err := start(t, block)
	p.host.stop()
	return err
}

func start(t testing.TB, block string) (*Plugin, error) {
	t.Helper()
	h, err := startHost()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(h.stop)
	p := &Plugin{t: t, host: h, now: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)}
	p.exchange(testpipe.Request{Op: testpipe.Configure, Data: []byte(block)})
	if p.last.Error != "" {
		return p, errors.New(p.last.Error)
	}
	return p, nil
}

// Send gives the plugin one batch, or several if the events take more than 16 MiB.
// Each text holds any number of JSON objects.
func (p *Plugin) Send(events ...string) Result {
	p.t.Helper()
	return p.step(testpipe.Request{Op: testpipe.Send, Events: splitEvents(p.t, events)})
}

// Flush flushes the plugin, as a pipeline does each second.
func (p *Plugin) Flush() Result {
	p.t.Helper()
	return p.step(testpipe.Request{Op: testpipe.Flush})
}

// Close flushes the plugin for the last time and closes it, as a pipeline does when it stops.
// A test need not call it.
func (p *Plugin) Close() Result {
	p.t.Helper()
	defer p.host.stop()
	return p.step(testpipe.Request{Op: testpipe.Close})
}

// Advance moves the clock forward.
func (p *Plugin) Advance(d time.Duration) { p.now = p.now.Add(d) }

// Counter returns the total that the plugin has given to sdk.Count under a name.
func (p *Plugin) Counter(name string) int64 { return p.last.Counters[name] }

// Log returns all that the plugin and its host have logged. The test's own log has it too.
func (p *Plugin) Log() string { return p.log.String() }

// Threadsafe reports whether, with these options, each worker would get an instance of its own.
func (p *Plugin) Threadsafe() bool { return p.last.Threadsafe }

func (p *Plugin) step(request testpipe.Request) Result {
	p.t.Helper()
	p.exchange(request)
	if p.last.Error != "" {
		p.t.Fatalf("the plugin had a fault: %s", p.last.Error)
	}
	return newResult(p.t, p.last, p.host.slept)
}

func (p *Plugin) exchange(request testpipe.Request) {
	p.t.Helper()
	request.Now = p.now
	outcome, err := p.host.step(request)
	if outcome.Log != "" {
		p.log.WriteString(outcome.Log)
		p.t.Log(strings.TrimSpace(outcome.Log))
	}
	if err != nil {
		p.t.Fatal(err)
	}
	p.last = outcome
}
