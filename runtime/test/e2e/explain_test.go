package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/api"
	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/diagnose"
	"github.com/wasmpipe/wasmpipe/runtime/test/internal/apptest"
)

// awaitVerdict samples again after any other verdict, since a busy machine can starve an input for a moment.
func awaitVerdict(t *testing.T, process *apptest.Process, verdict diagnose.Verdict, plugin string) (d diagnose.Diagnosis) {
	t.Helper()
	for range 10 {
		var answer api.Explanation
		if err := json.Unmarshal([]byte(app.Command(t, "explain", "--api", process.API(), "--json", "--sample", "1s").Want(0).Stdout), &answer); err != nil {
			t.Fatal(err)
		}
		for _, d = range answer.Pipelines {
			if d.Verdict == verdict && d.Plugin == plugin {
				return d
			}
		}
	}
	t.Fatalf("want %s on %s, got %+v", verdict, plugin, d)
	return d
}

func TestEachVerdict(t *testing.T) {
	t.Parallel()
	slow := newReceiver(t, func(int, *hit, http.Header) (int, string) {
		time.Sleep(100 * time.Millisecond)
		return http.StatusOK, ""
	})
	failing := newReceiver(t, inTurn(http.StatusServiceUnavailable))
	const source, sink = `input "generator" { message = "from 203.0.113.9 for ops@example.org" }` + "\n", "\n" + `output "null" {}`
	const few = "input \"stdin\" {}\ninput \"generator\" { count = 100 }\n"
	const serial = "filter \"sleep\" {\nid = \"serial\"\ntime = 0.01\nevery = 100\n}"
	for _, c := range []struct {
		name, body       string
		verdict          diagnose.Verdict
		plugin, evidence string
	}{
		{"idle", `input "stdin" {}` + "\n" + `filter "redact" {}` + sink, diagnose.InputLimited, "stdin", "idle 100%"},
		{"heavy filter", source + `filter "mutate" { add_tag = ["a"] }` + "\n" + `filter "redact" {}` + sink, diagnose.FilterCPU, "redact", "an event"},
		{"sleeping filter", source + `filter "sleep" { time = 0.001 }` + sink, diagnose.FilterBlocked, "sleep", "asleep"},
		{"slow server", source + fmt.Sprintf(`output "http" { url = %q }`, slow.URL) + sink, diagnose.OutputSlow, "http", "waiting for the destination"},
		{"failing server", source + fmt.Sprintf(`output "http" { url = %q }`, failing.URL) + sink, diagnose.OutputDown, "http", "HTTP 503"},
		{"no server", source + fmt.Sprintf(`output "tcp" { address = %q }`, vacantAddress(t)), diagnose.OutputDown, "tcp", "refused"},
		{"forced to one", source + serial + sink, diagnose.SingleWorker, "serial", "has one worker"},
		{"taking turns", "workers = 4\n" + source + serial + sink, diagnose.SingleWorker, "serial", "waiting for their turn"},
		{"a queue too small", "workers = 16\nqueue {\ntype = \"persisted\"\nmax_events = 500\n}\n" + source + fmt.Sprintf(`output "http" { url = %q }`, slow.URL), diagnose.OutputSlow, "http", "queue's limit"},
		{"one worker of many stuck", "workers = 4\n" + few + `filter "sleep" { time = 60 }` + sink, diagnose.FilterBlocked, "sleep", "finished no event"},
		{"one worker of many without room", "workers = 4\n" + `dead_letter_queue { max_bytes = "4KiB" }` + "\n" + few + `filter "uuid" { target = "id" }` + "\n" + `output "file" { path = "%{missing}/a" }`,
			diagnose.OutputDown, "file", "dead-letter queue"},
		{"no room for dead letters", `dead_letter_queue { max_bytes = "64KiB" }` + "\n" + source + `output "file" { path = "%{missing}/a" }`, diagnose.OutputDown, "file", "dead-letter queue"},
	} {
		t.Run(c.name, func(t *testing.T) {
			process := app.Pipeline(t, "pipeline \"main\" {\n"+c.body+"\n}").Start()
			if d := awaitVerdict(t, process, c.verdict, c.plugin); !strings.Contains(d.Evidence, c.evidence) || d.Advice == "" {
				t.Errorf("want evidence with %q, got %+v", c.evidence, d)
			}
		})
	}
}

func TestExplainSaysWhyItGetsNoAnswer(t *testing.T) {
	t.Parallel()
	app.Command(t, "explain", "--api", vacantAddress(t)).Want(1, "no wasmpipe answers", "--api")
	p := app.Pipeline(t, apptest.Stdio(""))
	token := p.WriteFile("token", "sesame\n")
	address := p.Start("--api-token-file", token).API()
	app.Command(t, "explain", "--api", address).Want(2, "--api-token-file")
	app.Command(t, "explain", "--api", address, "--api-token-file", token, "--sample", "1h").Want(2, "100ms to 5m")
	if got := app.Command(t, "explain", "--api", "http://"+address+"/", "--api-token-file", token, "--sample", "0.1").Want(0).Stdout; !strings.HasPrefix(got, "main: input_limited (stdin)") {
		t.Error(got)
	}
}

func tuning(t *testing.T, name string) *apptest.Pipeline {
	text, err := os.ReadFile(app.Path("examples/tuning/" + name + ".hcl"))
	if err != nil {
		t.Fatal(err)
	}
	return app.Pipeline(t, string(text))
}

func TestTuningWalkThroughs(t *testing.T) {
	t.Parallel()
	tuning(t, "batching").Run("", "--batch-size", "1", "--var", "events=1000").Want(0, "delivered=1000", "events_per_second")

	address := "receiver=" + vacantAddress(t)
	sender := tuning(t, "dead-output").Start("--var", address)
	awaitVerdict(t, sender, diagnose.OutputDown, "collector")
	tuning(t, "receiver").Start("--var", address)
	sender.Wait().Want(0, `"delivered":100000`)

	limited := tuning(t, "one-worker").Start()
	awaitVerdict(t, limited, diagnose.SingleWorker, "pacer")
	terminate(limited)
	limited = tuning(t, "one-worker").Start("--workers", "2")
	awaitVerdict(t, limited, diagnose.FilterCPU, "redact")
	terminate(limited)

	if got := tuning(t, "ordered").Run("6\n3\n1\n", "--workers", "1", "--ordered", "true").Want(0).Stdout; got != "6\n3\n1\n" {
		t.Errorf("one worker gave %q", got)
	}
	tuning(t, "ordered").Run("", "--workers", "3", "--ordered", "true").Want(2, "single pipeline worker")
}
