//go:build integration

package e2e

import (
	"strings"
	"testing"

	"github.com/wasmpipe/wasmpipe/abi"
	wt "github.com/wasmpipe/wasmpipe/runtime/internal/host/wasmtest"
)

// Go cannot collect garbage until every goroutine has stopped, so a guest that never yields would freeze the process.
func TestProcessCollectsGarbageWhileAGuestSpins(t *testing.T) {
	t.Parallel()
	for _, cpus := range []string{"1", "2"} {
		t.Run(cpus, func(t *testing.T) {
			t.Parallel()
			spins := func(g *tinyGuest) wt.Code {
				line := wireValue(abi.Number, "2") + wireValue(abi.String, "about to spin")
				return g.constant(abi.ServiceLog) + g.constant(line) + wt.Call(g.call) + wt.Drop + wt.Spin
			}
			p := tinyPipeline(t, misbehaving(tinyManifest, spins), guestLimits("10m"))
			p.Env = []string{"GOMAXPROCS=" + cpus, "GOGC=1", "GODEBUG=gctrace=1"}
			process := p.Start("--workers", "2", "--batch-size", "1")
			process.Send("{\"bad\":true}\n")
			process.WaitForLog("about to spin")
			collections := func() int { return strings.Count(process.Stderr(), "\ngc ") }
			before, sent := collections(), 0
			process.WaitUntil("three collections", func() bool {
				process.Send(`{"n":"` + strings.Repeat("x", 200_000) + "\"}\n")
				sent++
				return collections() >= before+3
			})
			process.WaitForEvents(sent)
		})
	}
}
