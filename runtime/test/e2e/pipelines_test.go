package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
)

func sending(input, sendTo string) string {
	return fmt.Sprintf("pipeline \"main\" {\n%s\noutput \"pipeline\" { send_to = %s }\n}\n", input, sendTo)
}

func receiving(name, body string) string {
	return fmt.Sprintf("pipeline %q {\ninput \"pipeline\" { address = %[1]q }\n%s\n}\n", name, body)
}

const stdinLines = `input "stdin" {}`

func TestPipelinesPassEventsOn(t *testing.T) {
	t.Parallel()
	p := app.Pipeline(t, receiving("last", `output "stdout" {}`)+
		sending(`input "stdin" { add_field = { "[@metadata][k]" = "v" } }`, `["middle", "copy"]`)+
		receiving("middle", "filter \"mutate\" { add_field = { k = \"%{[@metadata][k]}\" } }\noutput \"pipeline\" { send_to = \"last\" }")+
		receiving("copy", `output "file" { path = "copy.log" }`))
	events := p.Run(strings.Repeat("line\n", 1000)).Events()
	if copied := p.ReadFile("copy.log"); len(events) != 1000 || events[0]["k"] != "v" || strings.Count(copied, "\n") != 1000 || strings.Contains(copied, `"k"`) {
		t.Errorf("got %d events, the first %v, and the copy %.200s", len(events), events[0], copied)
	}
}

func TestLinksThatCannotWorkAreRefused(t *testing.T) {
	t.Parallel()
	for reason, hcl := range map[string]string{
		"a -> b -> a":          receiving("a", `output "pipeline" { send_to = "b" }`) + receiving("b", `output "pipeline" { send_to = "a" }`),
		`has the address "no"`: sending(stdinLines, `"no"`),
		"is taken":             sending(`input "pipeline" { address = "a" }`, `"a"`) + receiving("a", `output "null" {}`),
	} {
		app.Pipeline(t, hcl).Run("").Want(2, reason)
	}
}

const deadOutput = `output "file" { path = "obstacle/out.log" }`

func TestAStuckReceiverIsAccountedForOnce(t *testing.T) {
	t.Parallel()
	p := app.Pipeline(t, sending(stdinLines, `"dead"`)+receiving("dead", deadOutput))
	p.WriteFile("obstacle", "")
	process := p.Start("--drain-timeout", "200ms", "-b", "10")
	process.Send(strings.Repeat("line\n", 500))
	process.WaitForLog("Output cannot deliver")
	if in := process.Stat("events.in"); in == "500" {
		t.Error("backpressure did not reach the sender's input")
	}
	process.Signal(syscall.SIGTERM)
	process.Wait().Want(0)
	if got := len(p.DeadLetters()); got != 500 {
		t.Errorf("%d dead letters", got)
	}
}

func TestAPersistedQueueShieldsOtherPipelines(t *testing.T) {
	t.Parallel()
	p := app.Pipeline(t, sending(stdinLines, `["live", "dead"]`)+receiving("live", `output "stdout" {}`)+
		receiving("dead", "queue { type = \"persisted\" }\n"+deadOutput))
	obstacle := p.WriteFile("obstacle", "")
	process := p.Start("--drain-timeout", "1s")
	process.Send(strings.Repeat("line\n", 3000))
	process.WaitForEvents(3000)
	process.WaitUntil("all are acknowledged", func() bool { return process.Stat("events.out") == "3000" })
	p.Run("").Want(1, "in use by another process")
	process.Signal(syscall.SIGTERM)
	process.Wait().Want(0, `"left_in_queue":3000`)

	if err := os.Remove(obstacle); err != nil {
		t.Fatal(err)
	}
	p.Run("").Want(0, "Replaying the persisted queue")
	if got := strings.Count(p.ReadFile("obstacle/out.log"), "\n"); got != 3000 || len(p.DeadLetters()) > 0 {
		t.Errorf("%d events were replayed, and %d dead-lettered", got, len(p.DeadLetters()))
	}
}

func TestReloadAddsAndRemovesPipelines(t *testing.T) {
	t.Parallel()
	to := func(name, address string) string {
		return sending(stdinLines, `"`+address+`"`) + strings.Replace(
			receiving(name, "filter \"mutate\" { add_tag = \""+name+"\" }\noutput \"stdout\" {}"), `address = "`+name, `address = "`+address, 1)
	}
	p := app.Pipeline(t, to("a", "a"))
	process := p.Start()
	for n, step := range [][2]string{{"a", "a"}, {"b", "b"}, {"c", "b"}, {"a", "a"}} {
		process.WaitForLog("Pipeline started")
		reload(p, process, to(step[0], step[1]), "Reloaded")
		process.Send("line\n")
		if got := fmt.Sprint(process.WaitForEvents(n + 1)[n]["tags"]); got != "["+step[0]+"]" {
			t.Errorf("step %d went to %s", n, got)
		}
	}
	process.Finish("").Want(0)
}

func TestAClosedStdoutLosesNothing(t *testing.T) {
	t.Parallel()
	p := app.Pipeline(t, "pipeline \"main\" {\n"+stdinLines+"\noutput \"stdout\" {}\n}")
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	reader.Close()
	defer writer.Close()
	command := exec.Command(app.Binary(t), "run", p.File, "--data-dir", p.DataDir, "--api", "off")
	command.Stdin, command.Stdout, command.Env = strings.NewReader("a\nb\n"), writer, append(os.Environ(), "CACHE_DIRECTORY="+t.TempDir())
	if _ = command.Run(); command.ProcessState.ExitCode() != 1 || len(p.DeadLetters()) != 2 {
		t.Errorf("%v, with %d dead letters", command.ProcessState, len(p.DeadLetters()))
	}
}
