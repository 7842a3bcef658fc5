package compat

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/test/internal/apptest"
)

func TestBacklogIsDeliveredOnce(t *testing.T) {
	eachRelease(t, func(t *testing.T, r release) {
		p, s := r.restore(t, "queue"), newServer(t, nil)
		p.Run("", s.variable).Want(0)
		r.wantSame(t, "queue", s.received())
		p.Run("", s.variable).Want(0)
		r.wantSame(t, "queue", s.received())
	})
}

// listLetters gives the members that a letter had in the first release, so that more may be added.
func listLetters(t *testing.T, p *apptest.Pipeline, flags ...string) (letters []string) {
	for _, l := range p.Command(append([]string{"dlq", "list", p.File, "--pipeline=main"}, flags...)...).Events() {
		letters = append(letters, string(toJSON(t, []any{l["time"], l["pipeline"], l["plugin"], l["reason"], l["retryable"], l["event"], l["metadata"]})))
	}
	return letters
}

func TestLettersAreListedAndReplayed(t *testing.T) {
	eachRelease(t, func(t *testing.T, r release) {
		for _, name := range []string{"letters", "stopped"} {
			p, s := r.restore(t, name), newServer(t, nil)
			r.wantSame(t, name+"-listed", listLetters(t, p, "--data-dir", p.DataDir))
			p.Command("dlq", "replay", p.File, "--data-dir", p.DataDir, s.variable).Want(0)
			r.wantSame(t, name+"-replayed", s.sorted())
			if left := listLetters(t, p, "--data-dir", p.DataDir); len(left) > 0 {
				t.Errorf("%s: a replay left %s", name, left)
			}
		}
	})
}

func TestSweeperTakesOnlyParkedLetters(t *testing.T) {
	eachRelease(t, func(t *testing.T, r release) {
		p, s := r.restore(t, "letters"), newServer(t, nil)
		process := p.Start(s.variable, "--var=sweep_period=20ms")
		process.WaitForLog("Swept the dead-letter queue")
		process.Finish("").Want(0)
		r.wantSame(t, "letters-swept", s.sorted())
		r.wantSame(t, "letters-unswept", listLetters(t, p, "--data-dir", p.DataDir))
	})
}

func TestDefaultDataFolderIsWhereItWas(t *testing.T) {
	eachRelease(t, func(t *testing.T, r release) {
		p, home := r.pipeline(t, "stopped"), t.TempDir()
		digest := sha256.Sum256([]byte(p.File))
		must(t, os.CopyFS(filepath.Join(home, "wasmpipe", fmt.Sprintf("stopped-%x", digest[:6])), os.DirFS(r.path("state", "stopped"))))
		p.Env = []string{"STATE_DIRECTORY=", "XDG_STATE_HOME=" + home}
		if len(listLetters(t, p)) == 0 {
			t.Error("the letters were not found")
		}
	})
}

func TestReadingResumesAtOffsets(t *testing.T) {
	eachRelease(t, func(t *testing.T, r release) {
		p, s := r.restore(t, "offsets"), newServer(t, nil)
		setLogTimes(t, p)
		editOffsets(t, p, func(file map[string]json.RawMessage, name string) {
			path := filepath.Join(p.Dir, "logs", name)
			var info syscall.Stat_t
			must(t, syscall.Stat(path, &info))
			file["path"] = toJSON(t, path)
			file["device"] = toJSON(t, info.Dev)
			file["inode"] = toJSON(t, info.Ino)
		})
		appended, err := os.ReadDir(r.path("pipelines", "appended"))
		must(t, err)
		for _, file := range appended {
			p.WriteFile("logs/"+file.Name(), p.ReadFile("logs/"+file.Name())+p.ReadFile("appended/"+file.Name()))
		}
		process := p.Start(s.variable)
		process.WaitUntil("each file's last event", func() bool {
			got := strings.Join(s.received(), "\n")
			return !slices.ContainsFunc([]string{"new one", `"age":"2"`, `"new":3`, "across a restart", "new resumed"},
				func(last string) bool { return !strings.Contains(got, last) })
		})
		process.Signal(syscall.SIGTERM)
		process.Wait().Want(0)
		r.wantSame(t, "offsets", s.sorted())
	})
}

// setLogTimes gives the logs the same time in the recording and in each test.
func setLogTimes(t *testing.T, p *apptest.Pipeline) {
	logs, err := os.ReadDir(filepath.Join(p.Dir, "logs"))
	must(t, err)
	for _, log := range logs {
		must(t, os.Chtimes(filepath.Join(p.Dir, "logs", log.Name()), time.Time{}, time.Date(2025, 3, 4, 9, 10, 11, 0, time.UTC)))
	}
}

// editOffsets edits each file's entry, and renews the checksums. No copy of a log has its path and inode, so a
// fixture holds stand-ins for those, and a test puts in the real ones.
func editOffsets(t *testing.T, p *apptest.Pipeline, edit func(file map[string]json.RawMessage, name string)) {
	paths, err := filepath.Glob(filepath.Join(p.DataDir, "pipelines/*/inputs/*/offsets.json"))
	must(t, err)
	for _, path := range paths {
		var saved struct {
			Version int
			Files   []map[string]json.RawMessage
		}
		must(t, json.Unmarshal([]byte(readFile(t, path)), &saved))
		for _, file := range saved.Files {
			var logPath string
			must(t, json.Unmarshal(file["path"], &logPath))
			edit(file, filepath.Base(logPath))
		}
		files := toJSON(t, saved.Files)
		checksum := crc32.Checksum(files, crc32.MakeTable(crc32.Castagnoli))
		writeFile(t, path, fmt.Sprintf(`{"version":%d,"checksum":%d,"files":%s}`, saved.Version, checksum, files))
	}
}

func toJSON(t *testing.T, value any) json.RawMessage {
	text, err := json.Marshal(value)
	must(t, err)
	return text
}
