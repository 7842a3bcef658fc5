package e2e

import (
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/test/internal/apptest"
)

// hit is one request that a receiver got, and its answer's status.
type hit struct {
	*http.Request
	body   string
	at     time.Time
	status int
}

// numbers returns the field n of each event in a JSON array.
func (h *hit) numbers() (numbers []int) {
	var events []struct{ N int }
	_ = json.Unmarshal([]byte(h.body), &events) // Any other body shows as missing events.
	for _, e := range events {
		numbers = append(numbers, e.N)
	}
	return numbers
}

// receiver is an HTTP server that keeps its requests.
type receiver struct {
	*httptest.Server
	mu   sync.Mutex
	hits []hit
}

// answerer returns the status and body for the request of an index. A nil one answers 200.
type answerer func(index int, h *hit, header http.Header) (int, string)

func newReceiver(t *testing.T, answer answerer) *receiver {
	r := idleReceiver(t, answer)
	r.Start()
	return r
}

func idleReceiver(t *testing.T, answer answerer) *receiver {
	r := new(receiver)
	r.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		h, reply := hit{Request: request, at: time.Now(), status: http.StatusOK}, ""
		source := io.Reader(request.Body)
		if request.Header.Get("Content-Encoding") == "gzip" {
			var err error
			if source, err = gzip.NewReader(source); err != nil {
				t.Error(err)
				return
			}
		}
		body, _ := io.ReadAll(source)
		h.body = string(body)
		r.mu.Lock()
		index := len(r.hits)
		r.hits = append(r.hits, hit{})
		r.mu.Unlock()
		if answer != nil {
			h.status, reply = answer(index, &h, w.Header())
		}
		r.mu.Lock()
		r.hits[index] = h
		r.mu.Unlock()
		w.WriteHeader(h.status)
		_, _ = io.WriteString(w, reply)
	}))
	t.Cleanup(r.Close)
	return r
}

func (r *receiver) requests() []hit {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.hits)
}

// accepted returns the numbers of the events that got 200, in order of arrival.
func (r *receiver) accepted() (numbers []int) {
	for _, h := range r.requests() {
		if h.status == http.StatusOK {
			numbers = append(numbers, h.numbers()...)
		}
	}
	return numbers
}

// inTurn answers with each status, and from then on with the last.
func inTurn(statuses ...int) answerer {
	return func(index int, _ *hit, _ http.Header) (int, string) {
		return statuses[min(index, len(statuses)-1)], "the server's\nreason"
	}
}

// numberedEvents returns JSON lines whose field n counts from 0, and those numbers.
func numberedEvents(count int) (string, []int) {
	var lines strings.Builder
	numbers := make([]int, count)
	for n := range numbers {
		numbers[n] = n
		fmt.Fprintf(&lines, "{\"n\":%d}\n", n)
	}
	return lines.String(), numbers
}

// asOneBatch are flags that keep a short input together, however busy the machine is.
func asOneBatch() []string { return []string{"-w", "1", "--batch-delay", "1m"} }

// vacantAddress returns a loopback address at which nothing listens for now.
func vacantAddress(t *testing.T) string {
	return fmt.Sprint("127.0.0.1:", apptest.VacantPort(t))
}

func listenAt(t *testing.T, address string) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	return listener
}
