//go:build integration

package integration

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wasmpipe/wasmpipe/runtime/test/internal/apptest"
)

// wrapper stands for journalctl. It keeps the real one from the machine's journal, whatever it is asked.
const wrapper = `#!/bin/sh
printf '%s\n' "$*" >>"$JOURNAL_CALLS"
exec "$JOURNAL_PROGRAM" "$@" "--directory=$JOURNAL_FOLDER"
`

func machineJournalConfig(options string) string {
	return fmt.Sprintf("pipeline \"main\" {\nworkers = 1\ninput \"journald\" {\n%s\n}\n%s\n}\n", options, journalToStdout)
}

// asMachineJournal returns a pipeline without directory that reads j. Its file named calls gets a line for each run of journalctl.
func (j *journal) asMachineJournal(options string) *apptest.Pipeline {
	program, err := exec.LookPath("journalctl")
	j.check(err)
	pipeline := app.Pipeline(j.t, machineJournalConfig(options))
	script := pipeline.WriteFile("bin/journalctl", wrapper)
	j.check(os.Chmod(script, 0o700))
	// The real program is not on this PATH, so nothing can fall back to it.
	pipeline.Env = []string{
		"PATH=" + filepath.Dir(script), "JOURNAL_PROGRAM=" + program, "JOURNAL_FOLDER=" + j.dir, "JOURNAL_CALLS=" + pipeline.WriteFile("calls", ""),
	}
	return pipeline
}

func TestJournaldFollowsTheMachinesJournalOverBoots(t *testing.T) {
	j := newJournal(t)
	j.add(1, "an earlier boot")
	j.boot++
	j.add(1, "this boot")
	pipeline := j.asMachineJournal("")
	p := pipeline.Start()
	p.WaitUntil("journalctl", func() bool { return len(j.readers()) == 1 })
	j.rotate()
	j.add(1, "while following")
	log := stopAfterEntries(t, p, 1, 2, 3, 4)
	if _, text := cursorFile(pipeline); !strings.Contains(text, j.newestCursor()) || strings.Contains(text, "directory") {
		t.Errorf("the saved cursor is %s", text)
	}

	j.add(1, "as the machine shuts down")
	j.boot++
	j.add(1, "the next boot")
	p = pipeline.Start()
	p.WaitUntil("journalctl", func() bool { return len(j.readers()) == 1 })
	j.add(1, "while following")
	log += stopAfterEntries(t, p, 5, 6, 7)
	if strings.Contains(log, "journal_") || strings.Contains(log, "journalctl_failing") {
		t.Errorf("a problem was reported:\n%s", log)
	}

	// --merge would add other machines' entries.
	calls := pipeline.ReadFile("calls")
	if !strings.Contains(calls, "--follow") || strings.Contains(calls, "--directory") || strings.Contains(calls, "--merge") {
		t.Errorf("journalctl was run with:\n%s", calls)
	}
	if left := j.readers(); len(left) > 0 {
		t.Errorf("journalctl is left behind: %v", left)
	}
}

func TestJournaldStartsAtTheEndOfTheMachinesJournalOnlyOnce(t *testing.T) {
	j := newJournal(t)
	j.add(2, "old")
	pipeline := j.asMachineJournal(`start_position = "end"`)
	p := pipeline.Start()
	p.WaitUntil("journalctl", func() bool { return len(j.readers()) == 1 })
	p.Kill()
	j.awaitNoReaders()
	j.add(1, "new")
	stopAfterEntries(t, pipeline.Start(), 3)

	// The same journal under its folder's name, as when wasmpipe moves into a container.
	env := pipeline.Env
	pipeline.Env = nil
	pipeline.WriteFile("pipeline.hcl", j.config(`start_position = "end"`, journalToStdout))
	j.add(1, "by directory")
	stopAfterEntries(t, pipeline.Start(), 4)

	pipeline.Env = env
	pipeline.WriteFile("pipeline.hcl", machineJournalConfig(`start_position = "end"`))
	j.add(1, "without it again")
	stopAfterEntries(t, pipeline.Start(), 5)
}
