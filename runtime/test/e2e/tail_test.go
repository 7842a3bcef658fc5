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
	f.process, f.seen = f.Start(), 0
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
	if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		f.t.Fatalf("got %d: %.40q\nwant %d: %.40q\n%s", len(got), got[:min(len(got), 20)], len(want), want[:min(len(want), 20)], f.process.Stderr())
	}
	f.seen = len(events)
}

// readOnce runs a pipeline in read mode, which must give just these messages.
func (f *tailing) readOnce(want ...string) {
	f.t.Helper()
	f.process, f.seen = f.Start(), 0
	f.check(f.process.Wait().Events(), want)
}

func countedLines(prefix string, count int) (text string, lines []string) {
	for n := range count {
		lines = append(lines, fmt.Sprintf("%s-%07d", prefix, n))
	}
	return strings.Join(lines, "\n") + "\n", lines
}

func TestTailTruncation(t *testing.T) {
	f := newTailing(t, `path = ["app.log"]`)
	f.WriteFile("app.log", "old1\nold2\n")
	f.start()
	f.expect("old1", "old2")
	f.WriteFile("app.log", "new\n")
	f.expect("new")
	f.WriteFile("app.log", "longer than before\n")
	f.expect("longer than before")
	f.stop()
}

func TestTailFilesThatBeginAlike(t *testing.T) {
	f := newTailing(t, `path = ["*.log"]`)
	f.WriteFile("a.log", "#v1\nant\n")
	f.WriteFile("b.log", "#v1\nbee\n")
	f.start()
	f.expect("#v1", "ant", "#v1", "bee")
	f.WriteFile("c.log", "#v1\nant\n")
	f.expect("#v1", "ant")
	f.stop()
}

func TestTailRenameWhileTheOutputIsStalled(t *testing.T) {
	f := newTailing(t, `path = ["app.log"]`)
	f.WriteFile(filepath.Base(f.File), tailHCL(`path = ["app.log"]`, "\"file\" {\npath = \"obstacle/out\"\ncodec \"line\" { format = \"%{message}\" }\n}"))
	f.WriteFile("obstacle", "")
	// This is more than may be read ahead of the output.
	text, want := countedLines(strings.Repeat("x", 1000), 20_000)
	f.WriteFile("app.log", text)
	f.start()
	f.process.WaitForLog("Output cannot deliver")
	f.rename("app.log", "app.log.1")
	f.WriteFile("app.log", "y\n")
	f.remove("obstacle")
	f.process.WaitUntil("all is written", func() bool {
		info, err := os.Stat(f.path("obstacle/out"))
		return err == nil && info.Size() >= int64(len(text)+2)
	})
	f.stop()
	if got := slices.Sorted(strings.FieldsSeq(f.ReadFile("obstacle/out"))); !slices.Equal(got, append(want, "y")) {
		t.Errorf("got %d lines, want each of %d once", len(got), len(want)+1)
	}
}

func TestTailMultiline(t *testing.T) {
	const options = `path = ["app.log"]; mode = %q; codec "multiline" {; pattern = "^\\s"; what = "previous"; auto_flush_interval = %q; }`
	joining := func(t *testing.T, mode, interval string) *tailing {
		f := newTailing(t, fmt.Sprintf(options, mode, interval))
		f.WriteFile("app.log", "E1\n a\nE2\n b\n")
		return f
	}
	t.Run("end of file", func(t *testing.T) { joining(t, "read", "1h").readOnce("E1\n a", "E2\n b") })
	t.Run("idleness", func(t *testing.T) {
		f := joining(t, "tail", "200ms")
		f.start()
		f.expect("E1\n a", "E2\n b")
		f.stop()
	})
	t.Run("SIGTERM", func(t *testing.T) {
		f := joining(t, "tail", "1h")
		f.start()
		f.expect("E1\n a")
		f.stop("E2\n b")
		f.add("app.log", "E3\nE4\n")
		f.start()
		f.expect("E3")
		f.stop("E4")
	})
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

func TestTailRestartKeepsHalfALine(t *testing.T) {
	f := newTailing(t, `path = ["app.log"]`)
	f.WriteFile("app.log", "one\ntw")
	f.start()
	f.expect("one")
	f.stop()
	f.add("app.log", "o\nthree\n")
	f.start()
	f.expect("two", "three")
	f.stop()
}

func TestTailRestartKeepsTheCSVHeader(t *testing.T) {
	f := newTailing(t, `path = ["a.csv"]; codec "csv" { autodetect_column_names = true }`)
	f.WriteFile("a.csv", "id,name\n1,ant\n")
	f.start()
	f.expect(`{"id":"1","name":"ant"}`)
	f.add("a.csv", "2,bee\n3,\"c\n")
	f.expect(`{"id":"2","name":"bee"}`)
	f.stop()
	f.add("a.csv", "at\"\n")
	f.start()
	f.expect(`{"id":"3","name":"c\nat"}`)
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

func TestTailRotation(t *testing.T) {
	for how, rotate := range map[string]func(f *tailing){
		"rename":       func(f *tailing) { f.rename("app.log", "app.log.1") },
		"copytruncate": func(f *tailing) { f.WriteFile("app.log.1", f.ReadFile("app.log")) },
	} {
		for _, glob := range []string{"app.log", "app.log*"} {
			for _, state := range []string{"running", "stopped"} {
				t.Run(how+" "+glob+" "+state, func(t *testing.T) {
					f := newTailing(t, fmt.Sprintf("path = [%q]", glob))
					f.WriteFile("app.log", "first\n")
					f.start()
					f.expect("first")
					// Texts shorter and longer than a fingerprint's sample are matched by different rules.
					for round, count := range []int{1, 500, 1} {
						if state == "stopped" {
							f.stop()
						}
						if round > 0 {
							f.rename("app.log.1", fmt.Sprint("app.log.", round+1))
						}
						before, unread := countedLines(fmt.Sprint("before", round), count)
						after, fresh := countedLines(fmt.Sprint("after", round), count)
						f.add("app.log", before)
						rotate(f)
						f.WriteFile("app.log", after)
						if state == "stopped" {
							f.start()
						}
						f.expect(append(unread, fresh...)...)
					}
					f.stop()
					f.add("app.log", "last\n")
					f.start()
					f.expect("last")
					f.stop()
				})
			}
		}
	}
}

func TestTailFollowsAWriterThatKeepsTheRenamedFile(t *testing.T) {
	f := newTailing(t, `path = ["app.log"]`)
	f.WriteFile("app.log", "one\n")
	f.start()
	f.expect("one")
	f.rename("app.log", "app.log.1")
	f.WriteFile("app.log", "new\n")
	f.expect("new")
	f.add("app.log.1", "late\n")
	f.expect("late")
	f.stop()
}

func TestTailReusedInode(t *testing.T) {
	f := newTailing(t, `path = ["*.log"]`)
	f.WriteFile("a.log", "#v1\nant\n")
	f.WriteFile("b.log", "#v1\nbee\n")
	f.start()
	f.expect("#v1", "ant", "#v1", "bee")
	f.stop()
	// Rewriting gives other text the same inode, on any file system.
	f.rename("a.log", "c.log")
	f.WriteFile("c.log", "#v1\ncat\ncow\n")
	f.WriteFile("b.log", "#v1\nbat\n")
	f.start()
	f.expect("#v1", "cat", "cow", "#v1", "bat")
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
	_, names := countedLines("file", 3000)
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
		if f.must(err); len(open) > 160 {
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

func TestTailDamagedOffsets(t *testing.T) {
	f := newTailing(t, `path = ["app.log"]; start_position = "end"`)
	f.WriteFile("app.log", "one\n")
	f.start()
	f.stop()
	saved, err := os.ReadFile(f.offsets())
	f.must(err)
	for n, damaged := range []string{"", string(saved[:len(saved)/2]), strings.Replace(string(saved), `"offset":4`, `"offset":2`, 1)} {
		f.must(os.WriteFile(f.offsets(), []byte(damaged), 0o600))
		f.start()
		f.process.WaitForLog("offsets are damaged")
		f.expect("one")
		f.stop()
		if kept, _ := filepath.Glob(f.offsets() + ".*.damaged"); len(kept) != n+1 {
			t.Errorf("the copies are %v", kept)
		}
	}
	f.must(os.WriteFile(f.offsets(), []byte(`{"version":2}`), 0o600))
	f.Run("").Want(1, "format version 2")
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
