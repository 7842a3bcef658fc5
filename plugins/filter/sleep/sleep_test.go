package sleep

import (
	"slices"
	"testing"
	"time"

	"github.com/wasmpipe/wasmpipe/plugins/internal/filtertest"
)

func init() { Register() }

func TestPauses(t *testing.T) {
	for _, c := range []struct {
		name, options string
		// Each of the batches is sent twice.
		batches    []string
		threadsafe bool
	}{
		{"seconds", `time = 0.25`, []string{`{} {}`}, true},
		{"duration", `time = "500ms"`, []string{`{}`}, true},
		{"every", `time = "%{t}"; every = 3`, []string{`{"t":999} {"t":999}`, `{"t":0.5}`}, false},
		{"replay", `replay = true; time = 7200`,
			[]string{`{"@timestamp":"2020-01-01T01:00:00Z"} {"@timestamp":"2020-01-01T00:00:00Z"}`, `{"@timestamp":"2020-01-01T01:00:00Z"}`}, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			p := filtertest.Start(t, "sleep", c.options)
			var slept time.Duration
			for _, batch := range slices.Repeat(c.batches, 2) {
				slept += p.Send(batch).Slept
			}
			if slept != time.Second || p.Threadsafe() != c.threadsafe {
				t.Errorf("slept %v and threadsafe is %v, want 1s and %v", slept, p.Threadsafe(), c.threadsafe)
			}
		})
	}
}

func TestABadTimeIsTagged(t *testing.T) {
	filtertest.Run(t, "sleep", []filtertest.Case{
		{"from a field", `time = "%{t}"; add_tag = ["slept"]`,
			`{"t":0}
			{"t":-1}
			{}`,
			`{"t":0,"tags":["slept"]}
			{"t":-1,"tags":["_sleepfailure"]}
			{"tags":["_sleepfailure"]}`},
	})
}

func TestBadOptionsAreRefused(t *testing.T) {
	filtertest.Refuses(t, "sleep", map[string]string{
		``:                         "time is required",
		`time = "soon"`:            "number of seconds",
		`time = 1; every = 0`:      "at least 1",
		`time = 0; replay = true`:  "speed above 0",
		`replay = true; every = 2`: "cannot be used with replay",
	})
}
