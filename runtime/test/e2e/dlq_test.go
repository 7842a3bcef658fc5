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

// brokenFilePipeline writes to a file whose folder cannot be made until mend is called.
func brokenFilePipeline(t *testing.T, settings, retry string) (p *apptest.Pipeline, mend func()) {
	p = app.Pipeline(t, `pipeline "main" {
		`+settings+`
		input "stdin" {}
		output "file" {
			path = "out/events.log"
			codec = "line"
			retry {
				`+retry+`
			}
		}
	}`)
	obstacle := p.WriteFile("out", "")
	return p, func() {
		if err := os.Remove(obstacle); err != nil {
			t.Fatal(err)
		}
	}
}

func dlqCommand(t *testing.T, p *apptest.Pipeline, args ...string) apptest.Result {
	return app.Command(t, append(append([]string{"dlq"}, args...), p.File, "--data-dir", p.DataDir)...)
}

const parkAtOnce = "count = 0\non_exhausted = \"dead_letter\""

func TestDeadLetterCommands(t *testing.T) {
	t.Parallel()
	for _, besideProcess := range []bool{false, true} {
		p, mend := brokenFilePipeline(t, "", parkAtOnce)
		park := func(text string) { p.Run(text).Want(0, "dead_lettered") }
		if besideProcess {
			process := p.Start()
			park = func(text string) {
				process.Send(text)
				process.WaitUntil("two letters", func() bool { return len(p.DeadLetters()) == 2 })
			}
		}
		park("purged\npurged\n")
		dlqCommand(t, p, "purge", "--plugin", "other").Want(0, "purged=0")
		dlqCommand(t, p, "purge").Want(0, "purged=2")

		park("a\nb\n")
		listed := dlqCommand(t, p, "list").Events()
		if len(listed) != 2 || listed[0]["plugin"] != "file" || listed[0]["time"] == nil ||
			!strings.Contains(fmt.Sprint(listed[0]["reason"]), "out") || !strings.Contains(fmt.Sprint(listed[1]["event"]), "message:b") {
			t.Fatalf("listed %v", listed)
		}
		dlqCommand(t, p, "replay").Want(1, "2 events failed again")
		mend()
		dlqCommand(t, p, "replay").Want(0, "replayed=2")
		if got, left := p.ReadFile("out/events.log"), p.DeadLetters(); got != "a\nb\n" || len(left) > 0 {
			t.Errorf("wrote %q and kept %v", got, left)
		}
	}
}

func TestReplayIsRefusedForAnotherPlugin(t *testing.T) {
	t.Parallel()
	p, _ := brokenFilePipeline(t, "", parkAtOnce)
	p.Run("a\n").Want(0)
	for output, reason := range map[string]string{`"null" { id = "file" }`: "now names the output null", `"null" {}`: "no longer has"} {
		p.WriteFile(filepath.Base(p.File), "pipeline \"main\" {\ninput \"stdin\" {}\noutput "+output+"\n}\n")
		dlqCommand(t, p, "replay").Want(1, "replay refused", reason)
	}
	if len(p.DeadLetters()) != 1 {
		t.Error("the letter is gone")
	}
}

func TestTheSweeperDeliversParkedEvents(t *testing.T) {
	t.Parallel()
	p, mend := brokenFilePipeline(t, `dead_letter_queue { sweep_period = "50ms" }`, parkAtOnce)
	process := p.Start()
	process.Send("a\nb\n")
	process.WaitUntil("two letters", func() bool { return len(p.DeadLetters()) == 2 })
	mend()
	process.WaitUntil("no letters", func() bool { return len(p.DeadLetters()) == 0 })
	if got := p.ReadFile("out/events.log"); got != "a\nb\n" {
		t.Errorf("wrote %q", got)
	}
}

func TestALiveChangeShowsInTheNextDelay(t *testing.T) {
	t.Parallel()
	p, mend := brokenFilePipeline(t, "", `backoff = "1h"`)
	process := p.Start()
	if status, answer := askAPI(t, process.API(), "PUT", "/_node/settings", `{"transient":{"main.file.retry.backoff":"1ms"}}`); status != 200 {
		t.Fatal(status, answer)
	}
	process.Send("a\n")
	process.WaitForLog("Output cannot deliver")
	mend()
	process.Finish("").Want(0, `"delivered":1`)
}

func TestASecondSignalDeadLettersWhatIsStuck(t *testing.T) {
	t.Parallel()
	p, _ := brokenFilePipeline(t, "", `backoff = "1h"`)
	process := p.Start("--drain-timeout", "1h", "-b", "10")
	process.Send(strings.Repeat("line\n", 500))
	process.WaitUntil("a stuck batch", func() bool { return process.Stat("plugins.outputs.file.events.in") != "0" })
	process.Signal(syscall.SIGTERM)
	process.WaitForLog("draining")
	process.Signal(syscall.SIGTERM)
	process.Wait().Want(0, `"in":500`, `"dead_lettered":500`)
	if got := len(p.DeadLetters()); got != 500 {
		t.Errorf("%d letters", got)
	}
}
