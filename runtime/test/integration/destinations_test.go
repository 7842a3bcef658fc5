//go:build integration && unix

package integration

import (
	"bufio"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"syscall"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/wasmpipe/wasmpipe/runtime/test/internal/apptest"
)

const (
	eventsThroughRestart = 200_000
	// oddText has what could break out of a string, a path or a header.
	oddText = "a \"b\" \\ \n<é> 日本 שלום %41 ?#&+=😀"
)

// server is a daemon that can be started again as it was.
type server struct {
	*daemon
	url   string
	start func()
}

func answers(url string) bool {
	response, err := http.Get(url)
	if err == nil {
		response.Body.Close()
	}
	return err == nil && response.StatusCode < http.StatusInternalServerError
}

// sendThroughRestart sends numbered events, of which the odd ones have oddText as their app. The server is down for a part of them.
func sendThroughRestart(t *testing.T, s server, output string) {
	p := app.Pipeline(t, fmt.Sprintf("pipeline \"main\" {\ninput \"stdin\" { codec = \"json_lines\" }\n%s\n}", output))
	process := p.Start()
	send := func(from, to int) {
		var lines strings.Builder
		for n := from; n < to; n++ {
			must(t, json.NewEncoder(&lines).Encode(map[string]any{"n": n, "message": fmt.Sprint("line ", n), "app": appOf(n)}))
		}
		process.Send(lines.String())
	}
	send(0, eventsThroughRestart/2)
	process.WaitUntil("a delivery", func() bool { return process.Stat("plugins.outputs.out.events.out") != "0" })
	// These servers answer before their data is on disk, so a kill would lose events through no fault of ours.
	s.stop(syscall.SIGTERM)
	send(eventsThroughRestart/2, eventsThroughRestart*3/4)
	process.WaitForLog("Output will retry")
	s.start()
	send(eventsThroughRestart*3/4, eventsThroughRestart)
	process.Finish("").Want(0)
	wantLetters(t, p)
}

func appOf(n int) string { return []string{"shop", oddText}[n%2] }

// wantAll takes the app that each number was found with, and how many were found in all.
func wantAll(t *testing.T, apps map[int]string, found int) {
	t.Helper()
	for n := range eventsThroughRestart {
		if apps[n] != appOf(n) {
			t.Fatalf("event %d has the app %q; %d events arrived", n, apps[n], len(apps))
		}
	}
	t.Logf("%d events arrived, and %d repeats", len(apps), found-len(apps))
}

func decompress(t *testing.T, compression string, r io.Reader) string {
	var err error
	switch compression {
	case "gzip":
		r, err = gzip.NewReader(r)
	case "zstd":
		r, err = zstd.NewReader(r, zstd.WithDecoderConcurrency(1))
	default:
		err = fmt.Errorf("the compression is %q", compression)
	}
	var text []byte
	if err == nil {
		text, err = io.ReadAll(r)
	}
	if err != nil {
		t.Error(err)
	}
	return string(text)
}

func startVictoriaLogs(t *testing.T) server {
	binary := install(t, "go", "github.com/VictoriaMetrics/VictoriaLogs/app/victoria-logs@v1.52.2") + "/victoria-logs"
	address := fmt.Sprint("127.0.0.1:", freePorts(t, 1)[0])
	s := server{daemon: newDaemon(t), url: "http://" + address}
	s.start = func() {
		s.daemon.start(func() bool { return answers(s.url + "/health") }, nil, binary, "-httpListenAddr="+address, "-storageDataPath="+s.path("data"))
	}
	s.start()
	return s
}

func TestVictoriaLogs(t *testing.T) {
	for _, c := range []struct{ output, path, options, numberField, appField string }{
		{"loki", "/insert/loki/api/v1/push", `labels = { label = "%{app}" }` + "\n" + `structured_metadata = { number = "%{n}" }`, "number", "label"},
		{"otlp", "/insert/opentelemetry/v1/logs", `resource = { "service.name" = "%{app}" }`, "n", "service.name"},
		{"splunk_hec", "", `token = "example-token"` + "\n" + `source = "%{app}"`, "event.n", "source"},
	} {
		t.Run(c.output, func(t *testing.T) {
			s := startVictoriaLogs(t)
			sendThroughRestart(t, s, fmt.Sprintf("output %q {\nid = \"out\"\nurl = %q\ncompression = \"gzip\"\n%s\nbuffer {}\n}", c.output, s.url+c.path, c.options))
			if !answers(s.url + "/internal/force_flush") {
				t.Fatal("the server does not flush")
			}
			response, err := http.Get(s.url + "/select/logsql/query?query=_time:1h")
			must(t, err)
			defer response.Body.Close()
			apps, found := map[int]string{}, 0
			for lines := bufio.NewScanner(response.Body); lines.Scan(); found++ {
				row := apptest.ParseEvents(t, lines.Text())[0]
				var n int
				_, err := fmt.Sscan(fmt.Sprint(row[c.numberField]), &n)
				must(t, err)
				apps[n] = fmt.Sprint(row[c.appField])
			}
			wantAll(t, apps, found)
		})
	}
}
