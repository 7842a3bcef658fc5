package compat

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
)

// server is the destination of the pipelines' outputs, which post arrays of events.
type server struct {
	// variable is the flag that tells a pipeline the server's URL.
	variable string

	mu       sync.Mutex
	accepted []string
}

// newServer accepts a request unless refuse, which may be nil, gives a status for one of its events.
func newServer(t *testing.T, refuse func(path string, event []byte) int) *server {
	s := &server{}
	listener := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var events []json.RawMessage
		if err := json.NewDecoder(r.Body).Decode(&events); err != nil {
			t.Errorf("the body of %s: %v", r.URL.Path, err)
		}
		var accepted []string
		for _, event := range events {
			if refuse != nil && refuse(r.URL.Path, event) != 0 {
				w.WriteHeader(refuse(r.URL.Path, event))
				return
			}
			accepted = append(accepted, r.URL.Path+" "+string(event))
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		s.accepted = append(s.accepted, accepted...)
	}))
	t.Cleanup(listener.Close)
	s.variable = "--var=server=" + listener.URL
	return s
}

// received returns the path and JSON of each accepted event, in order of arrival.
func (s *server) received() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.accepted)
}

// sorted is received for where the order is not promised.
func (s *server) sorted() []string { return slices.Sorted(slices.Values(s.received())) }
