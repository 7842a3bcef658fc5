package e2e

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"syscall"
	"testing"
)

func gzipped(text string) string {
	var data bytes.Buffer
	w := gzip.NewWriter(&data)
	_, _ = io.WriteString(w, text)
	w.Close()
	return data.String()
}

const contentType, contentEncoding, ndjson = "Content-Type", "Content-Encoding", "application/x-ndjson"

func TestHTTPInputFormatsAndRefusals(t *testing.T) {
	t.Parallel()
	process, address := listening(t, "http", "max_body_bytes = 2000", toStdout, "--batch-delay", "1h")
	large := strings.Repeat("lost\n", 1000)
	for _, c := range []struct {
		status  int
		body    string
		headers []string
	}{
		{200, "a\r\nb", nil},
		{200, "[{\"message\":\"c\"},\n {\"message\":\n\"d\"}]", []string{contentType, "Application/JSON; charset=utf-8"}},
		{200, gzipped(`{"message":"e"}` + "\nnot json\n"), []string{contentType, ndjson, contentEncoding, "gzip"}},
		{200, "caf\xe9", []string{contentType, "text/plain; charset=ISO-8859-1"}},
		{200, "", nil},
		{413, large, nil},
		{413, gzipped(large), []string{contentEncoding, "gzip"}},
		{400, gzipped("lost\nlost\n")[:25], []string{contentEncoding, "gzip"}},
		{415, "lost", []string{contentEncoding, "br"}},
		{415, "lost", []string{contentType, "text/plain; charset=klingon"}},
	} {
		if got := postText(address, c.body, c.headers...); got != c.status {
			t.Errorf("%.30q with %v: got %d, want %d", c.body, c.headers, got, c.status)
		}
	}
	if got := post(http.DefaultClient, "http://"+address, io.MultiReader(strings.NewReader(large))); got != 413 {
		t.Errorf("a large body of unknown length got %d", got)
	}
	wantField(t, terminate(process).Events(), "message", "a", "b", "c", "d", "e", "not json", "café")
}

func TestHTTPInputHangsUpOnARefusedSenderThatGoesSilent(t *testing.T) {
	t.Parallel()
	_, address := listening(t, "http", "idle_timeout = \"0s\"\nauth { bearer = \"x\" }", toStdout)
	c := dial(t, "tcp", address)
	write(t, c, "POST / HTTP/1.1\r\nHost: h\r\nContent-Length: 100\r\n\r\nhalf")
	if answer, err := io.ReadAll(c); err != nil || !strings.HasPrefix(string(answer), "HTTP/1.1 401") {
		t.Errorf("got %q and %v", answer, err)
	}
}

func TestHTTPInputWithTLSAndAuth(t *testing.T) {
	t.Parallel()
	settings, _, trust := serverTLS(t)
	process, address := listening(t, "http", "tls {\n"+settings+"}\nauth { bearer = \"open-sesame\" }", toStdout)
	client := &http.Client{Transport: &http.Transport{TLSClientConfig: trust}}
	for token, want := range map[string]int{"": 401, "Bearer wrong": 401, "Bearer open-sesame": 200} {
		if got := post(client, "https://"+address, strings.NewReader(fmt.Sprint(want)), "Authorization", token); got != want {
			t.Errorf("%q got %d, want %d", token, got, want)
		}
	}
	for target, want := range map[string]int{"GET /healthz": 200, "HEAD /healthz": 200, "GET /": 401, "POST /healthz": 401} {
		method, path, _ := strings.Cut(target, " ")
		request, _ := http.NewRequest(method, "https://"+address+path, nil)
		response, err := client.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		response.Body.Close()
		if response.StatusCode != want {
			t.Errorf("%s without credentials got %d, want %d", target, response.StatusCode, want)
		}
	}
	result := terminate(process)
	wantField(t, result.Events(), "message", "200")
	if strings.Contains(result.Stderr, "sesame") {
		t.Errorf("the log shows the token:\n%s", result.Stderr)
	}
}

func TestHTTPInputAnswersOnlyWhatIsSafe(t *testing.T) {
	t.Parallel()
	output, server, open := gatedOutput(t)
	process, address := listening(t, "http", `queue_timeout = "100ms"`, output, "-b", "5")
	lines, numbers := numberedEvents(20000)
	admitted := make(chan int, 1)
	go func() { admitted <- postText(address, lines, contentType, ndjson) }()
	process.WaitUntil("a full queue", func() bool { return process.Stat("events.in") == "10" })
	if got := postText(address, `{"n":-1}`, contentType, ndjson); got != 429 || len(admitted) > 0 {
		t.Fatalf("with the output down, a later request got %d and the first has %d answers", got, len(admitted))
	}
	open()
	if <-admitted != 200 || !slices.Equal(server.accepted(), numbers) {
		t.Errorf("the first request was not delivered whole before its 200: %d events", len(server.accepted()))
	}
}

func TestHTTPInputSays503WhenAShutdownRunsOutOfTime(t *testing.T) {
	t.Parallel()
	output, server, _ := gatedOutput(t)
	p := app.Pipeline(t, listeningHCL("http", "", output))
	process := p.Start("--drain-timeout", "200ms")
	address := process.Listening()
	status := make(chan int, 1)
	write(t, dial(t, "tcp", address), "POST / HTTP/1.1\r\nHost: x\r\nContent-Length: 9\r\n\r\nhalf")
	go func() { status <- postText(address, "a") }()
	process.WaitUntil("a refusal", func() bool { return len(server.requests()) > 0 })
	process.Signal(syscall.SIGTERM)
	process.Wait()
	if <-status != 503 || len(p.DeadLetters()) > 0 {
		t.Errorf("want 503, and no dead letter for what the sender still has\n%s", process.Stderr())
	}
}
