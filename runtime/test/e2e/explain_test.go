package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"

	wt "github.com/wasmpipe/wasmpipe/runtime/internal/host/wasmtest"
	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/api"
	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/diagnose"
	"github.com/wasmpipe/wasmpipe/runtime/test/internal/apptest"
)

// wantVerdict takes one sample, and returns its evidence.
func wantVerdict(t *testing.T, process *apptest.Process, sample string, verdict diagnose.Verdict, plugin string) (evidence string) {
	t.Helper()
	var answer api.Explanation
	text := app.Command(t, "explain", "--api", process.API(), "--json", "--sample", sample).Want(0).Stdout
	if err := json.Unmarshal([]byte(text), &answer); err != nil || len(answer.Pipelines) != 1 {
		t.Fatalf("want one pipeline (%v): %s", err, text)
	}
	for _, d := range answer.Pipelines {
		if d.Verdict != verdict || d.Plugin != plugin || d.Advice == "" {
			t.Fatalf("want %s on %s, got %+v", verdict, plugin, d)
		}
		evidence = d.Evidence
	}
	return evidence
}

// Each pipeline here comes to a state that lasts, so its verdict does not depend on the machine's speed. This shows
// that the counters reach the diagnosis; the tests of package diagnose weigh one cost against another.
func TestEachVerdict(t *testing.T) {
	t.Parallel()
	silent := newReceiver(t, func(_ int, h *hit, _ http.Header) (int, string) {
		<-h.Context().Done()
		return http.StatusGatewayTimeout, ""
	})
	failing := newReceiver(t, inTurn(http.StatusServiceUnavailable))
	logs := func(text string) func(*apptest.Process) {
		return func(process *apptest.Process) { process.WaitForLog(text) }
	}
	passes := func(stat string, least float64) func(*apptest.Process) {
		return func(process *apptest.Process) {
			process.WaitUntil(stat+" to grow", func() bool {
				n, _ := strconv.ParseFloat(process.Stat(stat), 64) // it may not be there yet
				return n > least
			})
		}
	}
	const (
		one, source, sink = "workers = 1\n", "input \"generator\" {}\n", "\noutput \"null\" {}"
		serial            = "filter \"sleep\" {\ntime = 60\nevery = 2\n}"
		spinning          = "filter \"tiny\" {\nmodule = \"tiny.wasm\"\nlimits { timeout = \"10m\" }\n}"
	)
	asleep := passes("plugins.filters.sleep.events.duration_in_millis", 200)
	for _, c := range []struct {
		name, body       string
		settle           func(*apptest.Process)
		verdict          diagnose.Verdict
		plugin, evidence string
	}{
		{"idle", `input "stdin" {}` + sink, logs("Pipeline started"), diagnose.InputLimited, "stdin", "idle 100%"},
		{"spinning filter", one + `input "generator" { add_field = { bad = "yes" } }` + "\n" + spinning + sink,
			passes("plugins.filters.tiny.events.duration_in_millis", 0), diagnose.FilterCPU, "tiny", "finished no batch"},
		{"sleeping filter", one + source + `filter "sleep" { time = 60 }` + sink, asleep, diagnose.FilterBlocked, "sleep", "asleep"},
		{"silent server", one + source + fmt.Sprintf("output \"http\" {\nurl = %q\nretry { request_timeout = \"1h\" }\n}", silent.URL),
			passes("plugins.outputs.http.events.duration_in_millis", 0), diagnose.OutputSlow, "http", "finished no batch"},
		{"failing server", source + fmt.Sprintf(`output "http" { url = %q }`, failing.URL), logs("Output cannot deliver"), diagnose.OutputDown, "http", "HTTP 503"},
		{"no server", source + fmt.Sprintf(`output "tcp" { address = %q }`, vacantAddress(t)), logs("Output cannot deliver"), diagnose.OutputDown, "tcp", "refused"},
		{"no room for dead letters", one + `dead_letter_queue { max_bytes = "4KiB" }` + "\n" + source + `output "file" { path = "%{missing}/a" }`,
			passes("dead_letter_queue.events_count", 0), diagnose.OutputDown, "file", "dead-letter queue"},
		{"forced to one", source + serial + sink, asleep, diagnose.SingleWorker, "sleep", "has one worker"},
		{"taking turns", "workers = 2\n" + source + serial + sink, passes("flow.worker_concurrency.lifetime", 1), diagnose.SingleWorker, "sleep", "waiting for their turn"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			p := app.Pipeline(t, "pipeline \"main\" {\n"+c.body+"\n}")
			p.WriteFile("tiny.wasm", misbehaving(tinyManifest, justDoes(wt.Spin)))
			process := p.Start()
			c.settle(process)
			if evidence := wantVerdict(t, process, "1s", c.verdict, c.plugin); !strings.Contains(evidence, c.evidence) {
				t.Errorf("want %q in the evidence: %s", c.evidence, evidence)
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
