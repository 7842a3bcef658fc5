//go:build integration && unix

package integration

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/api"
	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/diagnose"
	"github.com/wasmpipe/wasmpipe/runtime/test/internal/apptest"
)

// awaitProblems waits for the page to list just these, each as its place and code.
func (b *tab) awaitProblems(want ...string) {
	b.t.Helper()
	slices.Sort(want)
	b.awaitTrue(fmt.Sprintf(`[...document.querySelectorAll(".problems h3")].map(e => e.querySelector("bdi").textContent + " " + e.querySelector("code").textContent).sort().join() === %q`,
		strings.Join(want, ",")))
}

// figure returns one of the figures, which must be under a thousand.
func (b *tab) figure(key string) float64 {
	b.t.Helper()
	n, err := strconv.ParseFloat(b.texts(fmt.Sprintf(`#figures [data-key=%q] b`, key))[0], 64)
	must(b.t, err)
	return n
}

// awaitDelivered takes any total from n on, since a slow browser may first draw after the total has passed it.
func (b *tab) awaitDelivered(n int) {
	b.t.Helper()
	const total = `document.querySelector('#figures [data-key="delivered"]')?.textContent.match(/([\d.]+K?) in all/)?.[1].replace("K", "e3")`
	b.awaitTrue(fmt.Sprintf("Number(%s) >= %d", total, n))
}

func explainMain(t *testing.T, process *apptest.Process) diagnose.Diagnosis {
	t.Helper()
	var answer api.Explanation
	must(t, json.Unmarshal([]byte(app.Command(t, "explain", "--api", process.API(), "--json", "--sample", "1s").Want(0).Stdout), &answer))
	return answer.Pipelines["main"]
}

func exhaustingOutput(id, address, onExhausted string) string {
	return fmt.Sprintf("output \"http\" {\nid = %q\nurl = \"http://%s/\"\nretry {\ncount = 1\non_exhausted = %q\n}\n}\n", id, address, onExhausted)
}

// slowDestination returns the URL of a server that takes so long over each request.
func slowDestination(t *testing.T, latency time.Duration) string {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		select {
		case <-time.After(latency):
		case <-r.Context().Done():
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

// keepPosting sends a body to the process's input, again after each answer and a pause, until the test ends.
func keepPosting(t *testing.T, process *apptest.Process, body string, pause time.Duration) {
	url := "http://" + process.Listening()
	var sender sync.WaitGroup
	t.Cleanup(sender.Wait)
	sender.Go(func() {
		for ; t.Context().Err() == nil; time.Sleep(pause) {
			request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, url, strings.NewReader(body)) // the URL is good
			request.Header.Set("Content-Type", "application/json")
			if response, err := http.DefaultClient.Do(request); err == nil {
				response.Body.Close()
			}
		}
	})
}

func behindHTTP(body string) string {
	return "pipeline \"main\" {\nworkers = 4\ninput \"http\" { address = \"127.0.0.1:0\" }\n" + body + "\n}\n"
}

func TestPageShowsTwoOutputsDownUntilEachDelivers(t *testing.T) {
	t.Parallel()
	search, archive := fmt.Sprintf("127.0.0.1:%d", apptest.VacantPort(t)), fmt.Sprintf("127.0.0.1:%d", apptest.VacantPort(t))
	pipeline := app.Pipeline(t, apptest.Stdio(exhaustingOutput("search", search, "dead_letter")+exhaustingOutput("archive", archive, "drop"))+`
	pipeline "audit" {
		input "http" { address = "127.0.0.1:0" }
		output "null" {}
	}`)
	process := pipeline.Start()
	b := openPage(t, process)
	b.await("#status h2", "Healthy")
	b.picture("healthy")
	process.Send("{}\n")
	all := []string{"search output_down", "search events_parked", "archive output_down", "archive dropped_on_exhausted"}
	b.awaitProblems(all...)
	for range 5 { // with no event, for longer than a rate looks back
		b.awaitRefreshes(1)
		b.awaitProblems(all...)
		if headline := b.texts("#verdict h2")[0]; !strings.HasPrefix(headline, "search and archive cannot deliver") {
			t.Fatalf("the headline is %q", headline)
		}
	}
	b.await(".problems .loss", "1 event,")
	b.await(".problems .cause", "refused")
	b.await(".problems .since", " ago")
	b.await(".problems .advice", "Bring the destination back")
	for _, id := range []string{"search", "archive"} {
		b.await(boxOf(id)+".blamed.bad", "cannot deliver")
	}
	b.picture("two-down")

	if marks := b.texts("nav .status-mark"); !slices.Equal(marks, []string{"Needs attention", "Healthy"}) {
		t.Errorf("the tabs say %q", marks)
	}
	if shapes := evaluate[int](b, `new Set([...document.querySelectorAll("nav .status-icon")].map(e => e.innerHTML)).size`); shapes != 2 {
		t.Errorf("the tabs have %d shapes", shapes)
	}

	listener, err := net.Listen("tcp", search)
	must(t, err)
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})}}
	server.Start()
	defer server.Close()
	process.Send("{}\n")
	b.awaitProblems("search events_parked", "archive output_down", "archive dropped_on_exhausted")
	pipeline.Command("dlq", "purge", "--data-dir", pipeline.DataDir, "--pipeline", "main", "pipeline.hcl").Want(0)
	b.awaitProblems("archive output_down", "archive dropped_on_exhausted")
}

func TestPageShowsDeliveredDroppedAndDeadLetteredApart(t *testing.T) {
	t.Parallel()
	for action, key := range map[string]string{"drop": "dropped", "dead_letter": "deadLettered"} {
		t.Run(action, func(t *testing.T) {
			process := app.Pipeline(t, behindHTTP(exhaustingOutput("search", fmt.Sprintf("127.0.0.1:%d", apptest.VacantPort(t)), action))).Start()
			keepPosting(t, process, "[{},{},{}]", 50*time.Millisecond)
			b := openPage(t, process)
			b.await(fmt.Sprintf(`#throughput polyline[data-key=%q]`, key), "")
			for _, other := range []string{"delivered", "dropped", "deadLettered"} {
				if rate := b.figure(other); (rate > 0) != (other == key) {
					t.Errorf("%s is %v", other, rate)
				}
			}
		})
	}
}

func TestPageShowsRejectedEventsAndAPathThatMatchesNothing(t *testing.T) {
	t.Parallel()
	picky := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); strings.Contains(string(body), "bad") {
			http.Error(w, markup, http.StatusBadRequest)
		}
	}))
	t.Cleanup(picky.Close)
	pipeline := app.Pipeline(t, fmt.Sprintf(`
	pipeline "main" {
		input "file" { path = ["logs/*.log"] }
		output "http" { url = %q }
	}`, picky.URL))
	b := openPage(t, pipeline.Start())
	b.awaitProblems("file path_matches_nothing")
	b.await(".problems .cause", "logs/*.log")
	pipeline.WriteFile("logs/app.log", "good\n"+strings.Repeat("bad\n", 19))
	b.awaitProblems("http events_rejected")
	b.await(".problems .cause", "400")
	if !b.isTrue(`document.querySelector("#status").dataset.status === "yellow" && document.querySelector("#health img") === null`) {
		t.Error(b.texts("#health"))
	}
}

func TestPageShowsReloadsAShutdownAndARestart(t *testing.T) {
	t.Parallel()
	pipeline := app.Pipeline(t, apptest.Stdio(""))
	address := fmt.Sprintf("127.0.0.1:%d", apptest.VacantPort(t))
	process := pipeline.Start("--api", address, "--watch")
	b := openPage(t, process)
	b.await("#status .life", "Started at")

	pipeline.ReplaceFile("pipeline.hcl", apptest.Stdio(`filter "nope" {}`))
	b.awaitProblems("The process reload_failed")
	b.await(".problems h3", "the old files still run")
	b.await(".problems .cause", "nope")
	b.picture("reload-failed")
	// An output that cannot deliver holds the stop up, however slow the browser is.
	pipeline.ReplaceFile("pipeline.hcl", apptest.Stdio(exhaustingOutput("search", fmt.Sprintf("127.0.0.1:%d", apptest.VacantPort(t)), "block")))
	b.await("#status .life", "Reloaded at")
	b.awaitProblems()

	process.Send("{}\n")
	b.awaitProblems("search output_down")
	b.await(".problems .advice", "the outputs after it wait")
	process.Signal(syscall.SIGTERM)
	b.await("#stop h2", "Shutting down")
	process.Signal(syscall.SIGTERM)
	process.Wait()
	process = pipeline.Start("--api", address)
	b.await("#status .life", "Restarted at")
	if left := b.texts("#stop"); len(left) > 0 {
		t.Errorf("the page still says %q", left)
	}

	pipeline.WriteFile("pipeline.hcl", "pipeline {")
	process.Signal(syscall.SIGHUP)
	b.await(".problems code", "reload_failed")
}

func TestPageNamesTheOutputThatOneClientWaitsFor(t *testing.T) {
	t.Parallel()
	process := app.Pipeline(t, behindHTTP(fmt.Sprintf("output \"http\" {\nid = \"search\"\nurl = %q\n}", slowDestination(t, 2*time.Second)))).Start()
	keepPosting(t, process, "{}", 0)
	b := openPage(t, process)
	b.await(`#figures [data-key="delivered"]`, "3 in all")
	for range 3 {
		if d := explainMain(t, process); d.Verdict != diagnose.OutputSlow || d.Plugin != "search" || !strings.Contains(d.Advice, "waits for each answer") {
			t.Errorf("explain says %+v", d)
		}
		if verdict := b.texts("#verdict")[0]; !strings.HasPrefix(verdict, "Held back by search") {
			t.Errorf("the page says %q", verdict)
		}
	}
}

func TestPageAndExplainAreSteadyWithASlowDestination(t *testing.T) {
	t.Parallel()
	const want = 2 * 120 / 6
	process := app.Pipeline(t, fmt.Sprintf(`
	pipeline "main" {
		workers    = 2
		batch_size = 120
		input "generator" {}
		output "http" { url = %q }
	}`, slowDestination(t, 6*time.Second))).Start()
	b := openPage(t, process)
	b.awaitDelivered(720)
	advice := b.texts("#verdict .advice")[0]
	for range 8 { // more than a cycle
		d := explainMain(t, process)
		if onPage := b.texts("#verdict .advice")[0]; d.Advice != advice || onPage != advice || strings.Contains(d.Evidence, "finished no batch") {
			t.Errorf("the advice was %q; the page now has %q, and explain %+v", advice, onPage, d)
		}
		for _, key := range []string{"in", "delivered"} {
			if rate := b.figure(key); rate < want/2 || rate > want*2 {
				t.Errorf("%s is %v, and should be near %d", key, rate, want)
			}
		}
	}
	b.picture("slow")
}
