package host

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/wasmpipe/wasmpipe/abi"
	w "github.com/wasmpipe/wasmpipe/runtime/internal/host/wasmtest"
	"github.com/wasmpipe/wasmpipe/runtime/internal/plugin"
)

// reload opens a plugin for some workers, and lets go of all else, as a reload does.
func reload(t *testing.T, h *Host, spec Spec, workers int) (instances []plugin.Instance) {
	g := h.NewGroup()
	p := configured(t, g, spec)
	for worker := range workers {
		instances = append(instances, instanceOf(t, p, worker))
	}
	g.Close()
	spec.Module.Release()
	return instances
}

func closeAll(instances []plugin.Instance) {
	for _, i := range instances {
		i.Close()
	}
}

func TestReloadsLeaveNothingBehind(t *testing.T) {
	const workers = 3
	// One module, set of clients, regex, library and grok pattern; and a guest for each worker.
	const inUse = 5 + workers
	h := newTestHost(t)
	var running []plugin.Instance
	for n := range 5 {
		s := newScript()
		compile := s.call(abi.ServicePatternCompile, fmt.Sprint("a", n)) + s.call(abi.ServiceGrokCompile, fmt.Sprint("%{WORD}", n), abi.Object)
		next := reload(t, h, specOf(t, h, s.save(t, compile, w.Unreachable), "/", `{}`), workers)
		closeAll(running)
		running = next
		for range 2 {
			if _, err := process(running[0]); err == nil {
				t.Fatal("the plugin did not trap")
			}
		}
		// One that is never taken, and one that fails.
		reload(t, h, specOf(t, h, newScript().save(t, "", ""), "/", `{}`), 0)
		s = newScript()
		broken := specOf(t, h, s.save(t, s.call(abi.ServicePatternCompile, "b")+w.Unreachable, ""), "/", `{}`)
		if _, err := h.NewGroup().Configure(broken); err == nil {
			t.Fatal("the plugin did not trap")
		}
		broken.Module.Release()
		if got := h.resources.Len(); got != inUse {
			t.Fatalf("after reload %d the table has %d resources, want %d", n, got, inUse)
		}
	}
	closeAll(running)
	if got := h.resources.Len(); got != 0 {
		t.Errorf("%d resources are left", got)
	}
}

func TestPipelinesSharePatterns(t *testing.T) {
	h, s := newTestHost(t), newScript()
	path := s.save(t, s.call(abi.ServicePatternCompile, "a")+s.call(abi.ServiceGrokCompile, "%{WORD}", abi.Object), "")
	reload(t, h, specOf(t, h, path, "/", `{"note":"a"}`), 1)
	before := h.resources.Len()
	reload(t, h, specOf(t, h, path, "/", `{"note":"b"}`), 1)
	if added := h.resources.Len() - before; added != 2 {
		t.Errorf("the second pipeline added %d resources, want only its guest and clients", added)
	}
}

func TestPluginOpensAfterItsModuleWasUnloaded(t *testing.T) {
	h := newTestHost(t)
	spec, g := specOf(t, h, newScript().save(t, "", ""), "/", `{}`), h.NewGroup()
	p := configured(t, g, spec)
	g.Close()
	spec.Module.Release()
	if _, err := process(instanceOf(t, p, 0)); err != nil {
		t.Error(err)
	}
}

func TestConnectionOutlivesAReloadAndEndsWithItsLastUser(t *testing.T) {
	server := httptest.NewUnstartedServer(http.NotFoundHandler())
	states := make(chan http.ConnState, 10)
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew || state == http.StateClosed {
			states <- state
		}
	}
	server.Start()
	defer server.Close()

	h, s, stats := newTestHost(t), newScript(), new(plugin.Stats)
	path := s.save(t, "", s.call(abi.ServiceHTTPRequest, "GET", server.URL, abi.Array, abi.Array, abi.False))
	var running []plugin.Instance
	for range 2 {
		spec := specOf(t, h, path, "/", `{"url":"`+server.URL+`"}`)
		spec.Stats = stats
		next := reload(t, h, spec, 1)
		closeAll(running)
		running = next
		if _, err := process(running[0]); err != nil {
			t.Fatal(err)
		}
	}
	if len(states) != 1 {
		t.Fatalf("the server saw %d connections open or close, want one open", len(states))
	}
	closeAll(running)
	if opened, closed := <-states, <-states; opened != http.StateNew || closed != http.StateClosed {
		t.Errorf("the server saw %v, then %v", opened, closed)
	}
}
