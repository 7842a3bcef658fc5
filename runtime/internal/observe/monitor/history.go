package monitor

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline"
)

// Period is how often snapshots are taken.
const Period = time.Second

// History keeps snapshots of each pipeline: all of the last two minutes, and ever fewer back to a day.
type History struct {
	mu    sync.Mutex
	pasts map[*pipeline.Pipeline]Past
}

// Past is a pipeline's snapshots, oldest first. The first is its start.
type Past []*Snapshot

// Record takes snapshots until ctx ends.
func (h *History) Record(ctx context.Context, pipelines func() []*pipeline.Pipeline) {
	ticker := time.NewTicker(Period)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		pasts := map[*pipeline.Pipeline]Past{}
		for _, p := range pipelines() {
			pasts[p] = h.Of(p).With(Take(p))
		}
		h.mu.Lock()
		h.pasts = pasts
		h.mu.Unlock()
	}
}

// Of returns a pipeline's past, which is never empty and never changes.
func (h *History) Of(p *pipeline.Pipeline) Past {
	h.mu.Lock()
	defer h.mu.Unlock()
	if past := h.pasts[p]; past != nil {
		return past
	}
	return Past{{At: p.Opened}}
}

// Recent is how far back every snapshot is kept.
const Recent = 2 * time.Minute

// With returns the past with one more snapshot, and thinned out.
func (p Past) With(latest *Snapshot) Past {
	const longest, steps = 25 * time.Hour, 60
	kept := append(make(Past, 0, len(p)+1), p[0])
	for i := 1; i < len(p); i++ {
		next, age := latest, latest.At.Sub(p[i].At)
		if i+1 < len(p) {
			next = p[i+1]
		}
		// A window is then never more than a sixtieth too long.
		if gap := next.At.Sub(kept[len(kept)-1].At); age <= Recent || age < longest && gap > age/steps {
			kept = append(kept, p[i])
		}
	}
	return append(kept, latest)
}

// Before returns the newest snapshot that is at least age older than now. If there is none, it returns the start.
func (p Past) Before(now time.Time, age time.Duration) (_ *Snapshot, isOldEnough bool) {
	for _, s := range slices.Backward(p) {
		if now.Sub(s.At) >= age {
			return s, true
		}
	}
	return p[0], false
}

// Windows returns the intervals that end now, by Logstash's names. Only current and lifetime are there from the start.
func (p Past) Windows(now *Snapshot) map[string]*Interval {
	windows := map[string]*Interval{"lifetime": now.Since(p[0])}
	for name, length := range map[string]time.Duration{
		"current": 10 * time.Second, "last_1_minute": time.Minute, "last_5_minutes": 5 * time.Minute,
		"last_15_minutes": 15 * time.Minute, "last_1_hour": time.Hour, "last_24_hours": 24 * time.Hour,
	} {
		if then, isOldEnough := p.Before(now.At, length); isOldEnough || name == "current" {
			windows[name] = now.Since(then)
		}
	}
	return windows
}
