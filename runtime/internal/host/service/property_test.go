//go:build integration

package service

import (
	"context"
	"encoding/json"
	"math"
	"math/rand/v2"
	"testing"
	"unicode/utf8"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
)

// A script is values in pairs: a service and its request, or "" and edits.
// Its mode has a bit for an output, and one for a plugin that is being configured.
func runScript(t *testing.T, mode byte, script []byte) (accepted int) {
	r := newRig(t, [...]abi.PluginKind{abi.Filter, abi.Output}[mode&1])
	r.ask(abi.ServiceFieldCompile, "[a][%{m}]")
	r.ask(abi.ServiceTemplateCompile, "%{a}%{+yyyy}", "path")
	pattern := r.handle(abi.ServicePatternCompile, `(.)(\d*)`)
	if r.plugin.Kind == abi.Filter {
		r.ask(abi.ServicePatternBind, pattern, 1, path("a"), "", true, true, 2, path("b", "0"), "float", false, false)
		r.ask(abi.ServiceTimeCompile, array("ISO8601", "UNIX"), "", "UTC")
	}
	if mode&2 == 0 {
		r.begin(`{"m":"é12","a":{"b":[1,{"a":null}]},"tags":["a"]}`, `{"m":"{\"a\":[1]}","b":[],"@metadata":{"a":[2]}}`)
		ended, cancel := context.WithCancel(t.Context())
		cancel() // so that nothing waits
		r.Begin(ended, r.call)
	}
	var before []event.Event
	var texts []string
	for _, e := range r.call.Events {
		before, texts = append(before, *e), append(texts, string(e.AppendStored(nil)))
	}
	r.call.Arena.Freeze()

	for len(script) > 0 {
		name, rest, _ := abi.Next(script)
		data, rest, ok := abi.Next(rest)
		if script = rest; !ok {
			break
		}
		if violation(func() {
			if len(name.Data) > 0 {
				r.try(string(name.Data), raw(data.Data))
			} else if !r.isIdle() {
				r.apply(raw(data.Data))
			}
		}) == "" {
			accepted++
		}
	}
	if violation(r.Finish) == "" {
		for _, e := range r.call.Events {
			text := e.AppendStored(nil)
			if _, err := event.NewArena().Restore(string(text)); err != nil || !json.Valid(text) || !utf8.Valid(text) {
				t.Fatalf("an event became %.500q", text)
			}
		}
	}
	for i := range before {
		if got := string(before[i].AppendStored(nil)); got != texts[i] {
			t.Fatalf("rolling back gives %s, want %s", got, texts[i])
		}
	}
	return accepted
}

type generator struct{ *rand.Rand }

func (g generator) pick(choices ...any) raw { return values(choices[g.IntN(len(choices))]) }
func (g generator) handle(n uint32) raw     { return of(abi.Handle, words(n)) }

func (g generator) text() raw {
	return g.pick("a", "a", "b", "m", "0", "-1", "", "tags", "@metadata", "@timestamp", "\"\xff\n", "2024-01-01T00:00:00Z", "%{a}", "(",
		`{"[a][0]":1,"tags":{},"@timestamp":3,"@metadata":{"b":[]}}`)
}

func (g generator) field() raw {
	return g.pick(path(g.text()), path(g.text()), path(g.text(), g.text()), path("a", "b", g.text()), path(), g.handle(1), path(g.handle(1), g.text()))
}

func (g generator) literal(depth int) raw {
	if depth > 0 && g.IntN(2) == 0 {
		return g.pick(array(g.literal(depth-1), g.literal(0)), object(g.text(), g.literal(depth-1)), nested(200))
	}
	return g.pick(g.text(), g.text(), nil, true, g.number(), 1e300, math.Inf(1), of(abi.Missing, ""), of(abi.JSON, `["\ud800"]`))
}

func (g generator) number() raw  { return g.pick(0, 1, 2, -1, math.MaxInt, math.MinInt) }
func (g generator) operand() raw { return g.pick(g.literal(2), g.field(), path("m"), g.handle(2)) }

func (g generator) jobs() raw {
	return values(g.pick(nil, nil, indexes(1, 1), of(abi.Missing, "")), g.pick(g.operand(), array(g.operand(), g.operand())))
}

func (g generator) edit() raw {
	i := [...]uint32{0, 0, 1, 1, 2, all}[g.IntN(6)]
	return g.pick(edit(abi.OpSet, i, g.field(), g.operand()), edit(abi.OpAdd, i, g.field(), g.operand()), edit(abi.OpRemove, i, g.field()),
		edit(abi.OpRename, i, g.field(), g.field()), edit(abi.OpClone, i),
		edit([...]abi.Op{abi.OpTag, abi.OpUntag, abi.OpFail, abi.OpRejected, abi.OpStalled}[g.IntN(5)], i, g.text()), edit(abi.Op(g.IntN(34)), i))
}

func (g generator) step() (string, raw) {
	switch g.IntN(24) {
	case 0:
		return abi.ServiceJSONParse, values(g.jobs(), g.field())
	case 1:
		return abi.ServicePatternExtract, values(g.jobs(), g.handle(4))
	case 2:
		return abi.ServiceTimeParse, values(g.jobs(), g.field(), g.handle(5))
	case 3:
		return abi.ServicePatternFind, values(g.jobs(), g.pick(g.text(), g.handle(3)), g.number())
	case 4:
		return abi.ServiceRead, values(nil, g.field(), g.handle(2))
	case 5:
		return abi.ServiceGrokCompile, values(g.text(), object(g.pick("files", "definitions"), g.literal(2)))
	case 6:
		return abi.ServiceTimeCompile, values(array(g.text()), "", g.operand())
	case 7:
		return abi.ServicePatternBind, values(g.handle(3), g.number(), g.field(), "int", true, true)
	case 8:
		return abi.ServiceStdoutWrite, array(g.text(), events(g.Uint32N(3), g.Uint32N(4), abi.Form(g.Uint32N(8))))
	case 9:
		names := [...]string{abi.ServiceLog, abi.ServiceSleep, abi.ServiceEventSizes, abi.ServiceRetryDelay, abi.ServiceRetryRetryable, abi.ServiceRetryWait}
		return names[g.IntN(len(names))], values(g.number(), g.text())
	case 10:
		names := [...]string{abi.ServiceFieldCompile, abi.ServiceTemplateCompile, abi.ServicePatternCompile, abi.ServiceFileRead, abi.ServiceFileList, abi.ServiceFileAppend}
		return names[g.IntN(len(names))], values(g.text(), "text")
	}
	return "", g.edit()
}

func (g generator) script(steps int) (script raw) {
	for range steps {
		name, data := g.step()
		if g.IntN(8) == 0 {
			data[g.IntN(len(data))] ^= 1 << g.IntN(8)
		}
		script = append(script, values(name, of(abi.Bytes, data))...)
	}
	return script
}

func TestAnyScriptLeavesEventsValidAndUndoable(t *testing.T) {
	const scripts, steps = 2000, 16
	g, accepted := generator{rand.New(rand.NewPCG(1, 2))}, 0
	for i := range scripts {
		accepted += runScript(t, [...]byte{0, 0, 0, 0, 0, 1, 2, 3}[i%8], g.script(steps))
	}
	if accepted < scripts*steps/3 {
		t.Errorf("only %d steps were well formed, which tests too little", accepted)
	}
}

func FuzzSession(f *testing.F) {
	g := generator{rand.New(rand.NewPCG(3, 4))}
	for i := range 40 {
		f.Add(byte(i), []byte(g.script(5)))
	}
	f.Fuzz(func(t *testing.T, mode byte, script []byte) { runScript(t, mode, script) })
}
