//go:build integration

package integration

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/test/internal/apptest"
)

// connectSender returns a connection whose own buffer is small, so that many of them leave the kernel its memory.
func connectSender(t *testing.T, network, address string) net.Conn {
	t.Helper()
	c, err := net.Dial(network, address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { c.Close() })
	if stream, ok := c.(*net.TCPConn); ok {
		_ = stream.SetWriteBuffer(64 << 10)
	}
	return c
}

// eventStart returns what a sender to an input writes before the text of an event of that size.
func eventStart(input string, size int) string {
	switch input {
	case "http":
		return fmt.Sprintf("POST / HTTP/1.1\r\nHost: h\r\nContent-Length: %d\r\n\r\n", size)
	case "beats":
		return "2W\x00\x00\x00\x012J\x00\x00\x00\x01" + string(binary.BigEndian.AppendUint32(nil, uint32(size)))
	}
	return ""
}

func TestMemoryWithAThousandUnfinishedEvents(t *testing.T) {
	const senders, size, mostMemory = 1000, 9 << 20, 600e6
	unfinished := bytes.Repeat([]byte("x"), size)
	for _, input := range []string{"tcp", "syslog", "beats", "http"} {
		t.Run(input, func(t *testing.T) {
			t.Setenv("GODEBUG", "gctrace=1") //TMP
			process := app.Pipeline(t, fmt.Sprintf(`pipeline "main" {
				input %q { address = "127.0.0.1:0" }
				output "file" { path = "/dev/null" }
				output "stdout" { when = event.message == "hello" }
			}`, input)).Start("-w", "2", "--drain-timeout", "10s")
			address := process.Listening()
			for range senders {
				c := connectSender(t, "tcp", address)
				go func() {
					_, _ = io.WriteString(c, eventStart(input, size+1))
					_, _ = c.Write(unfinished) // it blocks, and fails at the stop
				}()
			}
			process.WaitForLog("input_budget_full")

			hello := `hello` + "\n"
			if input == "beats" {
				hello = `{"message":"hello"}`
			}
			_, _ = io.WriteString(connectSender(t, "tcp", address), eventStart(input, len(hello))+hello)
			process.WaitForEvents(1)

			before := process.PeakMemory()
			process.Signal(syscall.SIGTERM)
			peak := process.Wait().State.SysUsage().(*syscall.Rusage).Maxrss << 10
			t.Log(process.Stderr()) //TMP
			t.Logf("peak memory: %d MB before the stop, and %d MB in all", before/1e6, peak/1e6)
			if peak > mostMemory {
				t.Errorf("the peak is over %d MB", int(mostMemory/1e6))
			}
		})
	}
}

// deadOutput returns an output block whose server refuses everything until it is revived, and counts the lines that it then takes.
func deadOutput(t *testing.T) (hcl string, server *revivable) {
	server = new(revivable)
	listening := httptest.NewServer(server)
	t.Cleanup(listening.Close)
	return fmt.Sprintf("output \"http\" {\nurl = %q\nretry { max_backoff = \"100ms\" }\n}", listening.URL), server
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

func TestAStopWithADeadOutputEndsInTime(t *testing.T) {
	const drainTimeout = 3 * time.Second
	lines := strings.Repeat("a line of some forty bytes, more or less\n", 100)
	var objects bytes.Buffer
	w := gzip.NewWriter(&objects)
	_, _ = w.Write(bytes.Repeat([]byte("{}\n"), 10_000_000))
	w.Close()
	request := fmt.Sprintf("POST / HTTP/1.1\r\nHost: h\r\nContent-Type: application/x-ndjson\r\nContent-Encoding: gzip\r\nContent-Length: %d\r\n\r\n%s", objects.Len(), &objects)

	for _, test := range []struct {
		input, network, text string
		senders              int
		// isResent says that senders keep what is not acknowledged.
		isResent bool
	}{
		{"tcp", "tcp", lines, 100, false},
		{"syslog", "tcp", lines, 100, false},
		{"udp", "udp", lines, 1, false},
		{"http", "tcp", request, 8, true},
		{"beats", "tcp", eventStart("beats", 2) + "{}", 100, true},
		{input: "stdin"},
		{input: "generator", isResent: true},
	} {
		t.Run(test.input, func(t *testing.T) {
			output, server := deadOutput(t)
			options := ""
			if test.senders > 0 {
				options = `address = "127.0.0.1:0"`
			}
			p := app.Pipeline(t, fmt.Sprintf("pipeline \"main\" {\ninput %q { %s }\n%s\n}", test.input, options, output))
			process := p.Start("--drain-timeout", drainTimeout.String())
			if test.input == "stdin" {
				process.Send("a line, and then silence\n")
			}
			if test.senders > 0 {
				address := process.Listening()
				connectSender(t, test.network, address) // idle
				for range test.senders {
					go writeUntilClosed(connectSender(t, test.network, address), test.text)
				}
			}
			process.WaitUntil("the output to refuse", func() bool { return server.refusals.Load() > 2 })

			start := time.Now()
			process.Signal(syscall.SIGTERM)
			result := process.Wait()
			took := time.Since(start)
			t.Logf("the stop took %v", took)
			if took > drainTimeout+time.Second {
				t.Errorf("the stop outlasted --drain-timeout\n%s", result.Stderr)
			}
			wantStopReported(t, p, result, test.isResent, test.senders > 0)
		})
	}
}

func wantStopReported(t *testing.T, p *apptest.Pipeline, result apptest.Result, isResent, hasSenders bool) {
	t.Helper()
	if letters := len(p.DeadLetters()); isResent != (letters == 0) {
		t.Errorf("there are %d dead letters\n%s", letters, result.Stderr)
	}
	if want := hasSenders && !isResent; strings.Contains(result.Stderr, "input_bytes_unread") != want {
		t.Errorf("want a report of unread bytes: %t\n%s", want, result.Stderr)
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

func TestIdleConnectionsLeaveDescriptorsForAPersistedBacklog(t *testing.T) {
	const idle, backlog = 1100, 100_000
	output, server := deadOutput(t)
	p := app.Pipeline(t, fmt.Sprintf(`pipeline "main" {
		queue {
			type      = "persisted"
			max_bytes = "32MiB"
		}
		input "tcp" { address = "127.0.0.1:0" }
		%s
	}`, output))
	cmd := exec.CommandContext(t.Context(), "sh", "-c", `ulimit -n 1024 && exec "$@"`, "sh",
		app.Binary(t), "run", p.File, "--data-dir", p.DataDir, "--api", "off", "--log-format", "json")
	cmd.Env = append(cmd.Environ(), "CACHE_DIRECTORY="+t.TempDir())
	stderr, err := cmd.StderrPipe()
	if err != nil || cmd.Start() != nil {
		t.Fatal("cannot start wasmpipe", err)
	}
	defer time.AfterFunc(3*time.Minute, func() { _ = cmd.Process.Kill() }).Stop()
	log := bufio.NewScanner(stderr)
	waitForLog := func(pattern string) []string {
		t.Helper()
		for wanted := regexp.MustCompile(pattern); log.Scan(); {
			if strings.Contains(log.Text(), "too many open files") {
				t.Error(log.Text())
			}
			if match := wanted.FindStringSubmatch(log.Text()); match != nil {
				return match
			}
		}
		t.Fatalf("wasmpipe ended before it logged %s", pattern)
		return nil
	}

	address := waitForLog(`"address":"([^"]+)".*Input listening`)[1]
	sender := connectSender(t, "tcp", address)
	for range idle {
		connectSender(t, "tcp", address)
	}
	_, _ = io.WriteString(connectSender(t, "tcp", address), "from the back of the kernel's backlog\n")
	waitForLog("input_out_of_descriptors")
	var rest bytes.Buffer
	var reading sync.WaitGroup
	reading.Go(func() {
		for log.Scan() {
			rest.WriteString(log.Text() + "\n")
		}
	})
	// The backlog spans segments, each of which the queue must open.
	_, _ = io.WriteString(sender, strings.Repeat(strings.Repeat("x", 150)+"\n", backlog))
	server.isAlive.Store(true)
	for deadline := time.Now().Add(2 * time.Minute); server.events.Load() < backlog && time.Now().Before(deadline); {
		time.Sleep(10 * time.Millisecond)
	}
	_ = cmd.Process.Signal(syscall.SIGTERM)
	reading.Wait()
	if err := cmd.Wait(); err != nil || server.events.Load() != backlog+1 || strings.Contains(rest.String(), "too many open files") {
		t.Errorf("%d events were delivered, and wasmpipe ended with %v\n%s", server.events.Load(), err, &rest)
	}
}
