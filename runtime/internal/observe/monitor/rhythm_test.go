package monitor

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/plugin"
)

const batch = 100

// destination is a made-up output, whose workers start at some offsets and then send one batch after another.
type destination struct {
	latency time.Duration
	offsets []time.Duration
	stats   plugin.Stats
}

func (d *destination) at(elapsed time.Duration) *Snapshot {
	stage := Stage{Live: &d.stats}
	for _, offset := range d.offsets {
		worked := max(elapsed-offset, 0)
		stage.Busy += worked
		stage.Out += batch * int64(worked/d.latency)
	}
	return &Snapshot{At: time.Unix(0, 0).Add(elapsed), Generation: "first", Stages: []Stage{stage}, Delivered: stage.Out}
}

// run returns the past after so many seconds, and calls each on the way.
func (d *destination) run(seconds int, each func(time.Duration, Past)) Past {
	past := Past{{At: time.Unix(0, 0)}}
	for elapsed := Period; elapsed <= time.Duration(seconds)*time.Second; elapsed += Period {
		past = past.With(d.at(elapsed))
		each(elapsed, past)
	}
	return past
}

func TestRatesAreSteadyBehindASlowDestination(t *testing.T) {
	const ms = time.Millisecond
	for _, latency := range []time.Duration{2010 * ms, 3500 * ms, 6020 * ms, 20 * time.Second} {
		for _, offsets := range [][]time.Duration{{300 * ms}, {300 * ms, 310 * ms}, {900 * ms, 1100 * ms}, {100 * ms, 100*ms + latency/3}} {
			t.Run(fmt.Sprint(latency, offsets), func(t *testing.T) {
				d := &destination{latency: latency, offsets: offsets}
				want := float64(batch*len(offsets)) / latency.Seconds()
				past := d.run(300, func(elapsed time.Duration, past Past) {
					v := past.Lately(d.at(elapsed+400*ms), 3*time.Second)
					got := v.Rate(v.Delivered)
					if elapsed > latency+Period && got == 0 || elapsed > 7*latency && latency > 5*time.Second && math.Abs(got/want-1) > 0.15 {
						t.Fatalf("after %v the rate is %.1f, and should be near %.1f", elapsed, got, want)
					}
				})
				rhythm := past.Rhythm()
				for i := 2 * int(latency/Period); latency > 5*time.Second && i < len(rhythm.Snapshots); i++ {
					if from, to := rhythm.Around(i); to == nil || to.Delivered == from.Delivered {
						t.Fatalf("point %d of the chart has no rate", i)
					}
				}
			})
		}
	}
}

func TestASnapshotBetweenTwoBatchesLeavesTheRatesBeforeTheStageSteady(t *testing.T) {
	const latency, gap = 6003 * time.Millisecond, 2 * time.Millisecond
	// The third batch is done just before a snapshot, and the fourth is counted on its way in just after it.
	const offset = 990 * time.Millisecond
	d := &destination{latency: latency, offsets: []time.Duration{offset}}
	past := Past{{At: time.Unix(0, 0)}}
	for elapsed := Period; elapsed < time.Minute; elapsed += Period {
		now := d.at(elapsed)
		now.Stages[0].In = batch * (1 + int64((elapsed-offset-gap)/latency))
		past = past.With(now)
		if stage := past.Lately(now, 3*time.Second).Stages[0]; elapsed > 3*latency && stage.In != stage.Out {
			t.Fatalf("after %v, %d events went in and %d came out", elapsed, stage.In, stage.Out)
		}
	}
}

func TestAQuickDestinationKeepsTheShortInterval(t *testing.T) {
	d := &destination{latency: 10 * time.Millisecond, offsets: []time.Duration{0}}
	past := d.run(60, func(time.Duration, Past) {})
	if v := past.Lately(d.at(time.Minute), 3*time.Second); v.Length != 3*time.Second {
		t.Errorf("the interval lasts %v", v.Length)
	}
}

func TestTheRateFollowsWhenASlowDestinationChanges(t *testing.T) {
	for name, c := range map[string]struct {
		perSecond  int64
		generation string
		within     int
	}{
		"it falls silent": {0, "first", 16},
		"it speeds up":    {5000, "first", 11},
		"a reload":        {5000, "second", 3},
	} {
		d := &destination{latency: 6 * time.Second, offsets: []time.Duration{0}}
		past := d.run(62, func(time.Duration, Past) {})
		for range c.within {
			next := *past[len(past)-1]
			stage := next.Stages[0]
			stage.Busy += Period
			stage.Out += c.perSecond
			next.At = next.At.Add(Period)
			next.Generation = c.generation
			next.Stages = []Stage{stage}
			past = past.With(&next)
		}
		v := past.Lately(past[len(past)-1], 3*time.Second)
		if got := v.Rate(v.Stages[0].Out); got != float64(c.perSecond) {
			t.Errorf("%s: the rate is %v over %v", name, got, v.Length)
		}
	}
}
