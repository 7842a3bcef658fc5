//go:build integration

package integration

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/wasmpipe/wasmpipe/runtime/test/internal/apptest"
)

// deadOutput returns an output block whose server refuses everything until it is revived, and counts the lines that it then takes.
func deadOutput(t *testing.T, options string) (hcl string, server *revivable) {
	server = new(revivable)
	listening := httptest.NewServer(server)
	t.Cleanup(listening.Close)
	return fmt.Sprintf("output \"http\" {\nurl = %q\nretry { max_backoff = \"100ms\" }\n%s\n}", listening.URL, options), server
}

type revivable struct {
	isAlive          atomic.Bool
	refusals, events atomic.Int64
}

func (s *revivable) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	if !s.isAlive.Load() {
		s.refusals.Add(1)
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	s.events.Add(int64(bytes.Count(body, []byte(`"message"`))))
}

// stopInTime fails the test if the process outlasts drainTimeout by a second, or had to leave a pipeline running.
func stopInTime(t *testing.T, process *apptest.Process, drainTimeout time.Duration) apptest.Result {
	t.Helper()
	start := time.Now()
	process.Signal(syscall.SIGTERM)
	result := process.Wait()
	took := time.Since(start)
	t.Logf("the stop took %v of %v", took.Round(time.Millisecond), drainTimeout)
	if took > drainTimeout+time.Second || strings.Contains(result.Stderr, "before every pipeline had finished") {
		t.Errorf("the stop outlasted --drain-timeout\n%s", result.Stderr)
	}
	return result
}

// stopCase is an input, and what keeps it busy.
type stopCase struct {
	input, options string
	// senders connections each write text again and again.
	senders       int
	network, text string
	// isResent says that the source keeps what is not acknowledged.
	isResent bool
}

func TestAStopWithADeadOutputEndsInTime(t *testing.T) {
	const anyPort = `address = "127.0.0.1:0"`
	lines := strings.Repeat("a line of some forty bytes, more or less\n", 100)
	var objects bytes.Buffer
	w := gzip.NewWriter(&objects)
	_, _ = w.Write(bytes.Repeat([]byte("{}\n"), 10_000_000))
	w.Close()
	request := fmt.Sprintf("POST / HTTP/1.1\r\nHost: h\r\nContent-Type: application/x-ndjson\r\nContent-Encoding: gzip\r\nContent-Length: %d\r\n\r\n%s", objects.Len(), &objects)

	for _, queue := range queueTypes {
		for name, c := range map[string]stopCase{
			"tcp":       {input: "tcp", options: anyPort, senders: 100, network: "tcp", text: lines},
			"syslog":    {input: "syslog", options: anyPort, senders: 100, network: "tcp", text: lines},
			"udp":       {input: "udp", options: anyPort, senders: 1, network: "udp", text: lines},
			"http":      {input: "http", options: anyPort, senders: 8, network: "tcp", text: request, isResent: true},
			"beats":     {input: "beats", options: anyPort, senders: 100, network: "tcp", text: eventStart("beats", 2) + "{}", isResent: true},
			"stdin":     {input: "stdin"},
			"generator": {input: "generator", isResent: true},
			"file tail": {input: "file", options: `path = ["in.log"]`, text: lines, isResent: true},
			"file read": {input: "file", options: "path = [\"in.log\"]\nmode = \"read\"", text: lines, isResent: true},
			"kafka":     {input: "kafka", options: `topics = ["logs"]`, text: lines, isResent: true},
			"pipeline":  {input: "pipeline", options: `address = "main"`, isResent: true},
		} {
			t.Run(queue+" "+name, func(t *testing.T) { c.run(t, queue) })
		}
	}
}

func (c stopCase) run(t *testing.T, queue string) {
	// Files and topics get so many copies of text, which is more than the queue holds.
	const drainTimeout, copies = 2 * time.Second, 1000
	others := ""
	switch c.input {
	case "kafka":
		broker, producer := startKafka(t)
		c.options += fmt.Sprintf("\nbootstrap_servers = %q", broker)
		for range copies {
			producer.Produce(t.Context(), kgo.StringRecord(c.text), nil)
		}
		must(t, producer.Flush(t.Context()))
	case "pipeline":
		others = "pipeline \"upstream\" {\ninput \"generator\" {}\noutput \"pipeline\" { send_to = [\"main\"] }\n}"
	}
	output, server := deadOutput(t, "")
	p := app.Pipeline(t, fmt.Sprintf(`pipeline "main" {
		queue {
			type      = %q
			max_bytes = "1MiB"
		}
		input %q {
			%s
		}
		%s
	}
	%s`, queue, c.input, c.options, output, others))
	if c.input == "file" {
		p.WriteFile("in.log", strings.Repeat(c.text, copies))
	}
	process := p.Start("--drain-timeout", drainTimeout.String())
	if c.input == "stdin" {
		process.Send("a line, and then silence\n")
	}
	if c.senders > 0 {
		address := process.Listening()
		connectSender(t, c.network, address) // idle
		for range c.senders {
			go writeUntilClosed(connectSender(t, c.network, address), c.text)
		}
	}
	process.WaitUntil("the output to refuse", func() bool { return server.refusals.Load() > 2 })
	if queue == "persisted" && c.senders > 0 && !c.isResent {
		process.WaitUntil("the queue to fill", func() bool {
			size, _ := strconv.ParseFloat(process.Stat("queue.queue_size_in_bytes"), 64)
			return size > 900<<10
		})
	}

	log := stopInTime(t, process, drainTimeout).Stderr
	// A persisted queue keeps what it has taken, but it is too small for all that senders have.
	wantsLetters := !c.isResent && (queue == "memory" || c.senders > 0)
	if letters := len(p.DeadLetters()); wantsLetters != (letters > 0) {
		t.Errorf("there are %d dead letters\n%s", letters, log)
	}
	if want := c.senders > 0 && !c.isResent; strings.Contains(log, "input_bytes_unread") != want {
		t.Errorf("want a report of unread bytes: %t\n%s", want, log)
	}
}

// writeUntilClosed pauses between writes, so that a sender of datagrams does not take a whole processor.
func writeUntilClosed(c net.Conn, text string) {
	for range time.Tick(time.Millisecond) {
		if _, err := io.WriteString(c, text); err != nil {
			return
		}
	}
}
