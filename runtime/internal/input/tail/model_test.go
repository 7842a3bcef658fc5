//go:build unix

package tail

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

// TestRandomHistories mixes writes, rotations, late acknowledgements and restarts.
// Every line must arrive whole, and only once unless a run was killed.
func TestRandomHistories(t *testing.T) {
	for seed := range uint64(24) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			withHarness(t, []string{"app.log", "app.log*"}[seed%2], func(h *harness) {
				playHistory(h, rand.New(rand.NewPCG(seed, 0)), seed%4 >= 2)
			})
		})
	}
}

func playHistory(h *harness, random *rand.Rand, withKills bool) {
	ways := slices.Sorted(maps.Keys(rotations))
	written := []string{"first"}
	h.write("app.log", "first\n")
	h.sink.holds = true
	h.start()
	for step := range 25 {
		switch action := random.IntN(10); {
		case action < 4:
			text, lines := numbered(fmt.Sprint("step", step), []int{1, 3, 200}[random.IntN(3)])
			h.t.Log(step, "write", len(lines))
			written = append(written, lines...)
			cut := random.IntN(len(text))
			h.add("app.log", text[:cut])
			h.pass(time.Duration(random.IntN(400)) * time.Millisecond)
			h.add("app.log", text[cut:])
		case action < 6:
			way := ways[random.IntN(len(ways))]
			h.t.Log(step, way)
			rotations[way](h, fmt.Sprint("app.log.", step))
			h.write("app.log", "")
		case action < 8:
			held := h.sink.takeHeld()
			for _, i := range random.Perm(len(held)) {
				held[i](nil)
			}
			h.pass(time.Duration(random.IntN(3000)) * time.Millisecond)
		case h.tailer == nil:
			h.t.Log(step, "start")
			h.start()
		case withKills:
			h.t.Log(step, "kill")
			// Events that were not acknowledged die with the process.
			h.sink.forgetHeld()
			h.kill()
		default:
			h.t.Log(step, "stop")
			h.sink.change(func() { h.sink.holds = false })
			h.sink.finishHeld(nil)
			h.cancel()
			h.awaitEnd()
			h.sink.holds = true
		}
	}
	if h.tailer == nil {
		h.start()
	}
	h.pass(longEnough)
	if withKills {
		h.sink.change(func() { h.sink.messages = slices.Compact(slices.Sorted(slices.Values(h.sink.messages))) })
	}
	h.check(written)
}
