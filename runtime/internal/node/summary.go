package node

import (
	"maps"
	"slices"
	"time"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline"
)

// totals is what became of a pipeline's events.
type totals struct {
	in, truncated, emitted, delivered, dropped, failed     int64
	deadLettered, abandoned, lostWithState, lost, buffered int64
}

func totalsOf(p *pipeline.Pipeline) totals {
	t := totals{deadLettered: p.Stats.DeadLettered.Load(), abandoned: p.Stats.Abandoned.Load(), lost: p.Stats.Lost.Load()}
	t.in, _ = p.Intake()
	t.buffered = p.Stats.LeftInBuffers.Load()
	for _, input := range p.Definition().Inputs {
		t.truncated += input.Stats.Truncated.Load()
	}
	for _, stage := range p.Definition().Stages() {
		t.emitted += stage.Stats.Emitted.Load()
		t.dropped += stage.Stats.Dropped.Load()
		t.failed += stage.Stats.Failed.Load()
		t.lostWithState += stage.Stats.LostHeld.Load()
		if stage.Kind == abi.Output {
			t.delivered += stage.Stats.Out.Load()
		}
	}
	return t
}

// lossesOf returns the totals, by code, of what a pipeline or the process as a whole has lost.
func (n *Node) lossesOf(name string) map[string]int64 {
	losses := map[string]int64{}
	for _, loss := range n.Problems().Losses() {
		if loss.Pipeline == name || loss.Pipeline == "" {
			losses[loss.Code] += loss.Lost
		}
	}
	return losses
}

// logSummary says, once, what became of every event of a pipeline.
func (n *Node) logSummary(m *member) {
	if m.isSummarised.Swap(true) {
		return
	}
	t := totalsOf(m.Pipeline)
	losses := n.lossesOf(m.name)
	level := n.log.Info
	if t.deadLettered+t.abandoned+t.buffered+t.lost+t.lostWithState > 0 || len(losses) > 0 {
		level = n.log.Warn
	}
	line := level().Str("pipeline", m.name).Int64("in", t.in).Int64("delivered", t.delivered)
	left := "left_in_source"
	if m.Definition().Persisted {
		left = "left_in_queue"
	}
	for _, count := range []struct {
		name  string
		value int64
	}{
		{"emitted", t.emitted}, {"dropped", t.dropped}, {"failed", t.failed}, {"truncated", t.truncated}, {"dead_lettered", t.deadLettered},
		{left, t.abandoned}, {"left_in_buffers", t.buffered}, {"lost_with_state", t.lostWithState}, {"lost", t.lost},
	} {
		if count.value > 0 {
			line.Int64(count.name, count.value)
		}
	}
	for _, code := range slices.Sorted(maps.Keys(losses)) {
		line.Int64(code, losses[code])
	}
	if t.deadLettered > 0 {
		line.Str("dead_letters", n.assembler.State.DeadLetters(m.name))
	}
	elapsed := time.Since(m.started)
	line.Str("elapsed", elapsed.Round(time.Millisecond).String()).
		Int64("events_per_second", int64(float64(t.in)/max(elapsed.Seconds(), 1e-9))).Msg("Pipeline finished")
}
