// Package kubetest is a small Kubernetes API server for tests. It lists and watches pods and namespaces.
package kubetest

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"
)

// Node is the name of the node that pods are on, unless they say otherwise.
const Node = "node-1"

// Object is a pod, or a namespace if it has no Namespace. A pod has one container, app, whose image is named after it.
type Object struct {
	Namespace, Name, UID, Node string
	Labels, Annotations        map[string]string
}

// Folder returns the name of a pod's log folder.
func (o Object) Folder() string { return o.Namespace + "_" + o.Name + "_" + o.UID }

func (o Object) isWanted(r *http.Request) bool {
	if o.Namespace == "" {
		return path.Base(r.URL.Path) == "namespaces"
	}
	if o.Node == "" {
		o.Node = Node
	}
	return path.Base(r.URL.Path) == "pods" && r.FormValue("fieldSelector") == "spec.nodeName="+o.Node
}

type object = map[string]any

func (o Object) encoded(version int) object {
	return object{
		"metadata": object{
			"namespace": o.Namespace, "name": o.Name, "uid": o.UID, "resourceVersion": strconv.Itoa(version),
			"labels": o.Labels, "annotations": o.Annotations,
		},
		"spec":   object{"containers": []object{{"name": "app", "image": "registry.example/" + o.Name + ":1"}}},
		"status": object{"phase": "Running"},
	}
}

type change struct {
	kind   string
	object Object
}

// Settings is how the server behaves.
type Settings struct {
	// Token, if set, is the only one that is accepted.
	Token string
	// Status, if set, is the answer to every request.
	Status int
	// IsSilent makes requests, and the watches that are open, hang until their client gives up.
	IsSilent bool
	// PageSize, if set, is the most objects in an answer to a list.
	PageSize int
}

// Server is an http.Handler. The version of a change is its position, from 2.
type Server struct {
	mu       sync.Mutex
	settings Settings
	objects  map[string]Object
	changes  []change
	// oldest is the earliest version that can be watched from.
	oldest  int
	lists   map[string]int
	changed chan struct{}
}

// New returns a server that has these objects.
func New(objects ...Object) *Server {
	s := &Server{objects: map[string]Object{}, lists: map[string]int{}, changed: make(chan struct{})}
	for _, o := range objects {
		s.Put(o)
	}
	return s
}

// Listen serves on loopback until the test ends, and returns the text of a kubeconfig.
func (s *Server) Listen(t testing.TB) string {
	listener := httptest.NewServer(s)
	t.Cleanup(func() {
		s.Set(Settings{Status: http.StatusServiceUnavailable})
		listener.Close()
	})
	return fmt.Sprintf(`{current-context: c, contexts: [{name: c, context: {cluster: k}}], clusters: [{name: k, cluster: {server: %q}}]}`, listener.URL)
}

func (s *Server) update(apply func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	apply()
	close(s.changed)
	s.changed = make(chan struct{})
}

// Set replaces the settings. A Status ends the watches that are open.
func (s *Server) Set(settings Settings) { s.update(func() { s.settings = settings }) }

// Put adds or changes an object.
func (s *Server) Put(o Object) {
	s.update(func() {
		kind := "ADDED"
		if _, ok := s.objects[o.Folder()]; ok {
			kind = "MODIFIED"
		}
		s.objects[o.Folder()] = o
		s.changes = append(s.changes, change{kind, o})
	})
}

// Delete removes an object.
func (s *Server) Delete(o Object) {
	s.update(func() {
		delete(s.objects, o.Folder())
		s.changes = append(s.changes, change{"DELETED", o})
	})
}

// Expire replaces all objects in a way that no watch can follow.
func (s *Server) Expire(objects ...Object) {
	s.update(func() {
		clear(s.objects)
		for _, o := range objects {
			s.objects[o.Folder()] = o
		}
		s.changes = append(s.changes, change{})
		s.oldest = s.version()
	})
}

// Lists counts the lists of a resource that have been answered.
func (s *Server) Lists(resource string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.lists[resource]
}

func (s *Server) version() int { return len(s.changes) + 1 }

func failure(code int) object {
	return object{"kind": "Status", "status": "Failure", "code": code, "message": "the mock says no"}
}

func send(w http.ResponseWriter, value object) {
	_ = json.NewEncoder(w).Encode(value) // the client may have gone
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	settings := s.settings
	s.mu.Unlock()
	if settings.Token != "" && r.Header.Get("Authorization") != "Bearer "+settings.Token {
		settings.Status = http.StatusUnauthorized
	}
	switch {
	case settings.IsSilent:
		<-r.Context().Done()
	case settings.Status != 0:
		w.WriteHeader(settings.Status)
		send(w, failure(settings.Status))
	case r.FormValue("watch") == "true":
		s.watch(w, r)
	default:
		send(w, s.list(r))
	}
}

func (s *Server) list(r *http.Request) object {
	s.mu.Lock()
	defer s.mu.Unlock()
	metadata := object{"resourceVersion": strconv.Itoa(s.version())}
	var items []object
	for _, key := range slices.Sorted(maps.Keys(s.objects)) {
		if o := s.objects[key]; !o.isWanted(r) || key < r.FormValue("continue") {
			continue
		}
		if s.settings.PageSize > 0 && len(items) == s.settings.PageSize {
			metadata["continue"] = key
			break
		}
		items = append(items, s.objects[key].encoded(s.version()))
	}
	if r.FormValue("continue") == "" {
		s.lists[path.Base(r.URL.Path)]++
	}
	return object{"kind": "List", "metadata": metadata, "items": items}
}

func (s *Server) watch(w http.ResponseWriter, r *http.Request) {
	version, _ := strconv.Atoi(r.FormValue("resourceVersion"))
	seconds, _ := strconv.Atoi(r.FormValue("timeoutSeconds"))
	timeout := time.After(time.Duration(seconds) * time.Second)
	for {
		s.mu.Lock()
		settings, changes, oldest, changed := s.settings, s.changes, s.oldest, s.changed
		s.mu.Unlock()
		switch {
		case settings.IsSilent:
			<-r.Context().Done()
			return
		case settings.Status != 0:
			return
		case version < oldest:
			send(w, object{"type": "ERROR", "object": failure(http.StatusGone)})
			return
		}
		for _, c := range changes[version-1:] {
			version++
			if c.object.isWanted(r) {
				send(w, object{"type": c.kind, "object": c.object.encoded(version)})
			}
		}
		send(w, object{"type": "BOOKMARK", "object": object{"metadata": object{"resourceVersion": strconv.Itoa(version)}}})
		_ = http.NewResponseController(w).Flush() // the client may have gone
		select {
		case <-changed:
		case <-timeout:
			return
		case <-r.Context().Done():
			return
		}
	}
}
