package e2e

import (
	"strings"
	"testing"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/test/internal/apptest"
)

// Only least times are checked. A pause that must not happen is long enough to hang the test.
func TestSleepFilter(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name, options, in string
		stateful          bool
	}{
		{"seconds", `time = 0.1`, strings.Repeat("{}\n", 5), false},
		{"duration", `time = "250ms"`, "{}\n{}\n", false},
		{"every", `time = "%{t}"; every = 3`, strings.Repeat("{\"t\":999}\n{\"t\":999}\n{\"t\":0.25}\n", 2), true},
		{"replay", `replay = true; time = 7200`,
			`{"@timestamp":"2020-01-01T01:00:00Z"}
			{"@timestamp":"2020-01-01T00:00:00Z"}
			{"@timestamp":"2020-01-01T01:00:00Z"}` + "\n", true},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			p := app.Pipeline(t, apptest.Stdio(filterBlock("sleep", c.options))).Start("--batch-size", "2", "--workers", "1")
			p.API()
			start := time.Now()
			p.Send(c.in)
			p.WaitForEvents(strings.Count(c.in, "\n"))
			if took := time.Since(start); took < 500*time.Millisecond {
				t.Errorf("took %v, want at least 500ms", took)
			}
			log := app.Pipeline(t, apptest.Stdio(filterBlock("sleep", c.options))).Run("", "--workers", "2").Want(0).Stderr
			if strings.Contains(log, "Manual override") != c.stateful {
				t.Errorf("want stateful = %v, but the log is:\n%s", c.stateful, log)
			}
		})
	}
}

func TestSleepFilterTagsABadTime(t *testing.T) {
	runFilterCases(t, "sleep", []filterCase{
		{"from a field", `time = "%{t}"; add_tag = ["slept"]`,
			`{"t":0}
			{"t":-1}
			{}`,
			`{"t":0,"tags":["slept"]}
			{"t":-1,"tags":["_sleepfailure"]}
			{"tags":["_sleepfailure"]}`},
	})
}
