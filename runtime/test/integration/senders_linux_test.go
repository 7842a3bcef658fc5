//go:build integration

package integration

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"os"
	"runtime/debug"
	"strings"
	"syscall"
	"testing"
	"time"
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

var queueTypes = []string{"memory", "persisted"}

func TestMemoryWithAThousandUnfinishedEvents(t *testing.T) {
	const discard = `output "file" { path = "/dev/null" }`
	for _, queue := range queueTypes {
		// A stop makes events of unfinished lines, so the queue and the workers need time to fill.
		for _, input := range []string{"tcp", "syslog"} {
			t.Run(queue+" "+input, func(t *testing.T) { testUnfinishedEvents(t, queue, input, discard, 8*time.Second) })
		}
		t.Run(queue+" tcp with a dead output", func(t *testing.T) {
			output, _ := deadOutput(t, `when = event.message != "hello"`)
			testUnfinishedEvents(t, queue, "tcp", output, 8*time.Second)
		})
		for _, input := range []string{"beats", "http"} {
			t.Run(queue+" "+input, func(t *testing.T) { testUnfinishedEvents(t, queue, input, discard, 3*time.Second) })
		}
	}
}

// forgetOwnPeak is for measuring a child, whose peak Linux starts from its parent's, which earlier tests have raised.
func forgetOwnPeak(t *testing.T) {
	debug.FreeOSMemory()
	must(t, os.WriteFile("/proc/self/clear_refs", []byte("5"), 0))
}

func testUnfinishedEvents(t *testing.T, queue, input, output string, drainTimeout time.Duration) {
	const senders, size, mostMemory = 1000, 9 << 20, 600e6
	forgetOwnPeak(t)
	unfinished := bytes.Repeat([]byte("x"), size)
	process := app.Pipeline(t, fmt.Sprintf(`pipeline "main" {
		queue { type = %q }
		input %q { address = "127.0.0.1:0" }
		%s
		output "stdout" { when = event.message == "hello" }
	}`, queue, input, output)).Start("-w", "2", "--drain-timeout", drainTimeout.String())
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
	peak := stopInTime(t, process, drainTimeout).State.SysUsage().(*syscall.Rusage).Maxrss << 10
	t.Logf("peak memory: %d MB before the stop, and %d MB in all", before/1e6, peak/1e6)
	if peak > mostMemory {
		t.Errorf("the peak is over %d MB", int(mostMemory/1e6))
	}
}

func TestIdleConnectionsLeaveDescriptorsForAPersistedBacklog(t *testing.T) {
	const idle, backlog = 1100, 100_000
	output, server := deadOutput(t, "")
	p := app.Pipeline(t, fmt.Sprintf(`pipeline "main" {
		queue {
			type      = "persisted"
			max_bytes = "32MiB"
		}
		input "tcp" { address = "127.0.0.1:0" }
		%s
	}`, output))
	p.Ulimits = []string{"-n 1024"}
	process := p.Start()
	address := process.Listening()
	sender := connectSender(t, "tcp", address)
	for range idle {
		connectSender(t, "tcp", address)
	}
	_, _ = io.WriteString(connectSender(t, "tcp", address), "from the back of the kernel's backlog\n")
	process.WaitForLog("input_out_of_descriptors")
	// The backlog spans segments, each of which the queue must open.
	_, _ = io.WriteString(sender, strings.Repeat(strings.Repeat("x", 150)+"\n", backlog))
	server.isAlive.Store(true)
	process.WaitUntil("the backlog", func() bool { return server.events.Load() >= backlog })
	process.Signal(syscall.SIGTERM)
	if log := process.Wait().Want(0).Stderr; server.events.Load() != backlog+1 || strings.Contains(log, "too many open files") {
		t.Errorf("%d events were delivered\n%s", server.events.Load(), log)
	}
}
