// Package metrics is the filter that counts events and reports their rates.
package metrics

import (
	"bytes"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/plugins/internal/logstash"
	"github.com/wasmpipe/wasmpipe/plugins/internal/values"
	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

type options struct {
	Meters          []sdk.Template        `option:"meter" help:"Names under which to count events and their rates."`
	Timers          sdk.Map[sdk.Template] `option:"timer" help:"For each name, which may hold sprintf, a number to describe besides."`
	FlushInterval   float64               `option:"flush_interval" default:"5" help:"The seconds between reports, rounded up to a multiple of 5."`
	ClearInterval   float64               `option:"clear_interval" default:"-1" help:"After this many seconds, the next report is followed by a fresh start. With -1, there is none."`
	IgnoreOlderThan float64               `option:"ignore_older_than" default:"0" help:"Leave out an event whose @timestamp is more seconds ago than this, unless it is 0."`
	Rates           []int                 `option:"rates" default:"[1,5,15]" help:"Which of the rates over 1, 5 and 15 minutes to report."`
	Percentiles     []float64             `option:"percentiles" default:"[1,5,10,90,95,99,100]" help:"The percentiles to report of each timer."`
	Hostname        string                `option:"hostname" help:"The message of each report. Logstash puts the machine's name there, which a plugin cannot learn."`
	MaxNames        int                   `option:"max_names" default:"10000" help:"The most names to keep. Events for further ones are counted in the counter overflowed."`
	ECS             string                `option:"ecs_compatibility" choices:"disabled,v1,v8" help:"Accepted for Logstash's sake. It changes nothing in this filter."`
}

// Register adds the filter to the module.
func Register() {
	sdk.RegisterFilter(sdk.Info{
		Name: "metrics", Version: "1.0.0",
		Summary:     "Counts events and describes numbers in them, and emits a report every few seconds.",
		Features:    []string{abi.FeatureMerge},
		Unsupported: logstash.FilterAdvice(),
	}, configure)
}

// tick is how often rates are brought up to date, and reports can be due.
const tick = 5 * time.Second

// maxNameBytes keeps a name that comes from an event from filling the memory.
const maxNameBytes = 1024

// source is the columns of a name and, for a timer, its number.
type source struct {
	name, number sdk.Column
	isTimer      bool
}

type filter struct {
	*options
	sources   []source
	timestamp sdk.Column

	byName map[string]*metric
	// metrics has the same, in the order in which they were first seen.
	metrics []*metric
	// nextTick is zero until the first call.
	nextTick                time.Time
	sinceReport, sinceClear time.Duration
	overflowed              uint32
}

func configure(s *sdk.Setup, o *options) (sdk.Filter, error) {
	if slices.ContainsFunc(o.Rates, func(minutes int) bool { return !slices.Contains(windows[:], minutes) }) {
		return nil, errors.New("rates can hold only 1, 5 and 15")
	}
	if slices.ContainsFunc(o.Percentiles, func(p float64) bool { return p < 0 || p > 100 }) {
		return nil, errors.New("percentiles must be from 0 to 100")
	}
	f := &filter{options: o, byName: map[string]*metric{}}
	for _, name := range o.Meters {
		f.sources = append(f.sources, source{name: s.Read(name)})
	}
	for _, timer := range o.Timers {
		name, err := sdk.NewTemplate(timer.Key, sdk.ForText)
		if err != nil {
			return nil, errors.New("timer: " + err.Error())
		}
		f.sources = append(f.sources, source{s.Read(name), s.Read(timer.Value), true})
	}
	if o.IgnoreOlderThan > 0 {
		f.timestamp = s.Read(sdk.Root().Key([]byte("@timestamp")))
	}
	s.OnFlush(f.flush)
	return f.run, nil
}

func (f *filter) run(b *sdk.Batch) {
	now := f.now()
	// The block's add_tag and the like are for the reports.
	b.All().Unmatched()
	for i := range b.Len() {
		e := b.Event(i)
		if f.isOld(e, now) {
			continue
		}
		for _, s := range f.sources {
			m := f.metricFor(e.Get(s.name).Data)
			if m == nil {
				f.overflowed++
				continue
			}
			m.mark()
			if s.isTimer {
				m.numbers.add(leadingNumber(e.Get(s.number).Data), now)
			}
		}
	}
	if f.overflowed > 0 {
		sdk.Count("overflowed", f.overflowed)
		f.overflowed = 0
	}
}

func (f *filter) now() time.Time {
	now := sdk.Now()
	if f.nextTick.IsZero() || f.nextTick.Sub(now) > tick {
		f.nextTick = now.Add(tick)
	}
	return now
}

func (f *filter) isOld(e sdk.Event, now time.Time) bool {
	var t time.Time
	return f.IgnoreOlderThan > 0 && t.UnmarshalText(e.Get(f.timestamp).Data) == nil && now.Sub(t).Seconds() > f.IgnoreOlderThan
}

// metricFor returns nil if there is no room for a new name.
func (f *filter) metricFor(name []byte) *metric {
	m := f.byName[string(name)]
	if m == nil && len(f.metrics) < f.MaxNames && len(name) <= maxNameBytes {
		m = &metric{name: string(name)}
		f.byName[m.name] = m
		f.metrics = append(f.metrics, m)
	}
	return m
}

// flush reports when that is due, and at the end, so that the last counts are not lost.
func (f *filter) flush(b *sdk.Batch, final bool) {
	now := f.now()
	if late := now.Sub(f.nextTick); late >= 0 {
		ticks := 1 + late/tick
		f.nextTick = f.nextTick.Add(ticks * tick)
		f.sinceReport += ticks * tick
		f.sinceClear += ticks * tick
		for _, m := range f.metrics {
			m.advance(int(ticks))
		}
	} else if !final {
		return
	}
	if len(f.metrics) == 0 || !final && f.sinceReport.Seconds() < f.FlushInterval {
		return
	}
	report := b.Emit()
	if f.Hostname != "" {
		report.SetString(sdk.Root().Key([]byte("message")), f.Hostname)
	}
	for _, m := range f.metrics {
		m.report(report, f.options)
	}
	f.sinceReport = 0
	if f.ClearInterval > 0 && f.sinceClear.Seconds() >= f.ClearInterval {
		f.sinceClear = 0
		f.metrics = nil
		clear(f.byName)
	}
}

// leadingNumber reads the number that text starts with, or 0, as Ruby's to_f does.
func leadingNumber(text []byte) float64 {
	const longest = 64
	text = bytes.TrimSpace(text)
	end := 0
	for end < min(len(text), longest) && strings.IndexByte("0123456789.+-eE", text[end]) >= 0 {
		end++
	}
	for ; end > 0; end-- {
		if f, err := strconv.ParseFloat(values.View(text[:end]), 64); err == nil {
			return f
		}
	}
	return 0
}
