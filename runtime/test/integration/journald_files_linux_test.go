//go:build integration

package integration

import (
	"encoding/binary"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

const journalRemote = "/lib/systemd/systemd-journal-remote"

// journal is a folder of real journal files, whose entries have the field N, counting from 1.
type journal struct {
	t           *testing.T
	dir         string
	boot, count int
}

func newJournal(t *testing.T) *journal {
	install(t, "debian", "journalctl:systemd", journalRemote+":systemd-journal-remote")
	j := &journal{t: t, dir: filepath.Join(t.TempDir(), "--a journal"), boot: 1}
	j.check(os.Mkdir(j.dir, 0o755))
	return j
}

func (j *journal) check(err error) {
	j.t.Helper()
	if err != nil {
		j.t.Fatal(err)
	}
}

// write adds entries, each given as its fields in the export format.
func (j *journal) write(entries ...string) {
	j.t.Helper()
	var text strings.Builder
	for _, fields := range entries {
		j.count++
		fmt.Fprintf(&text, "__REALTIME_TIMESTAMP=%d\n__MONOTONIC_TIMESTAMP=%d\n_BOOT_ID=%032x\nN=%d\n%s\n\n",
			1_700_000_000_000_000+int64(j.count), j.count, j.boot, j.count, fields)
	}
	cmd := exec.Command(journalRemote, "--output="+filepath.Join(j.dir, "remote.journal"), "-")
	cmd.Stdin = strings.NewReader(text.String())
	if out, err := cmd.CombinedOutput(); err != nil {
		j.t.Fatalf("writing the journal: %v\n%s", err, out)
	}
}

func (j *journal) add(n int, message string) {
	j.t.Helper()
	entries := make([]string, n)
	for i := range entries {
		entries[i] = "MESSAGE=" + message
	}
	j.write(entries...)
}

// rotate adds one entry, whose many names fill the file's table of fields, so that the next entry goes to a new file.
func (j *journal) rotate() {
	j.t.Helper()
	fields := []string{"MESSAGE=rotate"}
	for i := range 400 {
		fields = append(fields, fmt.Sprintf("F%d=1", i))
	}
	j.write(strings.Join(fields, "\n"))
}

func (j *journal) archives() []string {
	names, err := filepath.Glob(filepath.Join(j.dir, "*@*.journal"))
	j.check(err)
	return names
}

func (j *journal) vacuum() {
	j.t.Helper()
	before := len(j.archives())
	j.journalctl("--vacuum-time=1s")
	if left := len(j.archives()); before == 0 || left > 0 {
		j.t.Fatalf("vacuuming left %d of %d archives", left, before)
	}
}

func (j *journal) journalctl(args ...string) string {
	j.t.Helper()
	out, err := exec.Command("journalctl", append([]string{"--directory=" + j.dir}, args...)...).Output()
	j.check(err)
	return string(out)
}

// readers returns the ids of the live processes that follow the folder.
func (j *journal) readers() (pids []int) {
	names, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, name := range names {
		if args, _ := os.ReadFile(name); strings.Contains(string(args), "--directory="+j.dir+"\x00") && strings.Contains(string(args), "--follow") {
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(name)))
			pids = append(pids, pid)
		}
	}
	return pids
}

func binaryField(name, value string) string {
	return name + "\n" + string(binary.LittleEndian.AppendUint64(nil, uint64(len(value)))) + value
}
