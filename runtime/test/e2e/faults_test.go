package e2e

import (
	"encoding/json"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/wasmpipe/wasmpipe/abi"
	wt "github.com/wasmpipe/wasmpipe/runtime/internal/host/wasmtest"
	"github.com/wasmpipe/wasmpipe/runtime/test/internal/apptest"
)

const (
	guestMemoryMiB = 64
	// spareMiB is for the rest of the process: its code, the bundle's guests and garbage.
	spareMiB = 96
)

func guestLimits(timeout string) string {
	return fmt.Sprintf("limits {\nmemory = \"%dMiB\"\ntimeout = %q\n}", guestMemoryMiB, timeout)
}

// oneBatch has the five events of aroundGuilty reach a filter together.
func oneBatch() []string {
	return []string{"--workers", "1", "--batch-size", "5", "--batch-delay", "10s"}
}

func aroundGuilty(fields string) string {
	return "{\"n\":1}\n{\"n\":2}\n{\"n\":3," + fields + "}\n{\"n\":4}\n{\"n\":5}\n"
}

// wantFaultEvents compares events, less their timestamps, with JSON objects that are separated by spaces.
func wantFaultEvents(t *testing.T, events []apptest.Event, want string) {
	t.Helper()
	var got []string
	for _, e := range events {
		got = append(got, e.Without("@timestamp", "@metadata").String())
	}
	if !slices.Equal(got, strings.Fields(want)) {
		t.Errorf("got %s, want %s", got, want)
	}
}

// fault is how a plugin fails on one event, and what must come of it.
type fault struct {
	plugin, guilty      string
	cause, frame        string
	innocents, asItCame string
}

func (f fault) check(t *testing.T, p *apptest.Pipeline) {
	t.Helper()
	process := p.Start(oneBatch()...)
	process.Send(aroundGuilty(f.guilty))
	process.WaitForEvents(4)
	if runtime.GOOS == "linux" {
		peak := int(process.PeakMemory() >> 20)
		if t.Logf("peak memory: %d MiB", peak); peak > guestMemoryMiB+spareMiB {
			t.Errorf("the process took %d MiB for a guest of %d MiB", peak, guestMemoryMiB)
		}
	}
	result := process.Finish("")
	wantFaultEvents(t, result.Events(), f.innocents)

	letters := p.DeadLetters()
	if len(letters) != 1 || letters[0].Plugin != f.plugin || !strings.Contains(letters[0].Reason, f.cause) {
		t.Fatalf("the dead letters are %+v, want one for %q", letters, f.cause)
	}
	wantFaultEvents(t, apptest.ParseEvents(t, string(letters[0].Event)), f.asItCame)

	for line := range strings.Lines(result.Stderr) {
		var entry struct{ Plugin, Cause, Stack string }
		if json.Unmarshal([]byte(line), &entry) == nil && entry.Plugin == f.plugin &&
			strings.Contains(entry.Cause, f.cause) && strings.Contains(entry.Stack, f.frame) {
			return
		}
	}
	t.Errorf("no line of the log has plugin %s, cause %q and %s in its stack:\n%s", f.plugin, f.cause, f.frame, result.Stderr)
}

// misbehaving returns a module that edits every event, and then does wrong for a bad one.
func misbehaving(manifest string, wrong func(*tinyGuest) wt.Code) string {
	g := newTinyGuest()
	function := g.Func(wt.Func{Name: "do_wrong", Type: wt.Sig(0, 0), Body: wrong(g)})
	edits := editOfAll(abi.OpAdd, wirePath("edits")+wireValue(abi.Number, "1")) + editOfAll(abi.OpHolding, wireValue(abi.Number, "7"))
	return g.finish(manifest, g.answers(edits), wt.Call(function))
}

func justDoes(code ...wt.Code) func(*tinyGuest) wt.Code {
	return func(*tinyGuest) wt.Code { return wt.Seq(code...) }
}

const editedInnocents = `{"edits":1,"n":1} {"edits":1,"n":2} {"edits":1,"n":4} {"edits":1,"n":5}`

func TestFaultCostsOnlyTheGuiltyEvent(t *testing.T) {
	t.Parallel()
	const page = 64 << 10
	untilRefused := func(grow, use wt.Code) wt.Code {
		return wt.Loop(grow, wt.I32Const(-1), wt.I32Eq, wt.If(wt.Unreachable), use, wt.Br(0))
	}
	forever := func(edits string) func(*tinyGuest) wt.Code {
		return func(g *tinyGuest) wt.Code { return wt.Loop(g.answers(edits), wt.Br(0)) }
	}
	for name, c := range map[string]struct {
		wrong               func(*tinyGuest) wt.Code
		cause, timeout, env string
	}{
		"spin":            {justDoes(wt.Spin), "time limit", "300ms", ""},
		"spin on one CPU": {justDoes(wt.Spin), "time limit", "300ms", "GOMAXPROCS=1"},
		"spin on a service": {func(g *tinyGuest) wt.Code {
			return wt.Loop(g.constant("clock"), g.constant(""), wt.Call(g.call), wt.Drop, wt.Br(0))
		}, "time limit", "300ms", ""},
		"trap":      {justDoes(wt.Unreachable), "unreachable", "30s", ""},
		"recursion": {func(g *tinyGuest) wt.Code { return wt.Call(g.NextFunc()) }, "call stack is exhausted", "30s", ""},
		"linear memory": {justDoes(untilRefused(wt.I32Const(1)+wt.MemoryGrow,
			wt.Seq(wt.MemorySize, wt.I32Const(1), wt.I32Sub, wt.I32Const(page), wt.I32Mul, wt.I32Const(1), wt.I32Const(page), wt.MemoryFill))), "out of memory", "30s", ""},
		"table":          {justDoes(untilRefused(wt.RefNull+wt.I32Const(1<<16)+wt.TableGrow(0), "")), "trapped", "30s", ""},
		"endless edits":  {forever(editOfAll(abi.OpAdd, wirePath("a")+wireValue(abi.String, strings.Repeat("x", 1000)))), "out of memory", "30s", ""},
		"endless events": {forever(editOfAll(abi.OpEmit, "")), "out of memory", "30s", ""},
		"garbage":        {func(g *tinyGuest) wt.Code { return g.answers("garbage") }, "malformed answer", "30s", ""},
		"garbage request": {func(g *tinyGuest) wt.Code {
			return g.constant("read") + g.constant("garbage") + wt.Call(g.call) + wt.Drop
		}, "malformed answer", "30s", ""},
		"wild pointer": {func(g *tinyGuest) wt.Code { return wt.I32Const(-8) + wt.I32Const(16) + wt.Call(g.answer) }, "outside the guest's memory", "30s", ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := tinyPipeline(t, misbehaving(tinyManifest, c.wrong), guestLimits(c.timeout))
			p.Env = strings.Fields(c.env)
			fault{"tiny", `"bad":true`, c.cause, "do_wrong", editedInnocents, `{"bad":true,"n":3}`}.check(t, p)
		})
	}
}

func TestFaultOfAGoGuestCostsOnlyTheGuiltyEvent(t *testing.T) {
	t.Parallel()
	pipeline := func(t *testing.T, timeout string) *apptest.Pipeline {
		return app.Pipeline(t, apptest.Stdio(fmt.Sprintf("filter \"faulty\" {\nmodule = %q\n%s\n}", app.Module(t, "examples/filters/faulty"), guestLimits(timeout))))
	}
	// This compiles the module, whose memory is not the guest's. Starting it takes far longer than a call may.
	pipeline(t, "1ms").Run("").Want(0)

	for _, c := range []struct{ how, cause, timeout string }{
		{"spin", "time limit", "500ms"},
		{"trap", "panic: asked to trap", "30s"},
		{"hog", "out of memory", "30s"},
		{"recurse", "", "30s"},
	} {
		t.Run(c.how, func(t *testing.T) {
			t.Parallel()
			message := fmt.Sprintf(`"message":%q`, c.how)
			fault{"faulty", message, c.cause, "main.misbehave", `{"n":1} {"n":2} {"n":4} {"n":5}`, "{" + message + `,"n":3}`}.check(t, pipeline(t, c.timeout))
		})
	}
}

func TestOnError(t *testing.T) {
	t.Parallel()
	for action, want := range map[string]string{
		"drop": editedInnocents,
		"tag":  strings.Replace(editedInnocents, `2} `, `2} {"bad":true,"n":3,"tags":["_wasmfailure"]} `, 1),
	} {
		t.Run(action, func(t *testing.T) {
			t.Parallel()
			p := tinyPipeline(t, misbehaving(tinyManifest, justDoes(wt.Unreachable)), fmt.Sprintf("on_error = %q", action))
			wantFaultEvents(t, p.Run(aroundGuilty(`"bad":true`), oneBatch()...).Events(), want)
			if letters := p.DeadLetters(); len(letters) > 0 {
				t.Errorf("the dead letters are %+v", letters)
			}
		})
	}
}

func TestStatefulFilterReportsItsLostState(t *testing.T) {
	t.Parallel()
	p := tinyPipeline(t, misbehaving(strings.Replace(tinyManifest, "true", "false", 1), justDoes(wt.Unreachable)), "")
	process := p.Start(oneBatch()...)
	process.Send(strings.Repeat("{}\n", 5))
	process.WaitForEvents(5)
	result := process.Finish(aroundGuilty(`"bad":true`)).Want(0, "lost its state", `"events_held":7`)
	wantFaultEvents(t, result.Events()[5:], editedInnocents)
	if letters := p.DeadLetters(); len(letters) != 1 {
		t.Errorf("the dead letters are %+v", letters)
	}
}
