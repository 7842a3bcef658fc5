package pipelinetest

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/wasmpipe/wasmpipe/runtime/internal/config"
)

var errNoStub = errors.New("no http block of the test matches the request")

// Network answers filters' HTTP requests from the http blocks of the test that is running.
type Network struct {
	// ContactsServers sends a request that no block matches to its server. Otherwise it fails the test.
	ContactsServers bool

	mu    sync.Mutex
	stubs []*stub
	// unmatched describes each different request that no block matched.
	unmatched []string
}

// start forgets the last test, and takes the blocks of the next.
func (n *Network) start(blocks []config.HTTPStub) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.stubs = newStubs(blocks)
	n.unmatched = nil
}

// failures describes the requests that have gone unanswered since start.
func (n *Network) failures() []string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Clone(n.unmatched)
}

// Intercept is a network.Interceptor.
func (n *Network) Intercept(sent *http.Request, server http.RoundTripper) (*http.Response, error) {
	r, err := readRequest(sent)
	if err != nil {
		return nil, err
	}
	answer := n.answer(r)
	switch {
	case answer != nil:
		return &http.Response{
			StatusCode: answer.Status,
			Header:     answer.Header.Clone(),
			Body:       io.NopCloser(strings.NewReader(answer.Body)),
			Request:    sent,
		}, nil
	case n.ContactsServers:
		return server.RoundTrip(sent)
	}
	n.noteUnmatched(r)
	return nil, errNoStub
}

// AdmitDNS fails the test instead of letting a name server be asked, unless servers may be contacted.
func (n *Network) AdmitDNS(name string) error {
	if n.ContactsServers {
		return nil
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	line := fmt.Sprintf("a filter asked a name server about %q; list it in a hostsfile, or pass --allow-network", name)
	if !slices.Contains(n.unmatched, line) {
		n.unmatched = append(n.unmatched, line)
	}
	return errors.New("a test asks no name server")
}

// answer returns the block that answers a request, or nil.
func (n *Network) answer(r request) *config.HTTPStub {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, s := range n.stubs {
		if s.matches(r) {
			return s.next()
		}
	}
	return nil
}

func (n *Network) noteUnmatched(r request) {
	n.mu.Lock()
	defer n.mu.Unlock()
	line := fmt.Sprintf("no http block matches %s; add one, or pass --allow-network", r)
	for _, s := range n.stubs {
		if s.url != r.url {
			continue
		}
		differing := "request_body"
		if !s.matchesMethod(r) {
			differing = "method"
		}
		line = fmt.Sprintf("no http block matches %s; the one on line %d has another %s", r, s.answers[0].Range.Start.Line, differing)
		break
	}
	if !slices.Contains(n.unmatched, line) {
		n.unmatched = append(n.unmatched, line)
	}
}
