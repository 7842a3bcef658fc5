package node

import (
	"maps"
	"slices"
	"time"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline"
)

// logSummary says what became of every event of a pipeline.
func (n *Node) logSummary(p *pipeline.Pipeline, elapsed time.Duration) {
	d := p.Definition()
	var in, truncated, emitted, delivered, dropped, failed, lostState int64
	for _, input := range d.Inputs {
		in, truncated = in+input.Stats.Out.Load(), truncated+input.Stats.Truncated.Load()
	}
	for _, stage := range d.Stages() {
		s := stage.Stats
		emitted, dropped, failed = emitted+s.Emitted.Load(), dropped+s.Dropped.Load(), failed+s.Failed.Load()
		lostState += s.LostHeld.Load()
		if stage.Kind == abi.Output {
			delivered += s.Out.Load()
		}
	}
	deadLettered, abandoned, lost := p.Stats.DeadLettered.Load(), p.Stats.Abandoned.Load(), p.Stats.Lost.Load()

	left := "left_in_source"
	if d.Persisted {
		left = "left_in_queue"
	}
	losses := map[string]int64{}
	for _, loss := range n.Problems().Losses() {
		if loss.Pipeline == d.Name {
			losses[loss.Code] += loss.Lost
		}
	}
	level := n.log.Info
	if deadLettered+abandoned+lost+lostState > 0 || len(losses) > 0 {
		level = n.log.Warn
	}
	line := level().Str("pipeline", d.Name).Int64("in", in).Int64("delivered", delivered)
	for _, count := range []struct {
		name  string
		value int64
	}{
		{"emitted", emitted}, {"dropped", dropped}, {"failed", failed}, {"truncated", truncated}, {"dead_lettered", deadLettered},
		{left, abandoned}, {"lost_with_state", lostState}, {"lost", lost},
	} {
		if count.value > 0 {
			line.Int64(count.name, count.value)
		}
	}
	for _, code := range slices.Sorted(maps.Keys(losses)) {
		line.Int64(code, losses[code])
	}
	if deadLettered > 0 {
		line.Str("dead_letters", n.assembler.State.DeadLetters(d.Name))
	}
	line.Str("elapsed", elapsed.Round(time.Millisecond).String()).
		Int64("events_per_second", int64(float64(in)/max(elapsed.Seconds(), 1e-9))).Msg("Pipeline finished")
}
