//go:build integration && unix

package integration

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/ua-parser/uap-go/uaparser"

	"github.com/wasmpipe/wasmpipe/runtime/test/internal/apptest"
)

const demandingModule = "runtime/test/integration/testdata/demanding"

func demanding(t *testing.T, name, options string) *apptest.Pipeline {
	return app.Pipeline(t, apptest.Stdio(fmt.Sprintf("filter %q {\nmodule = %q\n%s\n}", name, app.Module(t, demandingModule), options)))
}

func TestGoFilterUsesUAParser(t *testing.T) {
	parser, err := uaparser.New()
	if err != nil {
		t.Fatal(err)
	}
	agents := []string{"curl/8.5.0", "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0", "nothing known"}
	var input strings.Builder
	for _, agent := range agents {
		fmt.Fprintf(&input, "{\"agent\":%q}\n", agent)
	}
	events := demanding(t, "browser", `limits { timeout = "5m" }`).Run(input.String(), "-w", "1").Events()
	if len(events) != len(agents) {
		t.Fatalf("got %v", events)
	}
	for i, agent := range agents {
		if want := parser.ParseUserAgent(agent).ToString(); events[i]["browser"] != want {
			t.Errorf("got %v, want %s", events[i], want)
		}
	}
}

func TestEndlessRecursionCostsOneEventAndLittleMemory(t *testing.T) {
	const memoryLimit = 64 << 20
	p := demanding(t, "recurse", "limits {\nmemory = \"64MiB\"\ntimeout = \"5m\"\n}")
	p.Run("").Want(0) // so that the next run has nothing to compile
	process := p.Start("-w", "1")
	process.Send(`{"depth":1}` + "\n")
	process.WaitForEvents(1)
	before := process.PeakMemory()
	process.Send(`{"depth":20000}` + "\n" + `{"depth":-1}` + "\n" + `{"depth":2}` + "\n")
	process.WaitForEvents(3)
	grown := process.PeakMemory() - before
	t.Logf("the peak rose by %d MiB", grown>>20)
	if grown > memoryLimit*3/2 {
		t.Errorf("the peak rose by %d MiB", grown>>20)
	}
	process.Finish("").Want(0, "the call stack is exhausted at its limit of 4MiB", "main.recurse")
	if letters := p.DeadLetters(); len(letters) != 1 || !strings.Contains(string(letters[0].Event), `"depth":-1`) {
		t.Errorf("the dead letters are %v", letters)
	}
}

func TestStackLimitCanBeSet(t *testing.T) {
	for stack, want := range map[string]int{"64KiB": 0, "32MiB": 1} {
		p := demanding(t, "recurse", fmt.Sprintf("limits {\nstack = %q\ntimeout = \"5m\"\n}", stack))
		if events := p.Run(`{"depth":300000}` + "\n").Events(); len(events) != want {
			t.Errorf("with %s, got %v", stack, events)
		}
	}
}

func TestGoPluginKeepsWhatTheSDKGaveIt(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "an answer") }))
	defer server.Close()
	p := demanding(t, "keep", fmt.Sprintf("path = \"words\"\nurl = %q", server.URL))
	p.WriteFile("words", "some words")
	// Messages of every size overwrite every part of a buffer that is reused.
	var input strings.Builder
	for size := range 300 {
		fmt.Fprintf(&input, "{\"message\":%q}\n", strings.Repeat("x", size))
	}
	events := p.Run(input.String(), "-w", "1", "--batch-size", "1").Events()
	first, last := events[0].Without("@timestamp", "message"), events[len(events)-1].Without("@timestamp", "message")
	const want = `{"body":"an answer","decoded":"café","document":{"a":"b"},"early":"some words","end":3,"file":"some words"}`
	if last.Without("digest").String() != want || last["digest"] != first["digest"] || len(events) != 300 {
		t.Errorf("of %d events, the first is %s and the last %s", len(events), first, last)
	}
}

func TestVerifyPassesAFilterThatAppendsToItsURL(t *testing.T) {
	r := app.Command(t, "plugin", "verify", app.Module(t, demandingModule), "--plugin", "lookup")
	if r.Status != 0 || strings.Contains(r.Stdout, "WARNING") || !strings.Contains(r.Stdout, " 0 failed") {
		t.Errorf("%s%s", r.Stdout, r.Stderr)
	}
}
