//go:build integration && unix

package integration

import (
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"
	"time"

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

// TestPage also takes the README's picture, which is cut off above the tap: an event's metadata has the machine's name.
func TestPage(t *testing.T) {
	process := startShop(t)
	process.Send("upstream timed out while reading the response header\nworker process 4121 exited on signal 9\n")
	b := openPage(t, process)
	b.await("#health", "output_slow")
	b.await("#flow", "redact")
	b.await("#throughput polyline", "")
	b.await("#letters .count", "2")
	b.click("#tap-toggle")
	b.await("#tap", "[REDACTED]")
	if os.Getenv("WASMPIPE_SCREENSHOTS") != "" {
		b.awaitTrue(`document.querySelector("#throughput polyline").points.length >= 23`) // for the charts to fill
		b.picture("ui")
	}

	process.Send(markup + "\n")
	b.await("#letters .count", "3")
	b.click("#letters summary")
	b.await("#letters", markup)
	if b.isTrue(`document.querySelector("main img") !== null`) {
		t.Error("an event's text became an element")
	}
	b.click(`nav a[href="#audit"]`)
	b.await("#health", "input_limited")
	b.await("#letters", "None")
	process.Signal(os.Kill)
	b.await("#connection", "No answer")
}
