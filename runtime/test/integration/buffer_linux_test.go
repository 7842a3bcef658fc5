//go:build integration

package integration

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

// numberSink is a destination that notes the messages that it gets.
type numberSink struct {
	isDown atomic.Bool
	mu     sync.Mutex
	counts map[string]int
}

func newNumberSink(t *testing.T) (sink *numberSink, url string) {
	sink = &numberSink{counts: map[string]int{}}
	server := httptest.NewServer(sink)
	t.Cleanup(server.Close)
	return sink, server.URL
}

func (s *numberSink) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var events []struct{ Message string }
	if s.isDown.Load() || json.NewDecoder(r.Body).Decode(&events) != nil {
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, e := range events {
		s.counts[e.Message]++
	}
}

func (s *numberSink) lacks(messages []string) (missing int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, message := range messages {
		if s.counts[message] == 0 {
			missing++
		}
	}
	return missing
}

// The buffered output is down for the first half of the kills, and comes and goes in the second.
func TestAPersistedBufferLosesNothingThroughKills(t *testing.T) {
	const kills = 200
	buffered, bufferedURL := newNumberSink(t)
	healthy, healthyURL := newNumberSink(t)
	address := fmt.Sprint("127.0.0.1:", freePorts(t, 1)[0])
	p := app.Pipeline(t, fmt.Sprintf(`pipeline "main" {
		workers = 2
		input "http" { address = %q }
		output "http" {
			url = %q
			buffer {
				type         = "persisted"
				batch_events = 500
				batch_delay  = "10ms"
				senders      = 2
			}
		}
		output "http" { url = %q }
	}`, address, bufferedURL, healthyURL))

	random := rand.New(rand.NewPCG(1, 2))
	var acknowledged []string
	for kill := range kills {
		buffered.isDown.Store(kill < kills/2 || random.IntN(2) == 0)
		process := p.Start()
		if kill%10 > 0 {
			process.WaitForLog("Pipeline started")
		}
		time.AfterFunc(time.Duration(random.IntN(100))*time.Millisecond, process.Kill)
		acknowledged = append(acknowledged, postUntilRefused(address, kill)...)
		process.Wait()
		if missing := healthy.lacks(acknowledged); missing > 0 {
			t.Fatalf("after %d kills the healthy output lacks %d events", kill+1, missing)
		}
	}
	buffered.isDown.Store(false)
	process := p.Start()
	process.WaitUntil("the buffered output to have every event", func() bool { return buffered.lacks(acknowledged) == 0 })
	process.Signal(syscall.SIGTERM)
	process.Wait().Want(0)
	t.Logf("%d events were acknowledged", len(acknowledged))
	if len(acknowledged) < 10*kills || len(p.DeadLetters()) > 0 {
		t.Errorf("too few events were acknowledged, or there are dead letters")
	}
}

func postUntilRefused(address string, round int) (acknowledged []string) {
	for request := 0; ; request++ {
		var messages []string
		for n := range 20 {
			messages = append(messages, fmt.Sprint(round, ".", request, ".", n))
		}
		response, err := http.Post("http://"+address, "text/plain", strings.NewReader(strings.Join(messages, "\n")))
		if err != nil {
			return acknowledged
		}
		response.Body.Close()
		if response.StatusCode == http.StatusOK {
			acknowledged = append(acknowledged, messages...)
		}
	}
}
