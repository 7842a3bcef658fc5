package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/wasmpipe/wasmpipe/runtime/test/internal/apptest"
)

// reload rewrites the pipeline file, sends SIGHUP, and waits for one more line with the text.
func reload(p *apptest.Pipeline, process *apptest.Process, hcl, logged string) {
	before := strings.Count(process.Stderr(), logged)
	p.WriteFile(filepath.Base(p.File), hcl)
	process.Signal(syscall.SIGHUP)
	process.WaitUntil(logged, func() bool { return strings.Count(process.Stderr(), logged) > before })
}

func stamping(version any) string {
	return apptest.Stdio(fmt.Sprintf(`filter "mutate" { replace = { version = "%v" } }`, version))
}

func TestReloadKeepsTheOldPipelineIfTheNewOneFails(t *testing.T) {
	t.Parallel()
	p := app.Pipeline(t, stamping(1))
	process := p.Start()
	for n, step := range []struct{ hcl, logged, version string }{
		{stamping(2), "Reloaded", "2"},
		{strings.Replace(stamping(3), "replace", "replaec", 1), "Reload failed", "2"},
		{apptest.Stdio(`filter "grok" { match = { a = "%{NOPE}" } }`), "Reload failed", "2"},
		{apptest.Stdio(`queue { type = "persisted" }`), "needs a restart", "2"},
		{stamping(4), "Reloaded", "4"},
	} {
		process.WaitForLog("Pipeline started")
		reload(p, process, step.hcl, step.logged)
		process.Send("{}\n")
		if got := process.WaitForEvents(n + 1)[n]["version"]; got != step.version {
			t.Errorf("step %d: version %v, want %s", n, got, step.version)
		}
	}
	process.Finish("").Want(0, `"in":5`, `"delivered":5`)
}

func TestReloadHandsAStuckBatchToTheNewOutput(t *testing.T) {
	t.Parallel()
	for _, queue := range []string{"memory", "persisted"} {
		for _, mended := range []string{`"file" { path = "good.log" }`, `"stdout" {}`} {
			hcl := func(output string) string {
				return `pipeline "main" {
					workers = 1
					batch_size = 10
					queue { type = "` + queue + `" }
					input "stdin" {}
					filter "mutate" { add_field = { once = "x" } }
					output "null" {}
					output ` + output + "\n}"
			}
			p := app.Pipeline(t, hcl(`"file" { path = "obstacle/bad.log" }`))
			p.WriteFile("obstacle", "")
			process := p.Start()
			for n := range 100 {
				process.Send(fmt.Sprintln(n))
			}
			process.WaitForLog("Output cannot deliver")
			reload(p, process, hcl(mended), "Reloaded")
			text := process.Finish("").Want(0, `"delivered":200`).Stdout
			if text == "" {
				text = p.ReadFile("good.log")
			}
			events := apptest.ParseEvents(t, text)
			for n := range 100 {
				if len(events) != 100 || events[n]["message"] != fmt.Sprint(n) || events[n]["once"] != "x" {
					t.Fatalf("%s, %s: got %v", queue, mended, events)
				}
			}
		}
	}
}

func TestReloadFlushesAStatefulFilterThatChanged(t *testing.T) {
	t.Parallel()
	hcl := apptest.Stdio("filter \"aggregate\" {\ntask_id = \"%{id}\"\ncount = \"seen\"\n}")
	p := app.Pipeline(t, hcl)
	process := p.Start()
	process.Send(`{"id":1}` + "\n")
	process.WaitForEvents(1)
	reload(p, process, strings.Replace(hcl, "seen", "count", 1), "Reloaded")
	if events := process.WaitForEvents(2); fmt.Sprint(events[1]["seen"]) != "1" {
		t.Errorf("got %v", events)
	}
}

func TestWatchReloadsFilesAndModules(t *testing.T) {
	t.Parallel()
	module := func(pkg string) string {
		code, err := os.ReadFile(app.Module(t, pkg))
		if err != nil {
			t.Fatal(err)
		}
		return string(code)
	}
	masking := apptest.Stdio("filter \"mask_ip\" {\nmodule = \"m.wasm\"\nfield = \"ip\"\n}")
	p := app.Pipeline(t, stamping(1))
	p.WriteFile("m.wasm", module("examples/filters/faulty"))
	process := p.Start("--watch")
	process.Send("{}\n")
	process.WaitForEvents(1)
	p.ReplaceFile(filepath.Base(p.File), masking)
	process.WaitForLog("Reload failed")
	p.ReplaceFile("m.wasm", module("examples/filters/mask_ip/go"))
	process.WaitForLog("Reloaded")
	if events := process.Finish(`{"ip":"10.1.2.3"}`).Events(); events[1]["ip"] != "10.1.2.0" {
		t.Errorf("got %v", events)
	}
}
