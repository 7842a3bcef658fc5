//go:build unix

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/wasmpipe/wasmpipe/runtime/test/internal/apptest"
)

// tailing is a pipeline with one file input, and the files that it follows.
type tailing struct {
	*apptest.Pipeline
	t       *testing.T
	process *apptest.Process
	// seen counts the events of this run that have been checked.
	seen int
}

// tailHCL takes options that are separated by "; ".
func tailHCL(options, output string) string {
	return fmt.Sprintf("pipeline \"main\" {\nworkers = 1\ninput \"file\" {\nid = \"logs\"\n%s\n}\noutput %s\n}\n", strings.ReplaceAll(options, "; ", "\n"), output)
}

func newTailing(t *testing.T, options string) *tailing {
	t.Parallel()
	return &tailing{Pipeline: app.Pipeline(t, tailHCL(options, `"stdout" { codec = "json_lines" }`)), t: t}
}

func (f *tailing) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *tailing) path(name string) string { return filepath.Join(f.Dir, name) }
func (f *tailing) rename(from, to string)  { f.must(os.Rename(f.path(from), f.path(to))) }
func (f *tailing) remove(name string)      { f.must(os.Remove(f.path(name))) }
func (f *tailing) offsets() string {
	return filepath.Join(f.DataDir, "pipelines", "main", "inputs", "logs", "offsets.json")
}

func (f *tailing) add(name, text string) {
	file, err := os.OpenFile(f.path(name), os.O_WRONLY|os.O_APPEND, 0)
	f.must(err)
	defer file.Close()
	_, err = file.WriteString(text)
	f.must(err)
}

func (f *tailing) link(target, name string) {
	f.must(os.MkdirAll(filepath.Dir(f.path(name)), 0o700))
	f.must(os.Symlink(f.path(target), f.path("new-link")))
	f.rename("new-link", name)
}

func (f *tailing) start() {
	f.process = f.Start()
	f.seen = 0
	f.process.WaitForLog("Pipeline started")
}

// expect waits for the next messages, in any order.
func (f *tailing) expect(want ...string) {
	f.t.Helper()
	f.check(f.process.WaitForEvents(f.seen+len(want)), want)
}

// stop ends the run, which must give just these messages more.
func (f *tailing) stop(want ...string) {
	f.t.Helper()
	f.process.Signal(syscall.SIGTERM)
	f.check(f.process.Wait().Events(), want)
}

func (f *tailing) check(events []apptest.Event, want []string) {
	f.t.Helper()
	var got []string
	for _, e := range events[f.seen:] {
		if message, ok := e["message"].(string); ok {
			got = append(got, message)
		} else {
			got = append(got, e.Without("@timestamp").String())
		}
	}
	slices.Sort(got)
	if !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		f.t.Fatalf("got %d: %.40q\nwant %d: %.40q\n%s", len(got), got[:min(len(got), 20)], len(want), want[:min(len(want), 20)], f.process.Stderr())
	}
	f.seen = len(events)
}

// readOnce runs a pipeline in read mode, which must give just these messages.
func (f *tailing) readOnce(want ...string) {
	f.t.Helper()
	f.process = f.Start()
	f.seen = 0
	f.check(f.process.Wait().Events(), want)
}

func countedLines(prefix string, count int) (text string, lines []string) {
	for n := range count {
		lines = append(lines, fmt.Sprintf("%s-%07d", prefix, n))
	}
	return strings.Join(lines, "\n") + "\n", lines
}

func TestTailGlobsAndLateFiles(t *testing.T) {
	f := newTailing(t, `path = ["logs/**/*.log", "logs/a.*", "late/one.txt"]; exclude = ["debug-*", "logs/tmp/**"]`)
	for _, name := range []string{"a.log", "sub/b.log", "debug-c.log", "tmp/d.log", "e.txt"} {
		f.WriteFile("logs/"+name, name+"\n")
	}
	f.start()
	f.expect("a.log", "sub/b.log")
	f.process.WaitForLog("Waiting for files to appear")
	for _, name := range []string{"logs/new/debug-f.log", "logs/tmp/g.log", "logs/new/deep/h.log", "late/one.txt"} {
		f.WriteFile(name, name+"\n")
	}
	f.expect("logs/new/deep/h.log", "late/one.txt")
	f.stop()
}

func TestTailFromTheEnd(t *testing.T) {
	f := newTailing(t, `path = ["*.log"]; start_position = "end"`)
	text, _ := countedLines("old", 20_000)
	f.WriteFile("big.log", text)
	f.WriteFile("small.log", "old\nha")
	f.WriteFile("empty.log", "")
	f.start()
	f.add("big.log", "big\n")
	f.add("small.log", "lf\n")
	f.add("empty.log", "first\n")
	f.WriteFile("late.log", "late\n")
	f.expect("big", "half", "first", "late")
	f.stop()
	f.add("big.log", "meanwhile\n")
	f.WriteFile("later.log", "later\n")
	f.start()
	f.expect("meanwhile", "later")
	f.stop()
}

func TestTailKillRepeatsOnlyWhatWasNotSaved(t *testing.T) {
	f := newTailing(t, `path = ["app.log"]`)
	f.WriteFile("app.log", "one\n")
	f.start()
	f.expect("one")
	f.process.WaitUntil("the offset is saved", func() bool {
		saved, _ := os.ReadFile(f.offsets())
		return strings.Contains(string(saved), `"offset":4`)
	})
	f.process.Signal(syscall.SIGKILL)
	f.process.Wait()
	f.add("app.log", "two\n")
	f.start()
	f.expect("two")
	f.stop()
}

func TestTailKubernetesLinks(t *testing.T) {
	f := newTailing(t, `path = ["containers/*.log"]; codec = "cri"`)
	const prefix = "2024-01-02T03:04:05Z stdout F "
	f.WriteFile("pods/web/0.log", prefix+"one\n")
	f.link("pods/web/0.log", "containers/web.log")
	f.link("pods/web/0.log", "containers/alias.log")
	f.start()
	f.expect("one")
	f.add("pods/web/0.log", prefix+"two\n")
	f.rename("pods/web/0.log", "pods/web/0.log.20240102-030405")
	f.WriteFile("pods/web/0.log", prefix+"three\n")
	f.expect("two", "three")
	f.remove("containers/alias.log")
	f.WriteFile("pods/web/1.log", prefix+"five\n")
	f.add("pods/web/0.log", prefix+"four\n")
	f.link("pods/web/1.log", "containers/web.log")
	f.expect("four", "five")
	f.stop()
	f.add("pods/web/1.log", prefix+"six\n")
	f.start()
	f.expect("six")
	f.stop()
}

func TestTailManyFilesWithFewDescriptors(t *testing.T) {
	f := newTailing(t, `path = ["logs/*.log"]`)
	_, names := countedLines("file", 400)
	for _, name := range names {
		f.WriteFile("logs/"+name+".log", name+"\n")
	}
	f.start()
	f.expect(names...)
	for _, name := range names {
		f.add("logs/"+name+".log", name+"\n")
	}
	f.expect(names...)
	if runtime.GOOS == "linux" {
		open, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", f.process.PID()))
		f.must(err)
		if len(open) > 160 {
			t.Errorf("%d descriptors are open", len(open))
		}
	}
	f.stop()

	for _, name := range names {
		f.add("logs/"+name+".log", name+"\n")
	}
	f.WriteFile(filepath.Base(f.File), tailHCL(`path = ["logs/*.log"]; mode = "read"; resume = true`, `"stdout" { codec = "json_lines" }`))
	var log strings.Builder
	limited := exec.CommandContext(t.Context(), "sh", "-c", `ulimit -n 48 && exec "$@"`, "sh", app.Binary(t), "run", f.File, "--data-dir", f.DataDir, "--api", "off")
	limited.Stderr = &log
	out, err := limited.Output()
	if err != nil {
		t.Fatalf("%v\n%s", err, &log)
	}
	f.seen = 0
	f.check(apptest.ParseEvents(t, string(out)), names)
}

func TestReadModeResumes(t *testing.T) {
	f := newTailing(t, `path = ["*.log"]; mode = "read"; resume = true`)
	f.WriteFile("a.log", "one\nno end")
	f.readOnce("one", "no end")
	f.readOnce()
	f.add("a.log", "two\n")
	f.WriteFile("b.log", "three\n")
	f.readOnce("two", "three")
	f.add("b.log", "four\n")
	f.rename("b.log", "b.log.1")
	f.WriteFile("b.log", "five\n")
	f.readOnce("four", "five")
	f.readOnce()
}

func TestTailRefusesASecondProcess(t *testing.T) {
	f := newTailing(t, `path = ["app.log"]`)
	f.WriteFile("app.log", "one\n")
	f.start()
	f.expect("one")
	if second := f.Run("").Want(1, "in use by another process"); second.Stdout != "" {
		t.Errorf("the second process wrote %q", second.Stdout)
	}
	f.add("app.log", "two\n")
	f.expect("two")
	f.stop()
}

func TestTailReload(t *testing.T) {
	f := newTailing(t, `path = ["a.log"]`)
	f.WriteFile("a.log", "one\ntw")
	f.start()
	f.expect("one")
	reload(f.Pipeline, f.process, strings.Replace(f.ReadFile(filepath.Base(f.File)), "workers = 1", "workers = 1\nfilter \"mutate\" { add_field = { a = \"b\" } }", 1), "Reloaded")
	f.add("a.log", "o\n")
	f.expect("two")
	f.stop()
}

func TestTailRenamesUnderABusyWriter(t *testing.T) {
	f := newTailing(t, `path = ["app.log"]`)
	f.WriteFile("app.log", "first\n")
	f.start()
	f.expect("first")
	var want []string
	for round := range 30 {
		text, lines := countedLines(fmt.Sprint(round), 1+round%3*300)
		for piece := range slices.Chunk([]byte(text), 37) {
			f.add("app.log", string(piece))
		}
		want = append(want, lines...)
		f.rename("app.log", fmt.Sprint("app.log-", round))
		f.WriteFile("app.log", "")
	}
	f.expect(want...)
	f.stop()
}
