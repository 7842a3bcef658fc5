package metrics

import (
	"math"
	"slices"
	"strconv"

	"github.com/wasmpipe/wasmpipe/plugins/internal/reference"
	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

// windows are the minutes over which rates are averaged.
var windows = [...]int{1, 5, 15}

// metric is a meter, and also a timer if it has numbers.
type metric struct {
	name  string
	count int64
	// recent is the count since the last tick.
	recent   int64
	rates    [len(windows)]float64
	hasRates bool
	numbers  numbers
}

func (m *metric) mark() {
	m.count++
	m.recent++
}

// advance moves the rates on as a load average does. They start at the first tick's rate.
func (m *metric) advance(ticks int) {
	seconds := float64(ticks) * tick.Seconds()
	rate := float64(m.recent) / seconds
	for i, minutes := range windows {
		if !m.hasRates {
			m.rates[i] = rate
		}
		m.rates[i] = rate + (m.rates[i]-rate)*math.Exp(-seconds/float64(60*minutes))
	}
	m.recent = 0
	m.hasRates = true
}

func (m *metric) report(e sdk.Event, o *options) {
	var b sdk.Builder
	member := func(key string, f float64) {
		b.String(key)
		b.Float(f)
	}
	b.String("count")
	b.Int(m.count)
	for i, minutes := range windows {
		if slices.Contains(o.Rates, minutes) {
			member("rate_"+strconv.Itoa(minutes)+"m", m.rates[i])
		}
	}
	if n := &m.numbers; n.count > 0 {
		member("min", n.least)
		member("max", n.most)
		member("mean", n.mean)
		// Logstash reports the root of the standard deviation under this name.
		member("stddev", math.Sqrt(n.deviation()))
		sorted := n.sorted()
		for _, p := range o.Percentiles {
			member("p"+strconv.FormatFloat(p, 'f', -1, 64), quantile(sorted, p/100))
		}
	}
	e.Merge(reference.Beneath(sdk.Root(), []byte(m.name)), sdk.Value{Kind: sdk.Object, Data: b})
}
