//go:build integration

package sandbox

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"
)

func TestGoGuest(t *testing.T) {
	src, dir := source(goGuest(t)), t.TempDir()
	var module *Module
	for range 2 { // the module under test comes from the cache
		e := NewEngine(dir, zerolog.Nop())
		defer e.Close()
		var err error
		module, err = e.Compile(src)
		must(t, err)
		src.Load = nil
	}
	limits := Limits{Memory: 32 << 20, Stack: 4 << 20, Timeout: time.Minute}

	g := instantiate(t, module, limits)
	for _, c := range []struct {
		name      string
		arg, want uint32
	}{
		{"pingpong", 50_000, 50_000 * 49_999 / 2},
		{"recurse", 10_000, 10_000},
		{"match", 1000, 1000 * 81},
	} {
		if got := g.mustCall(t, c.name, c.arg); got != c.want {
			t.Errorf("%s: got %d, want %d", c.name, got, c.want)
		}
	}
	g.mustCall(t, "recode", 2000) // enough garbage for the guest's collector to run
	if g.mustCall(t, "report"); !slices.Equal(g.lines, []string{"2031 0 0 true"}) {
		t.Errorf("the guest saw %q", g.lines)
	}

	g = instantiate(t, module, limits)
	g.mustFail(t, Trap, "crash")
	if !slices.Contains(g.lines, "panic: crashed on purpose") {
		t.Errorf("printed %q", g.lines)
	}
	instantiate(t, module, limits).mustFail(t, Memory, "hog")
	instantiate(t, module, limits).mustFail(t, Stack, "recurse", 1<<30)
	for _, name := range []string{"nap", "spin"} {
		g = instantiate(t, module, limits)
		g.timeout = brief // only now, so that a slow start does not matter
		if fault := g.mustFail(t, Timeout, name); name == "spin" && !strings.Contains(fault.Stack, "main.spin") {
			t.Errorf("stack: %q", fault.Stack)
		}
	}
}
