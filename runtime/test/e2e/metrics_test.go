package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/wasmpipe/wasmpipe/runtime/test/internal/apptest"
)

// scrape returns the samples of /metrics by their series.
func scrape(t *testing.T, process *apptest.Process) map[string]string {
	_, text := askAPI(t, process.API(), http.MethodGet, "/metrics", "")
	samples := map[string]string{}
	for _, sample := range regexp.MustCompile(`(?m)^([^#].*) (\S+)$`).FindAllStringSubmatch(text, -1) {
		samples[sample[1]] = sample[2]
	}
	return samples
}

func TestCountersBalanceAndMetricsAgree(t *testing.T) {
	t.Parallel()
	server := newReceiver(t, func(index int, h *hit, _ http.Header) (int, string) {
		if index < 2 {
			return http.StatusServiceUnavailable, ""
		} else if strings.Contains(h.body, "bad") {
			return http.StatusBadRequest, ""
		}
		return http.StatusOK, ""
	})
	process := app.Pipeline(t, fmt.Sprintf(`pipeline "main" {
		workers = 1
		input "stdin" {}
		filter "drop" { when = event.message == "noise" }
		filter "split" { terminator = "," }
		filter "faulty" {
			module = %q
			limits { timeout = "2s" }
		}
		output "http" { url = %q }
	}`, app.Module(t, "examples/filters/faulty"), server.URL)).Start()
	process.Send("spin\n" + strings.Repeat("a,b,c\nnoise\nd,trap\nbad\nplain\n", 3))
	process.WaitUntil("every line is done", func() bool {
		return process.Stat("events.filtered") == "16" && process.Stat("events.out") == "18" // one rises just before the other
	})

	samples := scrape(t, process)
	agreed := func(path, series string) int {
		n, err := strconv.Atoi(process.Stat(path))
		if err != nil || samples[series] != strconv.Itoa(n) {
			t.Fatalf("%s is %d (%v), but %s is %q", path, n, err, series, samples[series])
		}
		return n
	}
	total := func(name string) int {
		return agreed("events."+name, "wasmpipe_pipeline_events_"+name+`_total{pipeline="main"}`)
	}
	flowing, got := total("in"), map[string]int{}
	for _, plugin := range [][2]string{{"filter", "drop"}, {"filter", "split"}, {"filter", "faulty"}, {"output", "http"}} {
		kind, id := plugin[0], plugin[1]
		path, labels := "plugins."+kind+"s."+id+".", fmt.Sprintf(`_total{pipeline="main",plugin=%q,name=%[1]q,kind=%q}`, id, kind)
		n := map[string]int{}
		for _, name := range []string{"in", "out", "emitted", "dropped", "dead_lettered", "failed"} {
			n[name] = agreed(path+"events."+name, "wasmpipe_plugin_events_"+name+labels)
		}
		if n["in"]+n["emitted"] != n["out"]+n["dropped"]+n["dead_lettered"] {
			t.Errorf("%s does not balance: %v", id, n)
		}
		for _, name := range []string{"retries", "timeouts"} {
			got[name] += agreed(path+name, "wasmpipe_plugin_"+name+labels)
		}
		if flowing += n["emitted"] - n["dropped"] - n["dead_lettered"]; id == "faulty" && flowing != total("out") {
			t.Errorf("%d events left the filters, but out is %d", flowing, total("out"))
		}
		got["letters"] += n["dead_lettered"]
		got["delivered"] = n["out"]
	}
	want := map[string]int{"retries": 2, "timeouts": 2, "letters": 7, "delivered": 15}
	held := agreed("dead_letter_queue.events_count", `wasmpipe_dead_letter_queue_events{pipeline="main"}`)
	if !maps.Equal(got, want) || flowing != 15 || total("dead_lettered") != 7 || held != 7 {
		t.Errorf("got %v, %d flowing and %d held; want %v", got, flowing, held, want)
	}
	const faulty = `{pipeline="main",plugin="faulty",name="faulty",kind="filter"}`
	for _, name := range []string{"faults_total", "memory_bytes", "batch_duration_seconds_count"} {
		if n, _ := strconv.Atoi(samples["wasmpipe_plugin_"+name+faulty]); n == 0 {
			t.Errorf("%s is %q", name, samples["wasmpipe_plugin_"+name+faulty])
		}
	}
}

// typedStats has the types that collectors of Logstash's figures decode into.
type typedStats struct {
	Version, ID string
	Snapshot    bool
	Pipeline    struct{ Workers, Batch_size, Batch_delay int }
	Events      struct{ In, Out, Duration_in_millis int64 }
	Flow        map[string]map[string]float64
	JVM         struct {
		PID     int
		Threads struct{ Count, Peak_count int }
		Mem     struct{ Heap_used_percent, Heap_used_in_bytes, Heap_max_in_bytes int64 }
	}
	Process struct {
		CPU struct{ Total_in_millis, Percent int64 }
	}
	Pipelines map[string]struct {
		Hash  string
		Flow  map[string]map[string]float64
		Queue struct {
			Type     string
			Events   *int64
			Capacity struct{ Max_queue_size_in_bytes int64 }
		}
		Reloads struct {
			Failures   int
			Last_error *struct{ Message string }
		}
		Graph struct {
			Graph struct{ Vertices, Edges []map[string]any }
		}
	}
}

func getTyped(t *testing.T, process *apptest.Process, path string) (stats typedStats) {
	t.Helper()
	status, answer := askAPI(t, process.API(), http.MethodGet, path, "")
	if err := json.Unmarshal([]byte(answer), &stats); status != http.StatusOK || err != nil {
		t.Fatalf("%s gave %d, %v: %s", path, status, err, answer)
	}
	return stats
}

func TestNodeStatsHaveLogstashsShape(t *testing.T) {
	t.Parallel()
	for _, queue := range []string{"memory", "persisted"} {
		process := app.Pipeline(t, apptest.Stdio(fmt.Sprintf("queue { type = %q }", queue))).Start()
		process.Send("{}\n{}\n")
		process.WaitUntil("the batch is done", func() bool { return process.Stat("events.out") == "2" })
		s := getTyped(t, process, "/_node/stats")
		p := s.Pipelines["main"]
		if s.Events.In != 2 || s.JVM.Mem.Heap_used_in_bytes == 0 || s.JVM.Threads.Count == 0 || s.Process.CPU.Total_in_millis == 0 || s.Flow["input_throughput"]["lifetime"] <= 0 ||
			p.Queue.Type != queue || p.Queue.Events == nil || p.Queue.Capacity.Max_queue_size_in_bytes == 0 || p.Reloads.Last_error != nil {
			t.Errorf("%+v", s)
		}
		for _, name := range []string{"input_throughput", "filter_throughput", "output_throughput", "queue_backpressure", "worker_concurrency", "worker_utilization"} {
			if windows := p.Flow[name]; windows["lifetime"] <= 0 || !slices.Contains(slices.Collect(maps.Keys(windows)), "current") || windows["last_1_hour"] != 0 {
				t.Errorf("%s is %v", name, windows)
			}
		}
		if some := getTyped(t, process, "/_node/stats/jvm,process/"); some.Pipelines != nil || some.JVM.Threads.Count == 0 || some.ID != getTyped(t, process, "/").ID {
			t.Errorf("%+v", some)
		}
		if g := getTyped(t, process, "/_node/pipelines/main?graph=true").Pipelines["main"]; g.Hash != p.Hash || len(g.Graph.Graph.Vertices) != 3 || len(g.Graph.Graph.Edges) != 2 {
			t.Errorf("%+v", g)
		}
		if pid := getTyped(t, process, "/_node").JVM.PID; pid != process.PID() {
			t.Errorf("the pid is %d", pid)
		}
		for _, path := range []string{"/_node/nope", "/_node/stats/jvm,nope", "/_node/pipelines/nope", "/ui/nope"} {
			if status, _ := askAPI(t, process.API(), http.MethodGet, path, ""); status != http.StatusNotFound {
				t.Errorf("%s gave %d", path, status)
			}
		}
	}
}

func TestStatsLastThroughReloads(t *testing.T) {
	t.Parallel()
	const withGenerator = `input "generator" { count = 3 }`
	p := app.Pipeline(t, apptest.Stdio(withGenerator))
	process := p.Start()
	process.WaitForEvents(3)
	p.WriteFile("pipeline.hcl", apptest.Stdio(`filter "nope" {}`))
	process.Signal(syscall.SIGHUP)
	process.WaitForLog("Reload failed")
	p.WriteFile("pipeline.hcl", apptest.Stdio(""))
	process.Signal(syscall.SIGHUP)
	process.WaitForLog("Reloaded")
	s := getTyped(t, process, "/_node/stats")
	if r := s.Pipelines["main"].Reloads; s.Events.In != 3 || r.Failures != 1 || !strings.Contains(r.Last_error.Message, "nope") || scrape(t, process)[`wasmpipe_reloads_total{result="success"}`] != "1" {
		t.Errorf("%+v", s)
	}
}

func TestHealthFollowsAnOutputAndTheShutdown(t *testing.T) {
	t.Parallel()
	p := app.Pipeline(t, apptest.Stdio(fmt.Sprintf(`output "http" { url = %q }`, newReceiver(t, inTurn(http.StatusServiceUnavailable)).URL)))
	process := p.Start("--api-token-file", p.WriteFile("token", "sesame"))
	answers := func(path string, wantStatus int, want string) bool {
		status, text := askAPI(t, process.API(), http.MethodGet, path, "")
		return status == wantStatus && strings.Contains(text, want) && !strings.Contains(text, "server's")
	}
	if !answers("/healthz", 200, "") || !answers("/readyz", 200, "") || !answers("/_health_report", 200, `"status":"green"`) || !answers("/ui", 401, "") || !answers("/_tap", 401, "") {
		t.Error("a route is wrong at the start")
	}
	process.Send("{}\n")
	process.WaitUntil("the report is yellow", func() bool { return answers("/_health_report", 200, `"id":"output_down"`) })
	process.Signal(syscall.SIGTERM)
	process.WaitForLog("Stopping the inputs")
	if !answers("/readyz", 503, "stopping") {
		t.Error("it is still ready")
	}
}

func TestAReloadNeitherFinishesStuckBatchesNorDilutesUtilization(t *testing.T) {
	t.Parallel()
	url := newReceiver(t, inTurn(http.StatusServiceUnavailable)).URL
	text := func(workers int) string {
		return fmt.Sprintf("pipeline \"main\" {\nworkers = %d\ninput \"generator\" {}\noutput \"http\" { url = %q }\n}", workers, url)
	}
	p := app.Pipeline(t, text(1))
	process := p.Start()
	process.WaitForLog("Output cannot deliver")
	before := process.Stat("flow.worker_utilization.lifetime")
	p.WriteFile("pipeline.hcl", text(16))
	process.Signal(syscall.SIGHUP)
	process.WaitForLog("Reloaded")
	was, _ := strconv.ParseFloat(before, 64)
	is, _ := strconv.ParseFloat(process.Stat("flow.worker_utilization.lifetime"), 64)
	if process.Stat("events.filtered") != "0" || process.Stat("events.out") != "0" || is < was/4 {
		t.Errorf("the events are %s, and utilization went from %v to %v", process.Stat("events"), was, is)
	}
}
