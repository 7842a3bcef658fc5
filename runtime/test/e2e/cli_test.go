package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/wasmpipe/wasmpipe/runtime/test/internal/apptest"
)

func TestCommands(t *testing.T) {
	t.Parallel()
	for line, want := range map[string]string{
		"version":                       "ABI 1",
		"plugin list":                   "aggregate",
		"plugin show grok":              "patterns_dir (list(string), grants file_read)",
		"completion bash":               "__start_wasmpipe",
		"__complete run --log-format j": "json",
	} {
		if got := app.Command(t, strings.Fields(line)...).Want(0).Stdout; !strings.Contains(got, want) {
			t.Errorf("%s printed %s, which lacks %q", line, got, want)
		}
	}
	for line, want := range map[string]string{
		"run": "name a pipeline file", "run missing.hcl": "missing.hcl", "run x -w 0": "from 1 to", "runn": "run",
		"plugin show nope": "plugin list", "plugin lst": "unknown command", "run x --ordered maybe": "auto, true, false",
	} {
		app.Command(t, strings.Fields(line)...).Want(2, want)
	}
}

func TestEveryShippedConfigurationChecks(t *testing.T) {
	t.Parallel()
	files, _ := filepath.Glob(app.Path("configs") + "/*.hcl")
	if len(files) == 0 {
		t.Fatal("found no configurations")
	}
	for _, file := range files {
		app.Command(t, "check", file, "--data-dir", t.TempDir()).Want(0)
	}
}

func TestTheSampleAccessLogParses(t *testing.T) {
	t.Parallel()
	events := app.Command(t, "run", app.Path("configs/access-log.hcl"), "--data-dir", t.TempDir(), "--api", "off").
		Want(0, "Pipeline finished", "delivered=6").Events()
	if got := fmt.Sprint(events[2]["@timestamp"], " ", events[2]["verb"], " ", events[2]["response"]); got != "2026-11-03T07:15:09.000Z POST 201" {
		t.Errorf("the third event is %v", events[2])
	}
}

func TestCheckListsGrants(t *testing.T) {
	t.Parallel()
	p := app.Pipeline(t, apptest.Stdio(`output "file" { path = "out/%{app}.log" }`))
	got := app.Command(t, "check", p.File, "--data-dir", p.DataDir).Want(0).Stdout
	if !strings.Contains(got, "may write files under "+filepath.Join(p.Dir, "out")) {
		t.Errorf("check printed %s", got)
	}
}

func TestOrdered(t *testing.T) {
	t.Parallel()
	var lines strings.Builder
	for n := range 3000 {
		fmt.Fprintf(&lines, "{\"n\":%d}\n", n)
	}
	const stateful = `filter "aggregate" { task_id = "%{none}" }`
	for _, c := range []struct{ body, flags, logged string }{
		{``, "-w 1 --ordered auto", ""},
		{``, "-w 1 --pipeline.ordered true", ""},
		{stateful, "--ordered true", "Defaulting pipeline worker threads to 1"},
	} {
		events := app.Pipeline(t, apptest.Stdio(c.body)).Run(lines.String(), strings.Fields(c.flags+" -b 7")...).Want(0, c.logged).Events()
		for n := range 3000 {
			if fmt.Sprint(events[n]["n"]) != fmt.Sprint(n) {
				t.Fatalf("%v: event %d is %v", c, n, events[n])
			}
		}
	}
	p := app.Pipeline(t, apptest.Stdio(stateful))
	p.Run("", "-w", "2", "--ordered", "true").Want(2, "requires the use of a single pipeline worker")
	if events := p.Run(lines.String(), "-w", "2", "--ordered", "false").Want(0, "Manual override").Events(); len(events) != 3000 {
		t.Errorf("got %d events", len(events))
	}
}

func TestSignalDrainsAndFlushes(t *testing.T) {
	t.Parallel()
	process := app.Pipeline(t, apptest.Stdio(`filter "aggregate" {
		task_id = "%{id}"
		count = "seen"
		drop_originals = true
	}`)).Start("--batch-delay", "1h")
	process.Send(strings.Repeat(`{"id":"a"}`+"\n", 3))
	process.WaitUntil("the events are queued", func() bool { return process.Stat("events.in") == "3" })
	process.Signal(syscall.SIGTERM)
	if events := process.Wait().Events(); len(events) != 1 || fmt.Sprint(events[0]["seen"]) != "3" {
		t.Errorf("got %v", events)
	}
}
