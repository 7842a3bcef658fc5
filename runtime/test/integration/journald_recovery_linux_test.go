//go:build integration

package integration

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/wasmpipe/wasmpipe/runtime/test/internal/apptest"
)

// cursorFile returns the path and the text of the saved cursor, which are empty if there is none.
func cursorFile(pipeline *apptest.Pipeline) (path, text string) {
	names, _ := filepath.Glob(filepath.Join(pipeline.DataDir, "pipelines/main/inputs/*/cursor.json"))
	path = strings.Join(names, "")
	data, _ := os.ReadFile(path)
	return path, string(data)
}

func (j *journal) newestCursor() string {
	first, _, _ := strings.Cut(j.journalctl("--lines=1", "--output=export"), "\n")
	cursor, ok := strings.CutPrefix(first, "__CURSOR=")
	if !ok {
		j.t.Fatalf("the newest entry begins with %q", first)
	}
	return cursor
}

// pickyServer takes one event in a request, and rejects those that have the field BLOB until it is mended.
type pickyServer struct {
	mu                 sync.Mutex
	isMended           bool
	accepted, rejected []string
}

func (s *pickyServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.isMended && strings.Contains(string(body), `"BLOB"`) {
		s.rejected = append(s.rejected, string(body))
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	s.accepted = append(s.accepted, string(body))
}

func (s *pickyServer) mend() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.isMended = true
}

func (s *pickyServer) bodies() (accepted, rejected []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.accepted), slices.Clone(s.rejected)
}

func TestJournaldPassesARejectedEntryAndReplaysItWhole(t *testing.T) {
	// With a queue in memory, the letter must be safe once the cursor has passed it. A persisted queue may repeat after a kill.
	for queue, stop := range map[string]os.Signal{"memory": syscall.SIGKILL, "persisted": syscall.SIGTERM} {
		t.Run(queue, func(t *testing.T) {
			j := newJournal(t)
			j.add(1, "before")
			j.write(strings.Join([]string{
				binaryField("MESSAGE", "bad \xff"), binaryField("BLOB", "\x00\xff\n\xfe"), binaryField("TEXT", "a\x00\nb"),
				"R=one", binaryField("R", "\x80"), "R=two",
			}, "\n"))
			cursor := j.newestCursor()
			picky := &pickyServer{}
			server := httptest.NewServer(picky)
			defer server.Close()
			pipeline := app.Pipeline(t, j.config("", fmt.Sprintf("queue {\ntype = %q\n}\noutput \"http\" {\nurl = %q\nformat = \"json\"\n}", queue, server.URL)))

			p := pipeline.Start()
			p.WaitUntil("the rejection", func() bool { _, rejected := picky.bodies(); return len(rejected) > 0 })
			p.WaitUntil("the cursor to pass it", func() bool { _, text := cursorFile(pipeline); return strings.Contains(text, cursor) })
			p.Signal(stop)
			p.Wait()

			j.add(1, "after")
			p = pipeline.Start()
			p.WaitUntil("the next entry", func() bool { accepted, _ := picky.bodies(); return len(accepted) >= 2 })
			p.Signal(syscall.SIGTERM)
			p.Wait().Want(0)
			_, rejected := picky.bodies()
			if letters := pipeline.DeadLetters(); len(letters) != 1 || len(rejected) != 1 {
				t.Fatalf("%d dead letters after %d rejections, want one of each", len(letters), len(rejected))
			}

			// The letter alone must do.
			j.check(os.RemoveAll(j.dir))
			pipeline.Env = []string{"PATH=" + t.TempDir()}
			picky.mend()
			pipeline.Command("dlq", "replay", pipeline.File, "--data-dir", pipeline.DataDir).Want(0, "replayed=1")
			accepted, _ := picky.bodies()
			if got := entryNumbers(strings.Join(accepted, "")); !slices.Equal(got, []int{1, 3, 2}) || len(pipeline.DeadLetters()) > 0 {
				t.Fatalf("got entries %v, and %d letters are left", got, len(pipeline.DeadLetters()))
			}
			if accepted[2] != rejected[0] {
				t.Errorf("replayed %s\nrejected %s", accepted[2], rejected[0])
			}
			wantRejectedEntry(t, accepted[2], cursor)
		})
	}
}

func wantRejectedEntry(t *testing.T, body, cursor string) {
	t.Helper()
	var got struct {
		Timestamp string `json:"@timestamp"`
		Message   string
		Journald  map[string]any
	}
	if err := json.Unmarshal([]byte(body), &got); err != nil || got.Message != "bad \uFFFD" || got.Timestamp != "2023-11-14T22:13:20.000002Z" {
		t.Fatalf("got %s, error %v", body, err)
	}
	binary := func(base64 string) any { return map[string]any{"base64": base64} }
	for name, want := range map[string]any{
		"__CURSOR": cursor, "MESSAGE": binary("YmFkIP8="), "BLOB": binary("AP8K/g=="), "TEXT": "a\x00\nb", "R": []any{"one", binary("gA=="), "two"},
	} {
		if !reflect.DeepEqual(got.Journald[name], want) {
			t.Errorf("%s is %#v, want %#v", name, got.Journald[name], want)
		}
	}
}

func TestJournaldReadsAllAgainAfterADamagedCursor(t *testing.T) {
	for name, damage := range map[string]func(string) string{
		"empty":         func(string) string { return "" },
		"cut short":     func(text string) string { return text[:len(text)/2] },
		"zeroed":        func(text string) string { return strings.Repeat("\x00", len(text)) },
		"a later entry": func(text string) string { return strings.Replace(text, ";i=2;", ";i=3;", 1) },
	} {
		t.Run(name, func(t *testing.T) {
			j := newJournal(t)
			j.add(1, "before the first start")
			pipeline := j.pipeline(`start_position = "end"`)
			p := pipeline.Start()
			p.WaitUntil("the first cursor", func() bool { path, _ := cursorFile(pipeline); return path != "" })
			j.add(1, "read")
			stopAfterEntries(t, p, 2)

			path, text := cursorFile(pipeline)
			j.check(os.WriteFile(path, []byte(damage(text)), 0o600))
			j.add(2, "unread")
			p = pipeline.Start()
			awaitJournalProblem(t, p, "journal_cursor_damaged", true)
			copies, _ := filepath.Glob(path + ".*.damaged")
			if len(copies) != 1 {
				t.Fatalf("the copies are %q", copies)
			}
			if kept, err := os.ReadFile(copies[0]); err != nil || string(kept) != damage(text) {
				t.Errorf("the copy has %q, error %v", kept, err)
			}
			awaitJournalProblem(t, p, copies[0], true)
			if log := stopAfterEntries(t, p, 1, 2, 3, 4); strings.Contains(log, "_lost") {
				t.Errorf("a loss was reported:\n%s", log)
			}

			j.add(1, "after the repair")
			if log := stopAfterEntries(t, pipeline.Start(), 5); strings.Contains(log, "journal_cursor_damaged") {
				t.Errorf("the damage was reported again:\n%s", log)
			}
		})
	}
}

// The start that finds the damage has read nothing when it is killed. The next must not take itself for the first.
func TestJournaldDoesNotSkipToTheEndAfterADamagedCursorAndAKill(t *testing.T) {
	j := newJournal(t)
	pipeline := j.pipeline(`start_position = "end"`)
	p := pipeline.Start()
	p.WaitUntil("the first cursor", func() bool { path, _ := cursorFile(pipeline); return path != "" })
	p.Kill()
	path, _ := cursorFile(pipeline)
	j.check(os.WriteFile(path, []byte("{"), 0o600))
	p = pipeline.Start()
	awaitJournalProblem(t, p, "journal_cursor_damaged", true)
	p.Kill()
	j.add(2, "while stopped")
	stopAfterEntries(t, pipeline.Start(), 1, 2)
}
