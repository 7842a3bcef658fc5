package input

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/wasmpipe/wasmpipe/runtime/internal/codec"
	"github.com/wasmpipe/wasmpipe/runtime/internal/limits"
	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/problem"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
)

// network is an open input, and the sink that it runs with.
type network struct {
	t        *testing.T
	name     string
	input    record.Input
	address  string
	problems problem.List

	ctx  context.Context
	stop context.CancelFunc
	done chan error
	// Pushes block until flowing or abandoned is closed.
	flowing, abandoned chan struct{}

	mu      sync.Mutex
	pushes  int
	sizes   []int
	offered int64
}

// openNetwork opens an input on a free port. Options are JSON members, each followed by a comma.
func openNetwork(t *testing.T, name, options string, changes ...func(*Settings)) *network {
	n := &network{t: t, name: name, done: make(chan error, 1), flowing: make(chan struct{}), abandoned: make(chan struct{})}
	n.ctx, n.stop = context.WithCancel(t.Context())
	for _, standard := range []string{`"max_connections":1024`, `"receive_buffer_bytes":1048576`, `"protocol":"tcp"`} {
		if key, _, _ := strings.Cut(standard, ":"); !strings.Contains(options, key) {
			options += standard + ","
		}
	}
	s := settings(name, `{`+options+`"address":"0","max_body_bytes":33554432,"queue_timeout":60000000000,"max_window_bytes":1073741824}`)
	s.Problems = n.problems.For("main", name, zerolog.Nop())
	for _, change := range changes {
		change(&s)
	}
	var log bytes.Buffer
	s.Log = zerolog.New(zerolog.SyncWriter(&log))
	n.input = open(t, s)
	_, n.address, _ = strings.Cut(log.String(), `"address":"`)
	n.address, _, _ = strings.Cut(n.address, `"`)
	return n
}

func (n *network) start() { go func() { n.done <- n.input.Run(n.ctx, n) }() }

func (n *network) wait() error {
	n.t.Helper()
	select {
	case err := <-n.done:
		return err
	case <-time.After(time.Minute):
		n.t.Fatal("Run did not return")
		return nil
	}
}

func (n *network) Push(c *record.Chunk) error {
	n.mu.Lock()
	n.pushes++
	for _, r := range c.Records {
		n.offered += int64(r.End-r.Start) + 1
	}
	n.mu.Unlock()
	select {
	case <-n.flowing:
	case <-n.abandoned:
		return record.ErrAbandoned
	}
	n.mu.Lock()
	for _, r := range c.Records {
		n.sizes = append(n.sizes, bytes.Count(c.Data[r.Start:r.End], []byte("z")))
	}
	n.mu.Unlock()
	if c.Done != nil {
		c.Done(nil)
	}
	return nil
}

func (n *network) SyncOutputs() error { return nil }

func (*network) Hurry() func() { return func() {} }

func (n *network) Abandoned() <-chan struct{} { return n.abandoned }

func (n *network) counts() (pushes, events int) {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.pushes, len(n.sizes)
}

func (n *network) waitUntil(what string, isDone func() bool) {
	n.t.Helper()
	for deadline := time.Now().Add(time.Minute); !isDone(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			n.t.Fatal("gave up waiting for " + what)
		}
	}
}

func (n *network) waitForEvents(want int) {
	n.t.Helper()
	n.waitUntil(fmt.Sprint(want, " events"), func() bool { _, events := n.counts(); return events >= want })
}

func (n *network) waitForPushes(want int) {
	n.t.Helper()
	n.waitUntil(fmt.Sprint(want, " pushes"), func() bool { pushes, _ := n.counts(); return pushes >= want })
}

func (n *network) problem(code string) (found problem.Problem) {
	for _, p := range n.problems.Current() {
		if p.Code == code {
			found = p
		}
	}
	return found
}

func (n *network) waitForProblem(code string) {
	n.t.Helper()
	n.waitUntil(code, func() bool { return n.problem(code).Code != "" })
}

func (n *network) dial(protocol, text string) net.Conn {
	n.t.Helper()
	c, err := net.Dial(protocol, n.address)
	if err != nil {
		n.t.Fatal(err)
	}
	n.t.Cleanup(func() { c.Close() })
	_ = c.SetDeadline(time.Now().Add(time.Minute))
	if text != "" {
		if _, err := io.WriteString(c, text); err != nil {
			n.t.Fatal(err)
		}
	}
	return c
}

// frame returns an event of so many z's, as a sender to this input would write it.
func (n *network) frame(size int) string {
	text := strings.Repeat("z", size)
	switch n.name {
	case "http":
		return fmt.Sprintf("POST / HTTP/1.1\r\nHost: h\r\nContent-Length: %d\r\n\r\n%s", size, text)
	case "beats":
		return "2W\x00\x00\x00\x012J\x00\x00\x00\x01" + string(binary.BigEndian.AppendUint32(nil, uint32(size))) + text
	}
	return text + "\n"
}

func eachListener(t *testing.T, test func(t *testing.T, name string)) {
	for _, name := range []string{"tcp", "syslog", "beats", "http"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, name)
		})
	}
}

func TestAStopTakesWhatWaitsToBeAccepted(t *testing.T) {
	eachListener(t, func(t *testing.T, name string) {
		const senders = 500
		n := openNetwork(t, name, `"max_connections":100,`, func(s *Settings) { s.Descriptors.Connections = limits.NewShare(50) })
		for range senders {
			n.dial("tcp", n.frame(1)).Close()
		}
		close(n.flowing)
		n.stop()
		n.start()
		if err := n.wait(); err != nil || len(n.sizes) != senders || len(n.problems.Current()) > 0 {
			t.Errorf("got %d events, error %v and problems %v", len(n.sizes), err, n.problems.Current())
		}
	})
}

func TestAStopEndsWithIdleAndEndlessSenders(t *testing.T) {
	eachListener(t, func(t *testing.T, name string) {
		n := openNetwork(t, name, "")
		close(n.flowing)
		n.start()
		idle := n.dial("tcp", "")
		endless := n.dial("tcp", "")
		go func() {
			for frame, err := n.frame(30_000), error(nil); err == nil; {
				_, err = io.WriteString(endless, frame)
			}
		}()
		n.waitForEvents(1)
		n.stop()
		if err := n.wait(); err != nil {
			t.Error(err)
		}
		if answer, err := io.ReadAll(idle); len(answer) > 0 || err != nil {
			t.Errorf("an idle sender got %q and %v", answer, err)
		}
	})
}

func TestAnAbandonedStopPushesNoMoreAndReportsTheRest(t *testing.T) {
	eachListener(t, func(t *testing.T, name string) {
		const senders = 20
		n := openNetwork(t, name, "")
		n.start()
		n.dial("tcp", "") // idle
		var held []net.Conn
		for range senders {
			held = append(held, n.dial("tcp", n.frame(9)))
		}
		n.waitForPushes(senders)
		for _, c := range held {
			_, _ = io.WriteString(c, strings.Repeat(n.frame(9), 100))
		}
		n.stop()
		close(n.abandoned)
		if err := n.wait(); !errors.Is(err, record.ErrAbandoned) || n.pushes != senders {
			t.Errorf("got %d pushes, and error %v", n.pushes, err)
		}

		want := [2]int64{senders, senders * 1000}
		answer, _ := io.ReadAll(held[0])
		if name == "http" || name == "beats" {
			want = [2]int64{} // their senders still have the events
		}
		if got := [2]int64{n.problem("input_connections_unread").Lost, n.problem("input_bytes_unread").Lost}; got != want {
			t.Errorf("connections and bytes left unread: got %v, want %v", got, want)
		}
		if name == "http" && !bytes.HasPrefix(answer, []byte("HTTP/1.1 503")) || bytes.Contains(answer, []byte("2A\x00\x00\x00\x01")) {
			t.Errorf("a sender was told %q", answer)
		}
	})
}

func TestAnAbandonedStopDecodesNoMoreOfCompressedRequests(t *testing.T) {
	const senders = 8
	var body bytes.Buffer
	w := gzip.NewWriter(&body)
	_, _ = w.Write(bytes.Repeat([]byte("{}\n"), 300_000))
	w.Close()
	n := openNetwork(t, "http", "")
	n.start()
	var held []net.Conn
	for range senders {
		held = append(held, n.dial("tcp", fmt.Sprintf("POST / HTTP/1.1\r\nHost: h\r\nContent-Encoding: gzip\r\nContent-Length: %d\r\n\r\n%s", body.Len(), &body)))
	}
	n.waitForPushes(senders)
	n.stop()
	close(n.abandoned)
	if err := n.wait(); !errors.Is(err, record.ErrAbandoned) || n.pushes != senders || n.offered > senders*2*3*linesPerDecode {
		t.Errorf("got %d pushes of %d bytes, and error %v", n.pushes, n.offered, err)
	}
	for _, c := range held {
		if status, _ := bufio.NewReader(c).ReadString('\n'); !strings.Contains(status, "503") {
			t.Errorf("a sender was told %q", status)
		}
	}
}

func TestLargeEventsWaitForTheBudgetWhileSmallOnesPass(t *testing.T) {
	const senders, size = 30, 600_000
	test := func(t *testing.T, n *network, start, end string) {
		close(n.flowing)
		n.start()
		finish := make(chan struct{})
		for range senders {
			c := n.dial("tcp", "")
			go func() {
				_, _ = io.WriteString(c, start)
				<-finish
				_, _ = io.WriteString(c, end)
				_ = c.(*net.TCPConn).CloseWrite()
			}()
		}
		n.waitForProblem("input_budget_full")
		n.dial("tcp", n.frame(1)).Close()
		n.waitForEvents(1)
		close(finish)
		n.waitForEvents(1 + senders)
		n.stop()
		want := append([]int{1}, slices.Repeat([]int{size}, senders)...)
		if err := n.wait(); err != nil || !slices.Equal(n.sizes, want) || len(n.problems.Current()) > 0 {
			t.Errorf("got events of sizes %v, error %v and problems %v", n.sizes, err, n.problems.Current())
		}
	}
	small := func(s *Settings) { s.UnfinishedBytes = 4 << 20 }
	eachListener(t, func(t *testing.T, name string) {
		n := openNetwork(t, name, "", small)
		frame := n.frame(size)
		test(t, n, frame[:len(frame)-1], frame[len(frame)-1:])
	})
	for name, start := range map[string]string{
		"multiline": strings.Repeat(strings.Repeat("z", size/100)+"\n", 100),
		"json":      `{"a":"` + strings.Repeat("z", size),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			n := openNetwork(t, "tcp", "", small, func(s *Settings) {
				options := settings("", `{"pattern":"^z","what":"previous","auto_flush_interval":600}`).Options
				s.Codecs = []codec.Spec{{Name: name, Options: options}}
			})
			test(t, n, start, "")
		})
	}
}

func TestConnectionsBeyondTheShareOfDescriptorsWait(t *testing.T) {
	share := limits.NewShare(2)
	withShare := func(s *Settings) { s.Descriptors.Connections = share }
	n := openNetwork(t, "tcp", "", withShare)
	close(n.flowing)
	n.start()
	first := n.dial("tcp", "z\n")
	n.dial("tcp", "z\n")
	n.dial("tcp", "z\n")
	n.waitForProblem("input_out_of_descriptors")
	n.waitForEvents(2)

	other := openNetwork(t, "tcp", "", withShare)
	close(other.flowing)
	other.start()
	other.dial("tcp", "z\n").Close()
	other.waitForEvents(1)
	if _, events := n.counts(); events != 2 {
		t.Errorf("%d connections were read with a share of 2", events)
	}

	first.Close()
	n.waitForEvents(3)
	if problems := n.problems.Current(); len(problems) > 0 {
		t.Errorf("with no connection waiting, there are problems: %v", problems)
	}
}

func TestEveryDatagramIsDeliveredOrCounted(t *testing.T) {
	for _, name := range []string{"udp", "syslog"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			const sent = 500
			n := openNetwork(t, name, `"receive_buffer_bytes":4096,"protocol":"udp",`)
			n.start()
			c := n.dial("udp", "")
			for range sent {
				_, _ = io.WriteString(c, "z")
			}
			n.waitForProblem("udp_datagrams_dropped") // while the input is blocked
			close(n.flowing)
			n.stop()
			err := n.wait()
			if dropped := n.problem("udp_datagrams_dropped").Lost; err != nil || len(n.sizes)+int(dropped) != sent {
				t.Errorf("%d were delivered and %d dropped, with error %v", len(n.sizes), dropped, err)
			}
		})
	}
}

func TestAStopTakesWhatIsInThePipeOfStdin(t *testing.T) {
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	defer w.Close()
	_, _ = io.WriteString(w, "a\nb\n")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	mustRun(ctx, t, openStdin(t, r), &sink{}).expect(t, "a", "b")
}
