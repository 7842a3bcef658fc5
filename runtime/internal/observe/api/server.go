// Package api serves the monitoring API, in the shape of Logstash's.
package api

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/pprof"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/node"
	"github.com/wasmpipe/wasmpipe/runtime/internal/node/assemble"
	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/monitor"
	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/problem"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline"
)

const (
	firstPort = 9600
	lastPort  = 9700
)

// Node is what the API reports on.
type Node interface {
	Pipelines() []*pipeline.Pipeline
	Reloads() node.Reloads
	Problems() *problem.List
	IsStopping() bool
	Settings() map[string]json.RawMessage
	ChangeSettings(map[string]json.RawMessage) error
}

// Server is a running API.
type Server struct {
	Options
	node        Node
	http        *http.Server
	address     string
	hostname    string
	ephemeralID string
	loopback    bool

	history                          monitor.History
	taps                             atomic.Int64
	pageTaps                         pageTaps
	peakThreads, peakHeap, peakFiles peak
	// pageAsked is when a page last had an answer that did not tell of the stop, or nil.
	pageAsked atomic.Pointer[time.Time]
	// closing ends the answers that go on for long.
	closing context.Context
	close   context.CancelFunc
}

// Listen binds address, or if that is empty the first free port from 9600 on loopback.
func Listen(address string) (listener net.Listener, err error) {
	if address != "" {
		return net.Listen("tcp", address)
	}
	for port := firstPort; port <= lastPort; port++ {
		if listener, err = net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(port)); err == nil {
			return listener, nil
		}
	}
	return nil, fmt.Errorf("no port from %d to %d is free: %w", firstPort, lastPort, err)
}

// Options are an operator's choices for the API.
type Options struct {
	// Token is asked for unless it is empty.
	Token string
	// Profiling serves Go's profiles under /debug/pprof/.
	Profiling bool
	CPUs      int
	// Flags are the settings for all pipelines.
	Flags assemble.Overrides
	// DataDir gives the node an id that lasts through restarts.
	DataDir string
}

// Serve answers on listener until Close.
func Serve(listener net.Listener, o Options, n Node, onFailure func(error)) *Server {
	s := &Server{Options: o, node: n, address: listener.Addr().String(), ephemeralID: uuidOf(rand.Text()), loopback: isLoopback(listener)}
	s.closing, s.close = context.WithCancel(context.Background())
	go s.history.Record(s.closing, n.Pipelines)
	s.hostname, _ = os.Hostname()
	s.http = &http.Server{Handler: s.guard(s.routes()), ReadHeaderTimeout: 10 * time.Second, IdleTimeout: time.Minute}
	go func() {
		if err := s.http.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			onFailure(err)
		}
	}()
	return s
}

// Close stops the server.
func (s *Server) Close() error {
	s.close()
	ctx, cancel := context.WithTimeout(context.Background(), 100*time.Millisecond)
	defer cancel()
	if s.http.Shutdown(ctx) == nil {
		return nil
	}
	return s.http.Close()
}

func (s *Server) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", s.root)
	for path, handler := range map[string]http.HandlerFunc{
		"/_node": s.nodeInfo, "/_node/{sections}": s.nodeInfo, "/_node/pipelines/{id}": s.nodeInfo,
		"/_node/stats": s.nodeStats, "/_node/stats/{sections}": s.nodeStats, "/_node/stats/pipelines/{id}": s.nodeStats,
		"/_node/settings": s.getSettings, "/_health_report": s.healthReport, "/healthz": alive, "/readyz": s.ready, "/metrics": s.metrics,
		"/_explain": s.explain, "/_tap": s.tap,
		"/ui": page, "/ui/{file}": page, "/ui/state": s.pageState, "/ui/graph": s.pageGraph,
		"/ui/letters": s.pageLetters, "/ui/letter": s.pageLetter,
		"/ui/tap": s.pageTap, "/ui/tap/close": s.closePageTap, "/ui/tap/choices": s.pageTapChoices,
	} {
		mux.HandleFunc("GET "+path, handler)
	}
	mux.HandleFunc("PUT /_node/settings", s.putSettings)
	if s.Profiling {
		// Not the command line, which may hold credentials in variables.
		mux.HandleFunc("GET /debug/pprof/", pprof.Index)
		mux.HandleFunc("GET /debug/pprof/profile", pprof.Profile)
		mux.HandleFunc("GET /debug/pprof/trace", pprof.Trace)
	}
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) { refuse(w, r, http.StatusNotFound, "Not Found") })
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/" && !strings.HasPrefix(r.URL.Path, "/debug/") {
			r.URL.Path, r.URL.RawPath = strings.TrimSuffix(r.URL.Path, "/"), ""
		}
		mux.ServeHTTP(w, r)
	})
}

// object is a JSON object.
type object = map[string]any

func setType(w http.ResponseWriter, contentType string) {
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("X-Content-Type-Options", "nosniff")
}

func reply(w http.ResponseWriter, r *http.Request, status int, body any) {
	setType(w, "application/json")
	w.WriteHeader(status)
	encoder := json.NewEncoder(w)
	if r.URL.Query().Has("pretty") {
		encoder.SetIndent("", "  ")
	}
	_ = encoder.Encode(body) // only a client that has gone makes this fail
}

func refuse(w http.ResponseWriter, r *http.Request, status int, message string) {
	reply(w, r, status, object{"path": r.URL.Path, "status": status, "error": object{"message": message}})
}
