package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/test/internal/apptest"
)

func TestNetworkRetriesFollowTheCurve(t *testing.T) {
	t.Parallel()
	for _, plugin := range []string{"http", "webhook"} {
		server := newReceiver(t, inTurn(502, 504, 503, 200))
		options := fmt.Sprintf("url = %q", server.URL)
		if plugin == "webhook" {
			options += fmt.Sprintf("; module = %q", app.Module(t, "examples/outputs/webhook/go"))
		}
		in, want := numberedEvents(3)
		outputPipeline(t, plugin, options).Run(in, asOneBatch()...).Want(0)
		hits := server.requests()
		if len(hits) != 4 || !slices.Equal(server.accepted(), want) {
			t.Fatalf("%s: %d requests delivered %v", plugin, len(hits), server.accepted())
		}
		for i, least := range []time.Duration{50, 60, 80} {
			if gap := hits[i+1].at.Sub(hits[i].at); gap < least*time.Millisecond {
				t.Errorf("%s: retry %d came after %v", plugin, i, gap)
			}
			if hits[i+1].RemoteAddr != hits[0].RemoteAddr {
				t.Errorf("%s: retry %d used a new connection", plugin, i)
			}
		}
	}
}

func TestNetworkStatusDecidesAnEventsFate(t *testing.T) {
	t.Parallel()
	for status, requests := range map[int]int{400: 1, 413: 1, 422: 1, 401: 1, 404: 1, 500: 1, 503: 4} {
		server := newReceiver(t, inTurn(status))
		p := outputPipeline(t, "http", fmt.Sprintf(`url = "%s/in?key=k"; retry { on_exhausted = "dead_letter" }`, server.URL))
		reason := fmt.Sprintf("HTTP %d: the server's reason (from %s/in)", status, server.URL)
		p.Run("{}\n").Want(0, reason)
		wantParked(t, p, 1, reason)
		if len(server.requests()) != requests {
			t.Errorf("status %d: %d requests", status, len(server.requests()))
		}
	}
}

// wantParked checks that the dead letters are so many, are all for the sweeper, and have a text in their reasons.
func wantParked(t *testing.T, p *apptest.Pipeline, count int, reason string) {
	t.Helper()
	letters := p.DeadLetters()
	if len(letters) != count {
		t.Errorf("%d dead letters, want %d", len(letters), count)
	}
	for _, letter := range letters {
		if !letter.Exhausted || !strings.Contains(letter.Reason, reason) {
			t.Fatalf("a letter has the reason %q, want %q; parked: %v", letter.Reason, reason, letter.Exhausted)
		}
	}
}

func TestNetworkParksAllThatAWrongURLRefuses(t *testing.T) {
	t.Parallel()
	server := secureReceiver(t)
	url := strings.Replace(server.URL, "https", "http", 1) + "/ingest"
	p := outputPipeline(t, "http", fmt.Sprintf(`url = %q; retry { on_exhausted = "drop" }`, url))
	p.Run("{}\n{}\n{}\n", asOneBatch()...).Want(0, url)
	wantParked(t, p, 3, "HTTP request to an HTTPS server")
}

func TestNetworkParksAnEventWhoseOwnURLIsMissing(t *testing.T) {
	t.Parallel()
	server := newReceiver(t, func(_ int, h *hit, _ http.Header) (int, string) {
		if h.URL.Path == "/1" {
			return http.StatusNotFound, ""
		}
		return http.StatusOK, ""
	})
	p := outputPipeline(t, "http", `url = "`+server.URL+`/%{n}"`)
	in, _ := numberedEvents(3)
	p.Run(in, "-w", "1", "-b", "1").Want(0)
	wantParked(t, p, 1, server.URL+"/1")
	if !slices.Equal(server.accepted(), []int{0, 2}) {
		t.Errorf("delivered %v", server.accepted())
	}
}

func TestNetworkRejectsOnlyGuiltyEvents(t *testing.T) {
	t.Parallel()
	for _, status := range []int{400, 413, 422} {
		server := newReceiver(t, func(index int, h *hit, _ http.Header) (int, string) {
			switch {
			case index == 1: // A retry in the middle must not put the refused request together again.
				return http.StatusTooManyRequests, ""
			case len(h.body) > 1000:
				return status, "too large"
			}
			return http.StatusOK, ""
		})
		p := outputPipeline(t, "http", fmt.Sprintf("url = %q", server.URL))
		p.Run(`{"n":0}`+"\n"+`{"n":1,"pad":"`+strings.Repeat("x", 5000)+`"}`+"\n"+`{"n":2}`+"\n", asOneBatch()...).Want(0)
		letters := p.DeadLetters()
		if !slices.Equal(server.accepted(), []int{2, 0}) || len(letters) != 1 || !strings.Contains(string(letters[0].Event), `"n":1`) || letters[0].Exhausted {
			t.Errorf("status %d: delivered %v, with %d letters", status, server.accepted(), len(letters))
		}
		for _, h := range server.requests()[1:] {
			if len(h.numbers()) == 3 {
				t.Errorf("status %d: the refused request was sent again", status)
			}
		}
	}
}

func TestRetryAfterHoldsBackLaterBatches(t *testing.T) {
	t.Parallel()
	server := newReceiver(t, func(_ int, _ *hit, header http.Header) (int, string) {
		header.Set("Retry-After", "1")
		return http.StatusTooManyRequests, ""
	})
	outputPipeline(t, "http", fmt.Sprintf(`url = %q; retry {; count = 0; on_exhausted = "drop"; }`, server.URL)).Run("{}\n{}\n", "-w", "1", "-b", "1").Want(0)
	if hits := server.requests(); len(hits) != 2 || hits[1].at.Sub(hits[0].at) < time.Second {
		t.Errorf("%d requests, over %v", len(hits), hits[len(hits)-1].at.Sub(hits[0].at))
	}
}

func TestASuccessThatBreaksOffIsNotSentAgain(t *testing.T) {
	t.Parallel()
	server := newReceiver(t, func(index int, _ *hit, header http.Header) (int, string) {
		header.Set("Content-Length", "100")
		return []int{http.StatusServiceUnavailable, http.StatusOK}[min(index, 1)], "short"
	})
	if outputPipeline(t, "http", fmt.Sprintf("url = %q", server.URL)).Run("{}\n").Want(0, "Output will retry"); len(server.requests()) != 2 {
		t.Errorf("%d requests", len(server.requests()))
	}
}

func TestNetworkHonoursRetryAfter(t *testing.T) {
	t.Parallel()
	for name, value := range map[string]func() string{
		"seconds": func() string { return "2" },
		"date":    func() string { return time.Now().Add(3 * time.Second).UTC().Format(http.TimeFormat) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := newReceiver(t, func(index int, _ *hit, header http.Header) (int, string) {
				if index > 0 {
					return http.StatusOK, ""
				}
				header.Set("Retry-After", value())
				return http.StatusTooManyRequests, ""
			})
			outputPipeline(t, "http", fmt.Sprintf("url = %q", server.URL)).Run("{}\n").Want(0)
			if hits := server.requests(); len(hits) != 2 || hits[1].at.Sub(hits[0].at) < 2*time.Second {
				t.Errorf("%d requests, over %v", len(hits), hits[len(hits)-1].at.Sub(hits[0].at))
			}
		})
	}
}

func TestNetworkSendsLessAfterATimeout(t *testing.T) {
	t.Parallel()
	server := newReceiver(t, func(index int, h *hit, _ http.Header) (int, string) {
		if index == 0 {
			<-h.Context().Done()
			return http.StatusGatewayTimeout, ""
		}
		return http.StatusOK, ""
	})
	in, want := numberedEvents(400)
	outputPipeline(t, "http", fmt.Sprintf(`url = %q; retry { request_timeout = "1s" }`, server.URL)).
		Run(in, append(asOneBatch(), "-b", "16")...).Want(0)
	var sizes []int
	for _, h := range server.requests()[1:] {
		sizes = append(sizes, len(h.numbers()))
	}
	if sizes[0] != 8 || slices.Max(sizes) != 16 || !slices.Equal(slices.Compact(slices.Sorted(slices.Values(server.accepted()))), want) {
		t.Errorf("requests held %v events, and delivered %v", sizes, server.accepted())
	}
}

type inflow struct {
	In      int
	Pushing int `json:"queue_push_duration_in_millis"`
}

func inflowOf(t *testing.T, process *apptest.Process) inflow {
	t.Helper()
	response, err := http.Get("http://" + process.API() + "/_node/stats/pipelines")
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	var stats struct {
		Pipelines map[string]struct{ Events inflow }
	}
	if err := json.NewDecoder(response.Body).Decode(&stats); err != nil {
		t.Fatal(err)
	}
	return stats.Pipelines["main"].Events
}

func TestNetworkOutagePushesBack(t *testing.T) {
	t.Parallel()
	address := vacantAddress(t)
	p := app.Pipeline(t, fmt.Sprintf(`pipeline "main" {
		workers = 2
		input "file" {
			path  = "in.log"
			mode  = "read"
			codec = "json_lines"
		}
		output "http" {
			url = "http://%s"
			retry { max_backoff = "50ms" }
		}
	}`, address))
	in, want := numberedEvents(20_000)
	p.WriteFile("in.log", strings.ReplaceAll(in, "}", `,"pad":"`+strings.Repeat("x", 200)+`"}`))
	process := p.Start()
	process.WaitForLog("Output cannot deliver")
	before, memory := inflowOf(t, process), process.PeakMemory()
	process.WaitUntil("a second more of pushing", func() bool { return inflowOf(t, process).Pushing > before.Pushing+1000 })
	if taken, grown := inflowOf(t, process).In, (process.PeakMemory()-memory)>>10; taken > 2000 || grown > 32<<10 {
		t.Errorf("during the outage %d events were taken in, and memory grew by %d KiB", taken, grown)
	}

	server := idleReceiver(t, nil)
	server.Listener.Close()
	server.Listener = listenAt(t, address)
	server.Start()
	process.Wait().Want(0)
	if got := slices.Sorted(slices.Values(server.accepted())); !slices.Equal(got, want) || len(p.DeadLetters()) > 0 {
		t.Errorf("%d of %d events arrived", len(got), len(want))
	}
}

func TestNetworkWaitsEndAtShutdown(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no SIGTERM")
	}
	for name, answer := range map[string]answerer{
		"backoff": inTurn(503),
		"Retry-After": func(_ int, _ *hit, header http.Header) (int, string) {
			header.Set("Retry-After", "3600")
			return http.StatusServiceUnavailable, ""
		},
		"request": func(_ int, h *hit, _ http.Header) (int, string) {
			<-h.Context().Done()
			return http.StatusServiceUnavailable, ""
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := newReceiver(t, answer)
			p := outputPipeline(t, "http", fmt.Sprintf(`url = %q; retry {; backoff = "1h"; request_timeout = "1h"; }`, server.URL))
			process := p.Start(append(asOneBatch(), "-b", "5", "--drain-timeout", "300ms")...)
			in, _ := numberedEvents(5)
			process.Send(in)
			process.WaitUntil("a request", func() bool { return len(server.requests()) > 0 })
			process.Signal(syscall.SIGTERM)
			log := process.Wait().Stderr
			if len(p.DeadLetters()) != 5 || !strings.Contains(log, `"in":5,"delivered":0`) || !strings.Contains(log, `"dead_lettered":5`) {
				t.Errorf("%d dead letters, and the log:\n%s", len(p.DeadLetters()), log)
			}
		})
	}
}

func TestNetworkUnsentPartsDoNotStarve(t *testing.T) {
	t.Parallel()
	// With no count, each round is a call of its own.
	for _, count := range []int{0, 1000} {
		var mended atomic.Bool
		server := newReceiver(t, func(_ int, h *hit, _ http.Header) (int, string) {
			if h.URL.Path == "/0" && !mended.Load() {
				return http.StatusTooManyRequests, ""
			}
			return http.StatusOK, ""
		})
		p := outputPipeline(t, "http", fmt.Sprintf(`url = "%s/%%{n}"; retry {; count = %d; max_backoff = "50ms"; }`, server.URL, count))
		process := p.Start(append(asOneBatch(), "-b", "3")...)
		in, _ := numberedEvents(3)
		process.Send(in)
		process.WaitUntil("the other parts", func() bool { return len(server.accepted()) == 2 })
		mended.Store(true)
		if process.Finish("").Want(0); !slices.Equal(server.accepted(), []int{1, 2, 0}) {
			t.Errorf("count %d: delivered %v", count, server.accepted())
		}
	}
}

func TestNetworkPartsKeepTheirOrderThroughAnOutage(t *testing.T) {
	t.Parallel()
	address := vacantAddress(t)
	p := outputPipeline(t, "http", `url = "http://`+address+`/%{n}"; retry { max_backoff = "50ms" }`)
	process := p.Start(append(asOneBatch(), "-b", "50")...)
	in, want := numberedEvents(50)
	process.Send(in)
	process.WaitForLog("Output cannot deliver")
	server := idleReceiver(t, nil)
	server.Listener.Close()
	server.Listener = listenAt(t, address)
	server.Start()
	if process.Finish("").Want(0); !slices.Equal(server.accepted(), want) {
		t.Errorf("delivered %v", server.accepted())
	}
}
