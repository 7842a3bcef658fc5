//go:build integration && unix

package integration

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/wasmpipe/wasmpipe/runtime/test/internal/apptest"
)

// trial is a run of an HTTP output against a scripted server. Each event is one character.
type trial struct {
	events      string
	batchSize   int
	onExhausted string
	// answer gives the status for a request's events. Requests are numbered from 0.
	answer func(request int, events string) int
}

// outcome has the events of each request, and the events by what became of them.
type outcome struct {
	requests                    []string
	delivered, parked, rejected string
}

func outputPipeline(t *testing.T, name, module, url, onExhausted string) *apptest.Pipeline {
	return app.Pipeline(t, fmt.Sprintf(`pipeline "main" {
		input "stdin" {}
		output %q {
			module = %q
			url    = %q
			retry {
				backoff      = "1ms"
				max_backoff  = "1ms"
				on_exhausted = %q
			}
		}
	}`, name, module, url, onExhausted))
}

func lines(events string) string { return strings.Join(strings.Split(events, ""), "\n") + "\n" }

func (c trial) run(t *testing.T, name, module string) outcome {
	t.Helper()
	var mu sync.Mutex
	var got outcome
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var sent []struct{ Message string }
		if err := json.NewDecoder(r.Body).Decode(&sent); err != nil {
			t.Error(err)
		}
		var events string
		for _, e := range sent {
			events += e.Message
		}
		mu.Lock()
		defer mu.Unlock()
		status := c.answer(len(got.requests), events)
		got.requests = append(got.requests, events)
		if status == http.StatusOK {
			got.delivered += events
		}
		w.WriteHeader(status)
	}))
	defer server.Close()
	p := outputPipeline(t, name, module, server.URL+"/intake", c.onExhausted)
	p.Run(lines(c.events), "-w", "1", "-b", fmt.Sprint(c.batchSize), "--batch-delay", "1m").Want(0)
	mu.Lock()
	defer mu.Unlock()
	for _, letter := range p.DeadLetters() {
		var e struct{ Message string }
		must(t, json.Unmarshal(letter.Event, &e))
		if letter.Exhausted {
			got.parked += e.Message
		} else {
			got.rejected += e.Message
		}
		if !letter.Exhausted || c.onExhausted != "dead_letter" {
			if !strings.Contains(letter.Reason, "(from "+server.URL+"/intake)") {
				t.Errorf("the reason lacks the URL: %s", letter.Reason)
			}
		}
	}
	return got
}

func (o outcome) String() string {
	return fmt.Sprintf("delivered %q, parked %q and rejected %q in the requests %q", o.delivered, o.parked, o.rejected, o.requests)
}

func (o outcome) want(t *testing.T, requests, delivered, parked, rejected string) {
	t.Helper()
	if want := (outcome{strings.Fields(requests), delivered, parked, rejected}); o.String() != want.String() {
		t.Errorf("got  %v\nwant %v", o, want)
	}
}

func always(status int) func(int, string) int { return func(int, string) int { return status } }

// byEvent answers a request that holds an X with one status, or else a Y with another.
func byEvent(x, y int) func(int, string) int {
	return func(_ int, events string) int {
		switch {
		case strings.Contains(events, "X"):
			return x
		case strings.Contains(events, "Y"):
			return y
		}
		return http.StatusOK
	}
}

// checkBlame holds an output to "Who is to blame" in docs/retries.md. Under "drop", only a parked or rejected event leaves a letter.
func checkBlame(t *testing.T, module string) {
	t.Run("400 for everything parks", func(t *testing.T) {
		events := strings.Repeat("a", 125)
		got := trial{events, 125, "drop", always(400)}.run(t, "webhook", module)
		if got.parked != events || got.rejected != "" || len(got.requests) > 17 {
			t.Error(got)
		}
	})
	for _, status := range []int{400, 413, 422} {
		t.Run(fmt.Sprint(status, " for one event sets it aside"), func(t *testing.T) {
			trial{"abXc", 4, "block", byEvent(status, 0)}.run(t, "webhook", module).want(t, "abXc ab Xc X c", "abc", "", "X")
		})
	}
	t.Run("a bad first event waits for evidence", func(t *testing.T) {
		trial{"Xabc", 4, "block", byEvent(400, 0)}.run(t, "webhook", module).want(t, "Xabc Xa X a X bc", "abc", "", "X")
	})
	t.Run("a lone bad event does not block", func(t *testing.T) {
		trial{"Xa", 1, "block", byEvent(400, 0)}.run(t, "webhook", module).want(t, "X a", "a", "X", "")
	})
	for _, status := range []int{404, 405} {
		t.Run(fmt.Sprint(status, " stalls"), func(t *testing.T) {
			trial{"abc", 3, "drop", always(status)}.run(t, "webhook", module).want(t, "abc", "", "", "")
			mended := func(request int, _ string) int {
				if request < 5 {
					return status
				}
				return http.StatusOK
			}
			trial{"abc", 3, "block", mended}.run(t, "webhook", module).want(t, strings.Repeat("abc ", 6), "abc", "", "")
		})
	}
	t.Run("an event that breaks the server is parked", func(t *testing.T) {
		// The two stalls before the search have used all but one of the retries.
		trial{"abXc", 4, "block", byEvent(500, 0)}.run(t, "webhook", module).want(t, "abXc abXc abXc ab Xc X c X", "abc", "X", "")
	})
	t.Run("the unsent go ahead after a 429", func(t *testing.T) {
		trial{"YaXb", 4, "drop", byEvent(400, 429)}.run(t, "webhook", module).want(t, "YaXb Ya Xb X b X Ya Ya Ya", "b", "", "X")
	})
}

func checkJudge(t *testing.T, tour string) {
	trial{"XYa", 1, "block", byEvent(409, 423)}.run(t, "judged", tour).want(t, "X Y a", "a", "Y", "")
}

func checkUnreachable(t *testing.T, module string) {
	server := httptest.NewServer(http.NotFoundHandler())
	server.Close()
	p := outputPipeline(t, "webhook", module, server.URL, "dead_letter")
	p.Run(lines("ab")).Want(0)
	letters := p.DeadLetters()
	if len(letters) != 2 || !letters[0].Exhausted || !strings.Contains(letters[0].Reason, "refused") {
		t.Errorf("the dead letters are %+v", letters)
	}
}

// TestConformanceOfSenders gives each SDK's sender the same seeded answers, and expects the very requests of the Go one.
func TestConformanceOfSenders(t *testing.T) {
	var events []rune
	for i := range rune(600) {
		events = append(events, '一'+i)
	}
	mixes := [][]int{
		{200, 200, 400, 400, 400, 404, 429, 500, 500, 503},
		{200, 400, 400, 400, 400, 400, 400, 400},
		{200, 400, 400, 500, 500, 500, 500, 500, 500, 500},
		{200, 400, 400, 400, 404, 503, 503, 503},
	}
	runAll := func(t *testing.T, language string) (outcomes []outcome) {
		module := buildExample(t, "outputs/webhook/"+language)
		for seed, statuses := range mixes {
			random := rand.New(rand.NewPCG(1, uint64(seed)))
			answer := func(int, string) int { return statuses[random.IntN(len(statuses))] }
			outcomes = append(outcomes, trial{string(events), 12, "dead_letter", answer}.run(t, "webhook", module))
		}
		return outcomes
	}
	want := runAll(t, "go")
	for i, o := range want {
		settled := []rune(o.delivered + o.parked + o.rejected)
		slices.Sort(settled)
		if !slices.Equal(settled, events) {
			t.Errorf("with the statuses %v, not every event was settled once: %v", mixes[i], o)
		}
	}
	for _, language := range languages[1:] {
		t.Run(language, func(t *testing.T) {
			for i, got := range runAll(t, language) {
				got.want(t, strings.Join(want[i].requests, " "), want[i].delivered, want[i].parked, want[i].rejected)
			}
		})
	}
}
