//go:build integration && unix

package integration

import (
	"context"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/wasmpipe/wasmpipe/runtime/test/internal/apptest"
)

const markup = `<img src=x onerror=alert(1)>`

// startShop runs a pipeline with a switch, a slow output and dead letters.
func startShop(t *testing.T) *apptest.Process {
	started := time.Now()
	search := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		time.Sleep(time.Duration((9 + 3*math.Sin(time.Since(started).Seconds()/5)) * float64(time.Millisecond)))
	}))
	t.Cleanup(search.Close)
	return app.Pipeline(t, fmt.Sprintf(`
	pipeline "web" {
		input "generator" {
			id      = "nginx"
			message = "203.0.113.9 GET /cart?mail=ops@example.org 200 512\n198.51.100.7 POST /pay 502 87\n192.0.2.44 GET /health 200 2"
		}
		input "stdin" { id = "console" }
		filter "grok" {
			match        = { message = "^%%{IP:client} %%{WORD:verb} %%{NOTSPACE:path} %%{INT:status:int} %%{INT:bytes:int}" }
			remove_field = ["message"]
		}
		switch {
			case {
				when = event.path == "/health"
				filter "drop" { id = "probes" }
			}
			case {
				filter "redact" { detect = ["email"] }
			}
		}
		output "http" {
			id  = "search"
			url = %q
		}
		output "file" {
			id   = "unparsed"
			when = event.status == null
			path = "%%{service}/lines.log"
		}
	}
	pipeline "audit" {
		input "http" { address = "127.0.0.1:0" }
		output "null" {}
	}`, search.URL)).Start()
}

// TestPage also takes the README's picture, if WASMPIPE_SCREENSHOT names a file.
func TestPage(t *testing.T) {
	install(t, "debian", "chromium:chromium")
	process := startShop(t)
	origin := "http://" + process.API()
	ctx, cancel := context.WithTimeout(t.Context(), 4*time.Minute)
	defer cancel()
	ctx, closeBrowser := chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath("chromium"), chromedp.NoSandbox,
		chromedp.Flag("no-proxy-server", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))...)
	defer closeBrowser()
	ctx, closeTab := chromedp.NewContext(ctx)
	defer closeTab()

	var mu sync.Mutex
	var faults []string
	var isTappingUnparsed atomic.Bool
	must(t, chromedp.Listen(ctx, func(e any) {
		mu.Lock()
		defer mu.Unlock()
		switch e := e.(type) {
		case *runtime.EventExceptionThrown:
			faults = append(faults, fmt.Sprintf("%+v", e.ExceptionDetails.Exception))
		case *network.EventResponseReceived:
			if strings.Contains(e.Response.URL, "/_tap") && strings.Contains(e.Response.URL, "unparsed") {
				isTappingUnparsed.Store(true)
			}
		case *network.EventRequestWillBeSent:
			if !strings.HasPrefix(e.Request.URL, origin+"/") {
				faults = append(faults, "a request for "+e.Request.URL)
			}
		}
	}))
	isTrue := func(script string) bool {
		t.Helper()
		result, err := chromedp.Run(ctx, chromedp.Evaluate[bool](script))
		must(t, err)
		return result
	}
	do := func(actions ...chromedp.Action[chromedp.Void]) {
		t.Helper()
		must(t, chromedp.Do(ctx, actions...))
	}
	await := func(selector, text string) {
		t.Helper()
		script := fmt.Sprintf("[...document.querySelectorAll(%q)].some(e => e.textContent.includes(%q))", selector, text)
		for deadline := time.Now().Add(time.Minute); !isTrue(script); time.Sleep(50 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatalf("no %s has %q; faults: %v", selector, text, faults)
			}
		}
	}

	process.Send("upstream timed out while reading the response header\nworker process 4121 exited on signal 9\n")
	do(chromedp.EmulateViewport(1360, 1210), chromedp.Navigate(origin+"/ui"))
	await("#verdict", "output_slow")
	await(".vertex.blamed", "search")
	await("#times", "redact")
	await("#throughput polyline", "")
	await("#letters", "signal 9")
	do(chromedp.Click(chromedp.CSS("#tap-toggle")))
	await("#tap .changed", "[REDACTED]")
	if file := os.Getenv("WASMPIPE_SCREENSHOT"); file != "" {
		time.Sleep(52 * time.Second)                            // for the charts to fill
		isTrue(`document.getElementById("node").hidden = true`) // it has the machine's name
		picture, err := chromedp.Run(ctx, chromedp.CaptureScreenshot())
		must(t, err)
		must(t, os.WriteFile(file, picture, 0o644))
	}

	do(chromedp.Click(chromedp.CSS(`.vertex[title="unparsed"]`)))
	await("#tap", "Waiting for events")
	process.WaitUntil("the tap to open", isTappingUnparsed.Load)
	process.Send(markup + "\n")
	await("#tap", markup)
	await("#letters", markup)
	if isTrue(`document.querySelector("main img") !== null`) {
		t.Error("an event's text became an element")
	}
	isTrue(`document.querySelector('nav a[href="#audit"]').click() ?? true`)
	await("#verdict", "input_limited")
	await("#letters", "None")
	process.Signal(os.Kill)
	await("#node", "No answer")

	mu.Lock()
	defer mu.Unlock()
	if len(faults) > 0 {
		t.Error(faults)
	}
}

func TestPromtoolAcceptsTheMetrics(t *testing.T) {
	install(t, "debian", "promtool:prometheus")
	process := app.Pipeline(t, apptest.Stdio(fmt.Sprintf("filter \"tour\" {\nmodule = %q\ntarget = \"t\"\n}", app.Module(t, "examples/filters/tour/go")))).Start()
	process.Send(`{"action":"log","value":"x"}` + "\n")
	process.WaitForEvents(1)
	response, err := http.Get("http://" + process.API() + "/metrics")
	must(t, err)
	defer response.Body.Close()
	var text strings.Builder
	check := exec.Command("promtool", "check", "metrics")
	check.Stdin = io.TeeReader(response.Body, &text)
	if out, err := check.CombinedOutput(); err != nil || !strings.Contains(text.String(), `counter="logged"} 2`) {
		t.Errorf("%v: %s\n%s", err, out, &text)
	}
}
