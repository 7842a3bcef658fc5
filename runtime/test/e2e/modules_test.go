package e2e

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"

	"github.com/wasmpipe/wasmpipe/abi"
	wt "github.com/wasmpipe/wasmpipe/runtime/internal/host/wasmtest"
	"github.com/wasmpipe/wasmpipe/runtime/test/internal/apptest"
)

const tinyManifest = `{"abi":1,"plugins":[{"name":"tiny","kind":"filter","threadsafe":true}]}`

// tinyGuest is a module with a plugin named tiny, written straight on the ABI.
type tinyGuest struct {
	*wt.Module
	receive, answer, call uint32
	dataEnd               int32
}

func newTinyGuest() *tinyGuest {
	m := wt.New()
	m.Table(1, wt.NoMax)
	return &tinyGuest{
		Module:  m,
		receive: m.Import(abi.ImportModule, "receive", wt.Sig(1, 0)),
		answer:  m.Import(abi.ImportModule, "answer", wt.Sig(2, 0)),
		call:    m.Import(abi.ImportModule, "call", wt.Sig(4, 1)),
	}
}

// constant returns code that pushes the place and size of data.
func (g *tinyGuest) constant(data string) wt.Code {
	at := g.dataEnd
	g.Data(at, []byte(data))
	g.dataEnd += int32(len(data))
	return wt.I32Const(at) + wt.I32Const(int32(len(data)))
}

func (g *tinyGuest) answers(data string) wt.Code { return g.constant(data) + wt.Call(g.answer) }

func wireValue(kind abi.Kind, payload string) string {
	var b abi.Buffer
	b.Value(abi.Value{Kind: kind, Data: []byte(payload)})
	return string(b)
}

func wirePath(key string) string { return wireValue(abi.Path, wireValue(abi.String, key)) }

func editOfAll(op abi.Op, operands string) string {
	var b abi.Buffer
	b.Word(abi.Edit(op, abi.AllEvents))
	return string(b) + operands
}

// finish returns a module that runs first for each batch, and then onBad for
// each event that has the field bad.
func (g *tinyGuest) finish(manifest string, first, onBad wt.Code) string {
	const count, input = 1, 8 << 10
	g.ExportFunc(abi.ExportManifest, wt.Sig(0, 0), g.answers(manifest))
	g.ExportFunc(abi.ExportConfigure, wt.Sig(1, 1),
		g.answers(wireValue(abi.Object, wireValue(abi.String, "reads")+wireValue(abi.Array, wirePath("bad")))), wt.I32Const(0))
	// Each row is True or Missing, and so one word.
	g.ExportFunc(abi.ExportProcess, wt.Sig(3, 0), wt.I32Const(input), wt.Call(g.receive), first, wt.Loop(
		wt.LocalGet(count), wt.I32Const(1), wt.I32Sub, wt.LocalTee(count), wt.I32Const(4), wt.I32Mul, wt.I32Load(input),
		wt.If(onBad), wt.LocalGet(count), wt.BrIf(0)))
	return string(g.Bytes())
}

func tinyPipeline(t *testing.T, module, options string) *apptest.Pipeline {
	t.Helper()
	p := app.Pipeline(t, apptest.Stdio("filter \"tiny\" {\nmodule = \"tiny.wasm\"\n"+options+"\n}"))
	p.WriteFile("tiny.wasm", module)
	return p
}

func TestBadModulesAreRefusedAtStart(t *testing.T) {
	manifest := func(from, to string) string {
		return newTinyGuest().finish(strings.Replace(tinyManifest, from, to, 1), "", "")
	}
	exporting := func(manifest, configure func(*tinyGuest) wt.Code) string {
		g := newTinyGuest()
		g.ExportFunc(abi.ExportManifest, wt.Sig(0, 0), manifest(g))
		if configure != nil {
			g.ExportFunc(abi.ExportConfigure, wt.Sig(1, 1), configure(g))
			g.ExportFunc(abi.ExportProcess, wt.Sig(3, 0))
		}
		return string(g.Bytes())
	}
	described := func(g *tinyGuest) wt.Code { return g.answers(tinyManifest) }
	trapping := func(*tinyGuest) wt.Code { return wt.Unreachable }
	answering := func(answer string, handle int32) string {
		return exporting(described, func(g *tinyGuest) wt.Code { return g.answers(answer) + wt.I32Const(handle) })
	}
	key := func(name, value string) string { return wireValue(abi.Object, wireValue(abi.String, name)+value) }
	good := manifest("", "")

	for name, c := range map[string]struct{ module, options, reason string }{
		"not WASM":         {"#!/bin/sh\necho hello\n", "", "not a WASM module"},
		"empty":            {"", "", "not a WASM module"},
		"cut short":        {good[:len(good)/2], "", "module"},
		"no manifest":      {string(wt.New().Bytes()), "", "has no manifest"},
		"manifest traps":   {exporting(trapping, nil), "", "asking for its manifest: the guest trapped"},
		"newer ABI":        {manifest(`"abi":1`, `"abi":2`), "", "ABI version 2, which is newer"},
		"unknown feature":  {manifest(`"abi":1`, `"abi":1,"features":["teleport"]`), "", `needs the feature "teleport"`},
		"reserved option":  {manifest(`true`, `true,"options":[{"name":"when","type":"string"}]`), "", `option "when": the host owns that name`},
		"missing export":   {exporting(described, nil), "", "must export " + abi.ExportConfigure},
		"wrong sha256":     {good, `sha256 = "` + strings.Repeat("0", 64) + `"`, fmt.Sprintf("has the SHA-256 %x", sha256.Sum256([]byte(good)))},
		"configure traps":  {exporting(described, trapping), "", "the guest trapped"},
		"refuses options":  {answering(wireValue(abi.String, "not today"), -1), "", "not today"},
		"garbage reads":    {answering(key("reads", wireValue(abi.Array, "junk")), 0), "", "malformed answer"},
		"flush is missing": {answering(key("flush", wireValue(abi.True, "")), 0), "", "does not export " + abi.ExportFlush},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if result := tinyPipeline(t, c.module, c.options).Run("{}\n").Want(2, c.reason, "pipeline.hcl"); result.Stdout != "" {
				t.Errorf("events came out: %s", result.Stdout)
			}
		})
	}
}

func TestModuleRunsWithItsDigestAndOnePageOfMemory(t *testing.T) {
	t.Parallel()
	g := newTinyGuest()
	module := g.finish(tinyManifest, g.answers(editOfAll(abi.OpSet, wirePath("a")+wireValue(abi.JSON, `{"b":[1]}`))), "")
	p := tinyPipeline(t, module, fmt.Sprintf("sha256 = \"%X\"\nlimits { memory = \"64KiB\" }", sha256.Sum256([]byte(module))))
	result := p.Run(strings.Repeat("{}\n", 1000), "--batch-size", "1000").Want(0)
	if got := strings.Count(result.Stdout, `"a":{"b":[1]}`); got != 1000 || strings.Contains(result.Stderr, "Plugin failed") {
		t.Errorf("%d events were edited\n%s", got, result.Stderr)
	}
}

func TestPluginCannotWriteToWasmpipesOwnFiles(t *testing.T) {
	t.Parallel()
	p := app.Pipeline(t, "pipeline \"main\" {\ninput \"stdin\" {}\noutput \"file\" { path = \"%{message}/%{message}\" }\n}\n")
	p.DataDir = p.Dir
	p.Run("pipelines\na.hcl\nfine\n").Want(0)
	if letters := p.DeadLetters(); len(letters) != 2 || !strings.Contains(letters[0].Reason, "may not write") || !strings.Contains(letters[1].Reason, "may not write") {
		t.Errorf("the dead letters are %+v", letters)
	}
	if got := p.ReadFile("fine/fine"); !strings.Contains(got, `"message":"fine"`) {
		t.Errorf("the granted file holds %q", got)
	}
}
