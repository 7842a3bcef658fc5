package e2e

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"strings"
	"syscall"
	"testing"

	"github.com/wasmpipe/wasmpipe/runtime/test/internal/apptest"
)

func openTap(t *testing.T, process *apptest.Process, query string) *http.Response {
	response, err := http.Get("http://" + process.API() + "/_tap?" + query)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { response.Body.Close() })
	return response
}

func TestTapShowsWhatEachFilterChanged(t *testing.T) {
	t.Parallel()
	process := app.Pipeline(t, apptest.Stdio(fmt.Sprintf(`
		filter "mutate" {
			rename  = { a = "[b][c]" }
			convert = { n = "integer" }
		}
		filter "drop" { when = event.n == 2 }
		filter "split" {
			when  = event.list != null
			field = "list"
		}
		filter "faulty" {
			when   = event.message != null
			module = %q
		}`, app.Module(t, "examples/filters/faulty")))).Start("-w", "1")
	all, one, output := openTap(t, process, "rate=100"), openTap(t, process, "target=main.drop"), openTap(t, process, "target=main.stdout") //nolint:bodyclose // openTap does
	process.Send(`{"a":12345678901234567890,"n":"1"}` + "\n" + `{"n":2}` + "\n" + `{"list":[7,8]}` + "\n" + `{"message":"trap"}` + "\n" + `{"big":"` + strings.Repeat("x", 100_000) + "\"}\n")
	for response, wants := range map[*http.Response][]string{
		all: {
			`"steps":[{"plugin":"mutate","changes":[{"field":"[n]","before":"1","after":1},{"field":"[b]","after":{"c":12345678901234567890}},{"field":"[a]","before":12345678901234567890}]}]`,
			`{"plugin":"drop","changes":[],"dropped":true}`, `{"plugin":"split","changes":[{"field":"[list]","before":[7,8],"after":7}],"emitted":`,
			`"dead_letter":"the guest trapped`, `"event":null,"steps":[{"plugin":"mutate","changes":[],"too_large":true}]`,
		},
		one:    {`"steps":[{"plugin":"drop","changes":[],"dropped":true}]`},
		output: {`"b":{"c":12345678901234567890}`},
	} {
		lines := bufio.NewScanner(response.Body)
		for _, want := range wants {
			if lines.Scan(); !strings.Contains(lines.Text(), want) {
				t.Errorf("want %s in %s", want, lines.Text())
			}
		}
	}
	if events := process.Finish("").Events(); len(events) != 4 || events[0].Without("@timestamp").String() != `{"b":{"c":12345678901234567890},"n":1}` {
		t.Errorf("tapping changed the events: %.200v", events)
	}
}

func TestTapCommand(t *testing.T) {
	t.Parallel()
	process := app.Pipeline(t, `pipeline "main" {
		input "generator" { message = "a\u001b[2J\u009b" }
		filter "sleep" { time = 0.001 }
		filter "mutate" { uppercase = ["message"] }
		output "null" {}
	}`).Start()
	got := app.Command(t, "tap", "main.mutate", "--api", process.API(), "-n", "2").Want(0).Stdout
	if strings.Count(got, `  mutate`+"\n"+`    ~ [message] "a\u001b[2J\u009b" -> "A\u001b[2J\u009b"`) != 2 || strings.ContainsAny(got, "\x1b\u009b") {
		t.Errorf("it printed %q", got)
	}
	app.Command(t, "tap", "main.mutat", "--api", process.API()).Want(2, "main.mutate")
	app.Command(t, "tap", "--rate", "1000", "--api", process.API()).Want(2, "1 to 100")
}

func TestTapsThatNobodyReadsHoldNothingUp(t *testing.T) {
	t.Parallel()
	process := app.Pipeline(t, apptest.Stdio(`filter "uuid" { target = "id" }`)).Start()
	for i := range 9 {
		if status := openTap(t, process, "rate=100").StatusCode; (status == http.StatusTooManyRequests) != (i == 8) { //nolint:bodyclose // openTap does
			t.Fatalf("tap %d got %d", i+1, status)
		}
	}
	if events := process.Finish(strings.Repeat(`{"a":"`+strings.Repeat("x", 60_000)+"\"}\n", 500)).Events(); len(events) != 500 {
		t.Errorf("%d events", len(events))
	}
}

func TestATapEndsWithItsPlugin(t *testing.T) {
	t.Parallel()
	p := app.Pipeline(t, apptest.Stdio(`filter "kv" {}`))
	process := p.Start()
	samples := openTap(t, process, "target=main.kv").Body //nolint:bodyclose // openTap does
	p.WriteFile("pipeline.hcl", apptest.Stdio(""))
	process.Signal(syscall.SIGHUP)
	if rest, err := io.ReadAll(samples); err != nil || len(rest) > 0 {
		t.Errorf("%v: %s", err, rest)
	}
}

func TestATapStaysWithItsBlockAndSaysWhyItEnds(t *testing.T) {
	t.Parallel()
	const first, second = `filter "mutate" { replace = { a = "first" } }` + "\n", `filter "mutate" { replace = { b = "second" } }`
	p := app.Pipeline(t, apptest.Stdio(first+second))
	process := p.Start()
	removed, renamed := openTap(t, process, "target=main.mutate"), openTap(t, process, "target=main.mutate_2") //nolint:bodyclose // openTap does
	p.WriteFile("pipeline.hcl", apptest.Stdio(second))
	process.Signal(syscall.SIGHUP)
	if _, err := io.ReadAll(removed.Body); err != nil || !strings.Contains(removed.Trailer.Get("Wasmpipe-Tap-End"), "a reload removed") {
		t.Errorf("%v: %v", err, removed.Trailer)
	}
	process.Send("{}\n")
	lines := bufio.NewReader(renamed.Body)
	if line, err := lines.ReadString('\n'); !strings.Contains(line, `{"plugin":"mutate","changes":[{"field":"[b]"`) {
		t.Errorf("%v: %s", err, line)
	}
	process.Finish("").Want(0)
	if _, err := io.ReadAll(lines); err != nil || renamed.Trailer.Get("Wasmpipe-Tap-End") != "wasmpipe has stopped" {
		t.Errorf("%v: %v", err, renamed.Trailer)
	}
}
