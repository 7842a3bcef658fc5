package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
)

func TestAWaitingClientIsAnsweredOnceABufferHasDelivered(t *testing.T) {
	t.Parallel()
	var isDelivered atomic.Bool
	server := newReceiver(t, func(index int, _ *hit, _ http.Header) (int, string) {
		if index < 2 {
			return 503, ""
		}
		isDelivered.Store(true)
		return 200, ""
	})
	process := app.Pipeline(t, fmt.Sprintf(`pipeline "main" {
		input "http" { address = "127.0.0.1:0" }
		output "http" {
			url = %q
			buffer { batch_delay = "1h" }
		}
	}`, server.URL)).Start()
	response, err := http.Post("http://"+process.Listening(), "text/plain", strings.NewReader("one"))
	if err != nil {
		t.Fatal(err)
	}
	response.Body.Close()
	wantSame(t, "the answer, and whether the event was delivered", []any{response.StatusCode, isDelivered.Load()}, "[200 true]")
	stat := func(path string) string { return process.Stat("plugins.outputs.http_2.buffer." + path) }
	wantSame(t, "Node Stats", []string{stat("type"), stat("senders"), stat("events_count"), stat("max_size_in_bytes")}, "[memory 4 0 67108864]")
	process.Signal(syscall.SIGTERM)
	process.Wait().Want(0)
}

func TestOrderedDecidesTheSenders(t *testing.T) {
	t.Parallel()
	for settings, want := range map[string]string{
		"": "4", "workers = 1": "1", "workers = 2": "4", "workers = 1\nordered = false": "4", "workers = 1\nordered = true": "1",
	} {
		process := app.Pipeline(t, fmt.Sprintf("pipeline \"main\" {\n%s\ninput \"stdin\" {}\noutput \"null\" {\nbuffer {}\n}\n}", settings)).Start()
		wantSame(t, settings, process.Stat("plugins.outputs.null.buffer.senders"), want)
		process.Finish("")
	}
}

func TestABufferWithoutItsOutputIsReportedAndReplayed(t *testing.T) {
	t.Parallel()
	const hcl = "pipeline \"main\" {\ninput \"stdin\" { codec = \"json_lines\" }\noutput \"http\" {\nid = %q\nurl = %q\nbuffer { type = \"persisted\" }\n}\n}"
	dead, healthy := newReceiver(t, inTurn(503)), newReceiver(t, nil)
	in, numbers := numberedEvents(300)
	p := app.Pipeline(t, fmt.Sprintf(hcl, "old", dead.URL))
	process := p.Start("--drain-timeout", "200ms")
	process.Send(in)
	process.WaitUntil("the buffer to fill", func() bool { return process.Stat("plugins.outputs.old.buffer.events_count") == "300" })
	process.Signal(syscall.SIGTERM)
	if log := process.Wait().Want(0).Stderr; !strings.Contains(log, `"left_in_buffers":300`) || len(p.DeadLetters()) > 0 {
		t.Errorf("the summary is wrong\n%s", log)
	}

	p.WriteFile("pipeline.hcl", fmt.Sprintf(hcl, "new", healthy.URL))
	process = p.Start()
	process.WaitForLog("buffer_orphaned")
	replay := []string{"buffer", "replay", p.File, "--data-dir", p.DataDir, "--from", "old", "--to", "new"}
	p.Command(replay...).Want(0)
	process.WaitForLog("A problem is over")
	wantSame(t, "replayed", slices.Sorted(slices.Values(healthy.accepted())), numbers)
	if log := p.Command(replay...).Want(1).Stderr; strings.Contains(log, "Replayed") {
		t.Errorf("a replay that did not begin claims a result\n%s", log)
	}
	process.Finish("").Want(0)
}

func TestTheBufferOfARenamedPipelineIsReportedAndReplayed(t *testing.T) {
	t.Parallel()
	const hcl = "pipeline %q {\ninput \"http\" { address = \"127.0.0.1:0\" }\noutput \"http\" {\nid = \"out\"\nurl = %q\nbuffer { type = \"persisted\" }\n}\n}"
	dead, healthy := newReceiver(t, inTurn(503)), newReceiver(t, nil)
	in, numbers := numberedEvents(300)
	p := app.Pipeline(t, fmt.Sprintf(hcl, "old", dead.URL))
	process := p.Start("--drain-timeout", "200ms")
	response, err := http.Post("http://"+process.Listening(), "application/x-ndjson", strings.NewReader(in))
	if err != nil {
		t.Fatal(err)
	}
	response.Body.Close()
	replay := []string{"buffer", "replay", p.File, "--data-dir", p.DataDir, "--from", "old/out", "--to", "out"}
	p.Command(replay...).Want(2)

	p.WriteFile("pipeline.hcl", fmt.Sprintf(hcl, "new", healthy.URL))
	process.Signal(syscall.SIGHUP)
	process.WaitForLog("old/out, in ")
	process.Signal(syscall.SIGTERM)
	process.Wait().Want(0)

	process = p.Start()
	process.WaitForLog("old/out, in ")
	p.Command(replay...).Want(0)
	process.WaitForLog("A problem is over")
	wantSame(t, "replayed", slices.Sorted(slices.Values(healthy.accepted())), numbers)
	p.Command(replay...).Want(1)
	process.Signal(syscall.SIGTERM)
	process.Wait().Want(0)
}
