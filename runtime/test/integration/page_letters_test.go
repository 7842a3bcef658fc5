//go:build integration && unix

package integration

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/wasmpipe/wasmpipe/runtime/test/internal/apptest"
)

// startRefused runs a pipeline whose destination takes one event and refuses the rest, for a reason that has a number in it.
func startRefused(t *testing.T) (*apptest.Pipeline, *apptest.Process) {
	var requests atomic.Int64
	destination := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		if n := requests.Add(1); n > 1 {
			http.Error(w, fmt.Sprintf("request %d has a field of the wrong type", n), http.StatusBadRequest)
		}
	}))
	t.Cleanup(destination.Close)
	pipeline := app.Pipeline(t, fmt.Sprintf(`
	pipeline "main" {
		input "stdin" { codec = "json_lines" }
		output "http" {
			id   = "search"
			when = event.gap == null
			url  = %q
		}
		output "file" {
			id   = "archive"
			when = event.gap != null
			path = "%%{absent}/events.log"
		}
	}`, destination.URL))
	process := pipeline.Start()
	// An output that has never delivered slows down when it is refused.
	process.Send("{}\n")
	process.WaitUntil("the first request", func() bool { return requests.Load() > 0 })
	return pipeline, process
}

func TestPageGroupsDeadLettersNewestFirst(t *testing.T) {
	t.Parallel()
	pipeline, process := startRefused(t)
	b := openPage(t, process)
	b.await("#letters", "None")
	process.Send(strings.Repeat("{}\n", 300))
	b.await("#letters .count", "300")
	process.Send(awkwardEvent + "\n")
	b.await("#letters", "301 in all")

	plugins, counts, reasons := b.texts("#letters summary b"), b.texts("#letters .count"), b.texts("#letters summary .reason")
	if !slices.Equal(plugins, []string{"archive", "search"}) || !slices.Equal(counts, []string{"1", "300"}) {
		t.Fatalf("the groups are %q, of %q", plugins, counts)
	}
	b.await("#letters .group:last-child small", "details vary")
	times := evaluate[[]string](b, `[...document.querySelectorAll("#letters .group:last-child time")].map(e => new Date(e.dateTime).toISOString())`)

	listed := pipeline.Command("dlq", "list", "--summary", "--data-dir", pipeline.DataDir, pipeline.File).Want(0).Events()
	if len(listed) != 2 {
		t.Fatalf("dlq list gives %v", listed)
	}
	for i, group := range listed {
		if group["plugin"] != plugins[i] || fmt.Sprint(group["count"]) != counts[i] || group["reason"] != reasons[i] {
			t.Errorf("dlq list gives %v for %s", group, plugins[i])
		}
	}
	for i, key := range []string{"first", "last"} {
		if !strings.HasPrefix(fmt.Sprint(listed[1][key]), strings.TrimSuffix(times[i], "Z")) {
			t.Errorf("the page's %s time is %s, and dlq list gives %v", key, times[i], listed[1])
		}
	}

	pipeline.Command("dlq", "purge", "--plugin", "search", "--data-dir", pipeline.DataDir, pipeline.File).Want(0)
	b.awaitTrue(`document.querySelector("#letters .feed").textContent.includes("search") === false`)
	b.await("#letters", "archive")
}

func TestPageOpensAGroupsNewestLetter(t *testing.T) {
	t.Parallel()
	_, process := startRefused(t)
	b := openPage(t, process)
	process.Send(strings.Repeat("{}\n", 40) + `{"gap":"older"}` + "\n")
	b.await("#letters", "41 in all")
	event := strings.TrimSuffix(awkwardEvent, "}") + `,"long":"` + strings.Repeat("word ", 1000) + `"}`
	process.Send(event + "\n")
	b.await("#letters", "42 in all")
	b.click("#letters summary")
	b.await("#letters pre", "word")
	b.picture("letters")

	// What is being read stays in place as letters come.
	process.Send(`{"gap":"newer"}` + "\n" + "{}\n")
	b.await("#letters", "44 in all")
	event = withOrigin(t, event)
	if shown := evaluate[string](b, `document.querySelector("#letters .group:first-child pre").innerText`); shown != strings.ReplaceAll(event, "\u202e", `\u202e`) {
		t.Errorf("it shows %.300s", shown)
	}
	if got := b.copied("#letters .copy"); got != event {
		t.Errorf("it copied %.300q", got)
	}
}
