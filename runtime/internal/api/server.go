// Package api serves the monitoring API, in the shape of Logstash's.
package api

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/pprof"
	"os"
	"strconv"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline"
)

const (
	firstPort = 9600
	lastPort  = 9700
)

// Node is what the API reports on.
type Node interface {
	Pipelines() []*pipeline.Pipeline
	Settings() map[string]json.RawMessage
	ChangeSettings(map[string]json.RawMessage) error
}

// Server is a running API.
type Server struct {
	node     Node
	http     *http.Server
	address  string
	hostname string
	id       string
	loopback bool
	token    string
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
}

// Serve answers on listener until Close.
func Serve(listener net.Listener, o Options, node Node, onFailure func(error)) *Server {
	s := &Server{node: node, address: listener.Addr().String(), id: rand.Text(), loopback: isLoopback(listener), token: o.Token}
	s.hostname, _ = os.Hostname()
	s.http = &http.Server{Handler: s.guard(s.routes(o)), ReadHeaderTimeout: 10 * time.Second, IdleTimeout: time.Minute}
	go func() {
		if err := s.http.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			onFailure(err)
		}
	}()
	return s
}

// Close stops the server.
func (s *Server) Close() error { return s.http.Close() }

func (s *Server) routes(o Options) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /_node/stats/pipelines", s.pipelineStats)
	mux.HandleFunc("GET /_node/stats/pipelines/{$}", s.pipelineStats)
	mux.HandleFunc("GET /_node/stats/pipelines/{id}", s.pipelineStats)
	mux.HandleFunc("GET /_node/settings", s.getSettings)
	mux.HandleFunc("PUT /_node/settings", s.putSettings)
	if o.Profiling {
		// Not the command line, which may hold credentials in variables.
		mux.HandleFunc("GET /debug/pprof/", pprof.Index)
		mux.HandleFunc("GET /debug/pprof/profile", pprof.Profile)
		mux.HandleFunc("GET /debug/pprof/trace", pprof.Trace)
	}
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) { refuse(w, r, http.StatusNotFound, "Not Found") })
	return mux
}

// object is a JSON object.
type object = map[string]any

func reply(w http.ResponseWriter, r *http.Request, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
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
