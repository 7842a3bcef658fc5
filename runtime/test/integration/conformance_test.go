//go:build integration && unix

package integration

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/test/internal/apptest"
)

// TestConformance holds every SDK to the same results.
func TestConformance(t *testing.T) {
	eachLanguage(t, func(t *testing.T, language string) {
		tour := buildExample(t, "filters/tour/"+language)
		for name, check := range map[string]func(*testing.T, string){
			"services": checkServices, "options": checkOptions, "logging": checkLogging, "panic": checkPanic, "one worker": checkOneWorker, "policy": checkPolicy,
			"filter retry": checkFilterRetry, "judge": checkJudge, "stored": checkStored, "expression": checkExpression,
		} {
			t.Run(name, func(t *testing.T) { check(t, tour) })
		}
		webhook := buildExample(t, "outputs/webhook/"+language)
		t.Run("webhook", func(t *testing.T) { checkWebhook(t, webhook) })
		t.Run("blame", func(t *testing.T) { checkBlame(t, webhook) })
		t.Run("unreachable", func(t *testing.T) { checkUnreachable(t, webhook) })
	})
}

func TestConformanceOfMaskIP(t *testing.T) {
	for _, language := range append([]string{"cpp", "zig"}, languages...) {
		t.Run(language, func(t *testing.T) { runSuite(t, "mask_ip", buildExample(t, "filters/mask_ip/"+language)) })
	}
}

func TestConformanceWithoutAnSDK(t *testing.T) {
	runSuite(t, "length", buildExample(t, "filters/length"))
}

// runSuite runs the test blocks in testdata, and plugin verify.
func runSuite(t *testing.T, name, module string) {
	t.Helper()
	suite := app.Path("runtime/test/integration/testdata/" + name + ".hcl")
	for _, args := range [][]string{{"test", suite, "--var", "module=" + module}, {"plugin", "verify", module}} {
		if r := app.Command(t, args...); r.Status != 0 || strings.Contains(r.Stdout, "WARNING") {
			t.Errorf("%s%s", r.Stdout, r.Stderr)
		}
	}
}

func checkServices(t *testing.T, tour string) { runSuite(t, "tour", tour) }

func touring(t *testing.T, tour, options string) *apptest.Pipeline {
	return app.Pipeline(t, apptest.Stdio(fmt.Sprintf("filter \"tour\" {\nmodule = %q\n%s\n}", tour, options)))
}

func checkOptions(t *testing.T, tour string) {
	for options, refusal := range map[string]string{
		"": "target", "target = \"t\"\ncount = -1": "count must not be negative", "target = \"t\"\nmode = \"idle\"": "fast", "target = \"t\"\nratio = \"half\"": "number",
	} {
		touring(t, tour, options).Run("").Want(2, refusal)
	}
}

func checkExpression(t *testing.T, tour string) {
	for formula, want := range map[string]string{"": "7", `formula = [upper(event.action), event.n + 1]`: `[COMPUTE 3]`} {
		events := touring(t, tour, "target = \"t\"\n"+formula).Run(`{"action":"compute","n":2}`).Events()
		if got := fmt.Sprint(events[0]["t"]); got != want {
			t.Errorf("%s gives %s", formula, got)
		}
	}
}

func checkLogging(t *testing.T, tour string) {
	process := touring(t, tour, `target = "t"`).Start()
	process.Send(`{"action":"log","value":"mind the gap"}` + "\n")
	process.WaitForEvents(1)
	if got := process.Stat("plugins.filters.tour.counters.logged"); got != "2" {
		t.Errorf("the guest's counter is %s", got)
	}
	process.Finish("").Want(0, `"level":"warn"`, "mind the gap")
}

func checkPanic(t *testing.T, tour string) {
	p := touring(t, tour, `target = "t"`)
	result := p.Run("{}\n"+`{"action":"panic","value":"out of tea"}`+"\n{}\n").Want(0, "out of tea", "explode")
	if regexp.MustCompile(`\$\d+`).MatchString(result.Stderr) {
		t.Errorf("the module has lost the names of its functions:\n%s", result.Stderr)
	}
	if events := result.Events(); len(events) != 2 || len(p.DeadLetters()) != 1 {
		t.Errorf("%d events and %d dead letters", len(events), len(p.DeadLetters()))
	}
}

func checkOneWorker(t *testing.T, tour string) {
	p := app.Pipeline(t, apptest.Stdio(fmt.Sprintf(`filter "tally" { module = %q }`, tour)))
	p.Env = []string{"GOMAXPROCS=4"}
	events := p.Run(strings.Repeat("{}\n", 1000)).Want(0, "workers=1", "tally").Events()
	if len(events) != 1001 || fmt.Sprint(events[999]["n"], " ", events[1000]["total"]) != "1000 1000" {
		t.Errorf("%d events, ending with %v", len(events), events[len(events)-1])
	}
}

func checkPolicy(t *testing.T, tour string) {
	for retry, want := range map[string]string{
		"":                           "50 60 80 150 280 580 1250 2740 true false\n",
		`retry { statuses = [400] }`: "50 60 80 150 280 580 1250 2740 false true\n",
	} {
		p := app.Pipeline(t, fmt.Sprintf("pipeline \"main\" {\ninput \"stdin\" {}\noutput \"policy\" {\nmodule = %q\n%s\n}\n}", tour, retry))
		if got := p.Run("hello\n").Want(0).Stdout; !strings.HasPrefix(got, want) || !strings.HasSuffix(got, `,"first":true}`+"\n") {
			t.Errorf("with %q it printed %s", retry, got)
		} else if events := apptest.ParseEvents(t, got[len(want):]); len(events) != 2 || events[0]["message"] != "hello" || events[1].Without("first").String() != events[0].String() {
			t.Errorf("with %q the events are %v", retry, events)
		}
	}
}

func checkFilterRetry(t *testing.T, tour string) {
	p := touring(t, tour, "target = \"t\"\nretry {\nbackoff = \"7ms\"\ncount = 2\non_exhausted = \"dead_letter\"\n}")
	process := p.Start("-w", "1", "-b", "3", "--batch-delay", "1m")
	process.Send("{}\n" + `{"action":"retry"}` + "\n{}\n")
	process.WaitForEvents(2)
	// The batch was held back, so every attempt came before the other two events left.
	if got := process.Stat("plugins.filters.tour.counters.attempts"); got != "3" {
		t.Errorf("the event was offered %s times", got)
	}
	events := process.Finish("").Events()
	if letters := p.DeadLetters(); len(events) != 2 || len(letters) != 1 || !letters[0].Exhausted || !strings.Contains(letters[0].Reason, "not yet, 7 ms") {
		t.Errorf("%d events, and the dead letters %+v", len(events), letters)
	}
}

func checkStored(t *testing.T, tour string) {
	var mu sync.Mutex
	objects := map[string]string{}
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		objects[r.URL.Path] = decompress(t, r.Header.Get("Content-Encoding"), r.Body)
	}))
	defer server.Close()
	const hcl = `pipeline "main" {
		input "stdin" { codec = "json_lines" }
		filter "mutate" { remove_field = ["@timestamp", "host"] }
		output "stored" {
			module   = %q
			bucket   = "logs"
			endpoint = %q
			%s
		}
	}`
	for codec, want := range map[string]string{
		"":                                 `["{\"m\":\"a\"}"{"m":"a"}"{\"m\":\"b\"}"{"m":"b"} "{\"m\":\"c\"}"{"m":"c"}]`,
		`codec "line" { format = "%{m}" }`: `["a""a""b""b" "c""c"]`,
	} {
		clear(objects)
		log := app.Pipeline(t, fmt.Sprintf(hcl, tour, server.URL, codec)).Run(`{"m":"a"}` + "\n" + `{"m":"b"}` + "\n" + `{"m":"c"}`).Want(0).Stderr
		if got := fmt.Sprint(slices.Sorted(maps.Values(objects))); got != want || !strings.Contains(log, "dropped_by_destination=2") {
			t.Errorf("got %s, want %s\n%s", got, want, log)
		}
		for path := range objects {
			if len(path) != len("/logs/")+32 {
				t.Errorf("an object is at %s", path)
			}
		}
	}
}

func checkWebhook(t *testing.T, module string) {
	var mu sync.Mutex
	var arrivals []time.Time
	var accepted []string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		mu.Lock()
		defer mu.Unlock()
		switch arrivals = append(arrivals, time.Now()); {
		case len(arrivals) <= 3:
			w.WriteHeader([]int{502, 504, 503}[len(arrivals)-1])
		case strings.Contains(string(body), "bad") || r.Header.Get("Content-Type") != "application/json":
			w.WriteHeader(http.StatusBadRequest)
		default:
			accepted = append(accepted, string(body))
		}
	}))
	defer server.Close()
	p := app.Pipeline(t, fmt.Sprintf(`pipeline "main" {
		input "stdin" {}
		filter "mutate" { remove_field = ["@timestamp"] }
		output "webhook" {
			module = %q
			url    = %q
		}
	}`, module, server.URL))
	p.Run("good\nbad\n", "-w", "1", "--batch-delay", "1m").Want(0, "HTTP 400")
	mu.Lock()
	defer mu.Unlock()
	if len(arrivals) != 6 || !slices.Equal(accepted, []string{`[{"message":"good"}]`}) || len(p.DeadLetters()) != 1 {
		t.Fatalf("%d requests delivered %q, with %d dead letters", len(arrivals), accepted, len(p.DeadLetters()))
	}
	for i, least := range []time.Duration{50, 60, 80} {
		if gap := arrivals[i+1].Sub(arrivals[i]); gap < least*time.Millisecond {
			t.Errorf("retry %d came after %v", i, gap)
		}
	}
}

func TestConformanceOfLifetimesAndNumbersInC(t *testing.T) {
	p := app.Pipeline(t, apptest.Stdio(fmt.Sprintf(`filter "lasting" { module = %q }`, buildExample(t, "../runtime/test/integration/testdata/lasting"))))
	var got []any
	for _, e := range p.Run(`{"x":"`+strings.Repeat("x", 5000)+"\"}\n{\"x\":0.9999999999999999}\n{\"x\":2.2250738585072014e-308}\n{\"x\":-1.5e2}\n", "-b", "1").Events() {
		got = append(got, e["out"].(map[string]any)["values"])
	}
	if want := "[[1 0 false] [2 0 true] [3 0 true] [4 -150 false]]"; fmt.Sprint(got) != want {
		t.Errorf("got %v, want %s", got, want)
	}
}
