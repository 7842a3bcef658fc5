package metrics

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/wasmpipe/wasmpipe/plugins/internal/filtertest"
)

func init() { Register() }

func TestReports(t *testing.T) {
	filtertest.Run(t, "metrics", []filtertest.Case{
		{"timer", `timer = { "[t][%{k}]" = "%{n}" }; rates = []; percentiles = [1, 62.5, 100]; hostname = "h"`, `{"k":"a","n":4} {"k":"a","n":"8ms"} {"k":"a"}`,
			`{"k":"a","n":4} {"k":"a","n":"8ms"} {"k":"a"} {"message":"h","t":{"a":{"count":3,"min":0.0,"max":8.0,"mean":4.0,"stddev":2.0,"p1":0.0,"p62.5":6.0,"p100":8.0}}}`},
		{"old events", `meter = "m"; rates = []; ignore_older_than = 60`, `{"@timestamp":"2025-12-31T23:58:00Z"} {"@timestamp":"2025-12-31T23:59:30Z"}`, `{} {} {"m":{"count":1}}`},
		{"too many names", `meter = "%{k}"; rates = []; max_names = 1`, `{"k":"a"} {"k":"b"} {"k":"a"}`, `{"k":"a"} {"k":"b"} {"k":"a"} {"a":{"count":2}}`},
	})
	filtertest.Refuses(t, "metrics", map[string]string{`rates = [2]`: "only 1, 5 and 15"})
}

func TestIntervals(t *testing.T) {
	p := filtertest.Start(t, "metrics", `meter = "m"; rates = [1]; flush_interval = 10; clear_interval = 20`)
	for _, want := range []string{"", `{"m":{"count":20,"rate_1m":2.0}}`, "", `{"m":{"count":40,"rate_1m":2.0}}`, "", `{"m":{"count":20,"rate_1m":2.0}}`} {
		p.Send(strings.Repeat("{}", 10))
		p.Advance(tick)
		p.Flush().Want(want)
	}
}

func TestRatesDecayOverTheirWindows(t *testing.T) {
	m := metric{recent: 5}
	m.advance(1)
	m.advance(int(5 * time.Minute / tick))
	for i, want := range []float64{math.Exp(-5), math.Exp(-1), math.Exp(-1.0 / 3)} {
		if math.Abs(m.rates[i]-want) > 1e-9 {
			t.Errorf("over %d minutes: got %v, want %v", windows[i], m.rates[i], want)
		}
	}
}

func TestTheSampleForgetsOldNumbers(t *testing.T) {
	var n numbers
	for hour := range 2 {
		for range 2 * sampleSize {
			n.add(float64(hour), time.Unix(int64(3600*hour), 0))
		}
	}
	if sorted := n.sorted(); len(sorted) != sampleSize || sorted[0] != 1 || n.least != 0 {
		t.Errorf("the sample has %d numbers from %v, and the least of all is %v", len(sorted), sorted[0], n.least)
	}
}
