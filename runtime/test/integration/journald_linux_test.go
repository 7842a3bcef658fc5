//go:build integration

package integration

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/test/internal/apptest"
)

const journalToStdout = `output "stdout" { codec = "json_lines" }`

func (j *journal) config(options, rest string) string {
	return fmt.Sprintf("pipeline \"main\" {\nworkers = 1\ninput \"journald\" {\ndirectory = %q\n%s\n}\n%s\n}\n", j.dir, options, rest)
}

func (j *journal) pipeline(options string) *apptest.Pipeline {
	return app.Pipeline(j.t, j.config(options, journalToStdout))
}

func (j *journal) awaitNoReaders() {
	j.t.Helper()
	for deadline := time.Now().Add(10 * time.Second); len(j.readers()) > 0; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			j.t.Fatalf("journalctl is left behind: %v", j.readers())
		}
	}
}

var entryNumber = regexp.MustCompile(`"N":"(\d+)"`)

func entryNumbers(text string) (numbers []int) {
	for _, match := range entryNumber.FindAllStringSubmatch(text, -1) {
		n, _ := strconv.Atoi(match[1])
		numbers = append(numbers, n)
	}
	return numbers
}

func awaitEntry(p *apptest.Process, n int) {
	p.WaitUntil(fmt.Sprint("entry ", n), func() bool { return strings.Contains(p.Stdout(), fmt.Sprintf(`"N":"%d"`, n)) })
}

// stopAfterEntries expects exactly these entries, and returns the log.
func stopAfterEntries(t *testing.T, p *apptest.Process, want ...int) string {
	t.Helper()
	awaitEntry(p, want[len(want)-1])
	p.Signal(syscall.SIGTERM)
	result := p.Wait().Want(0)
	if got := entryNumbers(result.Stdout); !slices.Equal(got, want) {
		t.Fatalf("got entries %v, want %v\n%s", got, want, result.Stderr)
	}
	return result.Stderr
}

func journalHealth(t *testing.T, p *apptest.Process) string {
	response, err := http.Get("http://" + p.API() + "/_health_report")
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return string(body)
}

func awaitJournalProblem(t *testing.T, p *apptest.Process, text string, isWanted bool) {
	p.WaitUntil(fmt.Sprint(text, " in health is ", isWanted), func() bool { return strings.Contains(journalHealth(t, p), text) == isWanted })
}

func TestJournaldKeepsFields(t *testing.T) {
	j := newJournal(t)
	blob := make([]byte, 100_000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(blob)
	large := strings.Repeat("long ", 30_000)
	j.write(
		strings.Join([]string{binaryField("MESSAGE", "two\nlines"), binaryField("BLOB", string(blob)), "R=" + large, "R=short"}, "\n"),
		"_SYSTEMD_UNIT=a.service\nMESSAGE="+strings.Repeat("x", 3<<20),
	)
	p := j.pipeline(`max_event_bytes = "1MiB"`).Start()
	events := p.WaitForEvents(2)
	fields := events[0]["journald"].(map[string]any)
	stamp, _ := time.Parse(time.RFC3339, events[0]["@timestamp"].(string))
	if events[0]["message"] != "two\nlines" || stamp.UnixMicro() != 1_700_000_000_000_001 {
		t.Errorf("got %v", events[0].Without("journald"))
	}
	if !reflect.DeepEqual(fields["BLOB"], map[string]any{"base64": base64.StdEncoding.EncodeToString(blob)}) {
		t.Errorf("BLOB is %.80v", fields["BLOB"])
	}
	if values, _ := fields["R"].([]any); len(values) != 2 || !slices.Contains(values, any(large)) || !slices.Contains(values, any("short")) {
		t.Errorf("R is %.80v", fields["R"])
	}
	cut := events[1].Without("message").String()
	if size := len(events[1]["message"].(string)); size > 1<<20 || size < 1<<20-1024 || !strings.Contains(cut, "_truncated") || !strings.Contains(cut, "a.service") {
		t.Errorf("the long entry has %d bytes, and %s", size, cut)
	}
	awaitJournalProblem(t, p, "input_events_truncated", true)
	awaitJournalProblem(t, p, "over 1048576 bytes", true)
}

func TestJournaldChoosesAsJournalctlDoes(t *testing.T) {
	j := newJournal(t)
	j.write("_SYSTEMD_UNIT=a.service\nP=1", "_SYSTEMD_UNIT=a.socket\nP=2\nQ=1", "_SYSTEMD_UNIT=b@1.service\nP=1\nP=3\nQ=2",
		"UNIT=a.service\n_PID=1\nQ=1", "UNIT=a.service\n_PID=2", "OBJECT_SYSTEMD_UNIT=a.service\n_UID=0", "OBJECT_SYSTEMD_UNIT=a.service\n_UID=1",
		"COREDUMP_UNIT=a.service\n_UID=0\nMESSAGE_ID=fc2e22bc6ee647b6b90729ab34a250b1", "COREDUMP_UNIT=a.service\n_UID=0",
		"_SYSTEMD_SLICE=s.slice\nQ=", `_SYSTEMD_UNIT=srv-my\x2ddata.mount`, "_SYSTEMD_UNIT=dev-sda.device", `_SYSTEMD_UNIT=c\x20d.service`,
		"_SYSTEMD_UNIT=--all.service\nQ=a=b c", "_SYSTEMD_UNIT=org.x.service", "_SYSTEMD_USER_UNIT=a.service")
	// Every filter takes the last entry, which shows that the input has got to the end.
	j.write("_SYSTEMD_UNIT=last.service\nLAST=1")
	for _, c := range []struct{ units, matches []string }{
		{units: []string{"a"}}, {units: []string{"a.*"}}, {units: []string{"b@*", "s.slice"}}, {units: []string{"[!a]*"}},
		{units: []string{"/srv/my-data/", "/dev/sda", "c d", "--all", "org.x"}}, {units: []string{`srv-my\x2d*`}},
		{matches: []string{"P=2", "P=3"}}, {matches: []string{"P=1", "Q=2", "+", "Q=", "Q=a=b c"}},
		{units: []string{"a", "b@1"}, matches: []string{"P=3", "+", "Q=1"}},
	} {
		var options string
		args := []string{"--output=json"}
		if c.units != nil {
			c.units = append(c.units, "last")
			list, _ := json.Marshal(c.units)
			options += fmt.Sprintf("units = %s\n", list)
			for _, unit := range c.units {
				args = append(args, "--unit="+unit)
			}
		}
		if c.matches != nil {
			c.matches = append(c.matches, "+", "LAST=1")
			list, _ := json.Marshal(c.matches)
			options += fmt.Sprintf("matches = %s\n", list)
		}
		want := entryNumbers(j.journalctl(append(args, c.matches...)...))
		if len(want) < 2 || len(want) == j.count {
			t.Fatalf("%v tests nothing: journalctl gives %v", c, want)
		}
		stopAfterEntries(t, j.pipeline(options).Start(), want...)
	}
}

func TestJournaldFollowsBootsRotationAndReloads(t *testing.T) {
	j := newJournal(t)
	j.write("_SYSTEMD_UNIT=a1.service", "_SYSTEMD_UNIT=b.service")
	j.boot++
	j.write("_SYSTEMD_UNIT=a1.service")
	pipeline := j.pipeline(`units = ["a*"]`)
	p := pipeline.Start()
	awaitEntry(p, 3)
	p.WaitUntil("journalctl", func() bool { return len(j.readers()) == 1 })
	j.rotate()
	j.boot++
	j.write("_SYSTEMD_UNIT=a2.service")
	awaitEntry(p, 5)
	j.vacuum()
	old := j.readers()
	j.check(os.WriteFile(pipeline.File, []byte(j.config(`units = ["b"]`, journalToStdout)), 0o600))
	p.Signal(syscall.SIGHUP)
	p.WaitUntil("one new journalctl", func() bool { now := j.readers(); return len(now) == 1 && !slices.Equal(now, old) })
	j.write("_SYSTEMD_UNIT=a1.service", "_SYSTEMD_UNIT=b.service")
	if log := stopAfterEntries(t, p, 1, 3, 5, 7); strings.Contains(log, "_lost") || strings.Contains(log, "journalctl_failing") {
		t.Errorf("a problem was reported:\n%s", log)
	}
	if left := j.readers(); len(left) > 0 {
		t.Errorf("journalctl is left behind: %v", left)
	}
}

func TestJournaldStartsAtTheEndOnlyOnce(t *testing.T) {
	j := newJournal(t)
	j.add(2, "old")
	pipeline := j.pipeline(`start_position = "end"`)
	p := pipeline.Start()
	p.WaitUntil("journalctl", func() bool { return len(j.readers()) == 1 })
	p.Kill()
	j.awaitNoReaders()
	j.add(2, "new")
	stopAfterEntries(t, pipeline.Start(), 3, 4)

	other := newJournal(t)
	other.boot++
	other.add(1, "old, in another directory")
	j.check(os.WriteFile(pipeline.File, []byte(other.config(`start_position = "end"`, journalToStdout)), 0o600))
	p = pipeline.Start()
	p.WaitUntil("journalctl", func() bool { return len(other.readers()) == 1 })
	p.Kill()
	other.awaitNoReaders()
	other.add(2, "new")
	stopAfterEntries(t, pipeline.Start(), 2, 3)
}

func TestJournaldStartsAtTheEndOnceItsDirectoryIsMended(t *testing.T) {
	j := newJournal(t)
	j.add(2, "old")
	pipeline := j.pipeline(`start_position = "end"`)
	mended := j.config(`start_position = "end"`, journalToStdout)
	j.check(os.WriteFile(pipeline.File, []byte(strings.Replace(mended, j.dir, j.dir+"-mistyped", 1)), 0o600))
	p := pipeline.Start()
	awaitJournalProblem(t, p, "journalctl_failing", true)
	p.Kill()

	j.check(os.WriteFile(pipeline.File, []byte(mended), 0o600))
	p = pipeline.Start()
	p.WaitUntil("journalctl", func() bool { return len(j.readers()) == 1 })
	j.add(2, "new")
	stopAfterEntries(t, p, 3, 4)
}

func TestJournaldGoesOnFromACursorThatIsGone(t *testing.T) {
	j := newJournal(t)
	pipeline := j.pipeline("")
	j.rotate()
	stopAfterEntries(t, pipeline.Start(), 1)

	j.add(2, "nothing before these is unread")
	j.vacuum()
	if log := stopAfterEntries(t, pipeline.Start(), 2, 3); strings.Contains(log, "_lost") {
		t.Errorf("a loss was reported:\n%s", log)
	}

	j.add(4, "lost")
	j.rotate()
	j.add(2, "kept")
	j.vacuum()
	p := pipeline.Start()
	awaitJournalProblem(t, p, "journal_entries_lost", true)
	awaitJournalProblem(t, p, "5 are missing", true)
	stopAfterEntries(t, p, 9, 10)

	j.check(os.Remove(filepath.Join(j.dir, "remote.journal")))
	j.count = 0
	j.boot++
	j.add(2, "another journal, with an earlier clock")
	p = pipeline.Start()
	awaitJournalProblem(t, p, "journal_place_lost", true)
	stopAfterEntries(t, p, 1, 2)
}

func TestJournaldShowsFailuresAndRecovers(t *testing.T) {
	j := newJournal(t)
	j.check(os.Remove(j.dir))
	p := j.pipeline(`start_position = "end"`).Start()
	awaitJournalProblem(t, p, "journalctl_failing", true)
	j.check(os.Mkdir(j.dir, 0o755))
	awaitJournalProblem(t, p, "journalctl_failing", false)
	awaitJournalProblem(t, p, "journal_unreadable", true)
	j.add(2, "first")
	awaitEntry(p, 2)
	awaitJournalProblem(t, p, "journal_unreadable", false)

	p.WaitUntil("journalctl", func() bool { return len(j.readers()) == 1 })
	j.check(syscall.Kill(j.readers()[0], syscall.SIGKILL))
	awaitJournalProblem(t, p, "journalctl_failing", true)
	j.add(1, "after its death")
	awaitJournalProblem(t, p, "journalctl_failing", false)

	j.check(os.Rename(j.dir, j.dir+".old"))
	j.check(os.Mkdir(j.dir, 0o755))
	j.add(1, "in a folder that journalctl does not watch")
	stopAfterEntries(t, p, 1, 2, 3, 4)
}

func TestJournaldIsRefusedWithoutJournalctl(t *testing.T) {
	pipeline := newJournal(t).pipeline("")
	app.Binary(t)
	pipeline.Env = []string{"PATH=" + t.TempDir()}
	if result := pipeline.Run(""); result.Status == 0 || !strings.Contains(result.Stderr, "journalctl is not on the PATH") {
		t.Errorf("status %d:\n%s", result.Status, result.Stderr)
	}
}

func TestJournaldWaitsForAnOutputAndCountsWhatIsVacuumedMeanwhile(t *testing.T) {
	j := newJournal(t)
	var received, sawLast atomic.Int64
	var isOpen atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if !isOpen.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		received.Add(int64(strings.Count(string(body), `"journald":`) - strings.Count(string(body), "_truncated")))
		sawLast.Add(int64(strings.Count(string(body), "the last")))
	}))
	defer server.Close()
	j.add(20_000, strings.Repeat("x", 10_000))
	p := app.Pipeline(t, j.config("", fmt.Sprintf("output \"http\" {\nurl = %q\n}", server.URL))).Start()
	awaitJournalProblem(t, p, "output_down", true)
	if peak := p.PeakMemory(); peak > 150<<20 {
		t.Errorf("%d MiB are held of a journal of 200 MB", peak>>20)
	}
	t.Logf("%d MiB at most, behind a failing output", p.PeakMemory()>>20)
	j.rotate()
	j.add(1, "the last")
	j.vacuum()
	isOpen.Store(true)
	p.WaitUntil("the last entry", func() bool { return sawLast.Load() > 0 })
	want := fmt.Sprintf(`"lost":%d,`, int64(j.count)-received.Load())
	if health := journalHealth(t, p); !strings.Contains(strings.Join(strings.Fields(health), ""), want) {
		t.Errorf("want %s in %s", want, health)
	}
}

func TestJournaldLosesNothingOverFiftyKills(t *testing.T) {
	for _, queue := range []string{"memory", "persisted"} {
		t.Run(queue, func(t *testing.T) {
			j := newJournal(t)
			out := filepath.Join(t.TempDir(), "out.jsonl")
			pipeline := app.Pipeline(t, j.config("", fmt.Sprintf("queue {\ntype = %q\n}\noutput \"file\" {\npath = %q\n}", queue, out)))
			saved := func() string {
				_, text := cursorFile(pipeline)
				return text
			}
			size := func() int64 {
				if info, err := os.Stat(out); err == nil {
					return info.Size()
				}
				return 0
			}
			for kill := range 50 {
				j.add(500, "while stopped")
				cursorBefore, sizeBefore := saved(), size()
				p := pipeline.Start()
				if kill%7 == 0 {
					j.rotate()
				}
				j.add(500, "while running")
				// The kills come at the start, during delivery, and just after a save.
				switch kill % 3 {
				case 1:
					p.WaitUntil("output", func() bool { return size() > sizeBefore })
				case 2:
					p.WaitUntil("a save", func() bool { return saved() != cursorBefore })
				}
				j.add(rand.IntN(500)+1, "just before the kill")
				p.Kill()
				j.awaitNoReaders()
				if strings.Contains(p.Stderr(), "journal_") {
					t.Fatalf("a problem was reported:\n%s", p.Stderr())
				}
			}
			j.add(1, "the last")
			p := pipeline.Start()
			var text []byte
			p.WaitUntil("the last entry", func() bool {
				text, _ = os.ReadFile(out)
				return strings.Contains(string(text), "the last")
			})
			var numbers []int
			for line := range strings.Lines(string(text)) {
				if json.Valid([]byte(line)) {
					numbers = append(numbers, entryNumbers(line)...)
				}
			}
			slices.Sort(numbers)
			delivered := len(numbers)
			if distinct := len(slices.Compact(numbers)); distinct != j.count {
				t.Errorf("%d of %d entries arrived", distinct, j.count)
			}
			t.Logf("%d entries in %d files, and %d repeats", j.count, len(j.archives())+1, delivered-j.count)
		})
	}
}
