//go:build integration && unix

package integration

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/wasmpipe/wasmpipe/runtime/test/internal/apptest"
)

func TestLogrotate(t *testing.T) {
	install(t, "debian", "logrotate:logrotate")
	logrotate, err := exec.LookPath("logrotate")
	if err != nil {
		logrotate = "/usr/sbin/logrotate"
	}
	for _, mode := range []string{"create", "copytruncate"} {
		for _, compression := range []string{"nocompress", "compress"} {
			for _, glob := range []string{"app.log", "app.log*"} {
				t.Run(mode+" "+compression+" "+glob, func(t *testing.T) {
					t.Parallel()
					testLogrotate(t, logrotate, mode+"\n"+compression, glob)
				})
			}
		}
	}
}

// testLogrotate writes between rotations, since copytruncate itself loses what is written during one.
func testLogrotate(t *testing.T, logrotate, directives, glob string) {
	p := app.Pipeline(t, fmt.Sprintf("pipeline \"main\" {\ninput \"file\" { path = [%q] }\noutput \"stdout\" { codec = \"json_lines\" }\n}\n", "logs/"+glob))
	log := p.WriteFile("logs/app.log", "")
	config := p.WriteFile("logrotate.conf", fmt.Sprintf("%q {\nrotate 10\n%s\n}\n", log, directives))
	var want []string
	write := func(count int) {
		file, err := os.OpenFile(log, os.O_WRONLY|os.O_APPEND, 0)
		if err != nil {
			t.Fatal(err)
		}
		defer file.Close()
		for range count {
			want = append(want, fmt.Sprintf("line %06d", len(want)))
			if _, err := fmt.Fprintln(file, want[len(want)-1]); err != nil {
				t.Fatal(err)
			}
		}
	}

	process := p.Start()
	for _, count := range []int{2000, 3, 2000, 3, 2000} {
		write(count)
		process.WaitForEvents(len(want))
		write(count)
		if out, err := exec.Command(logrotate, "--force", "--state", filepath.Join(p.Dir, "state"), config).CombinedOutput(); err != nil {
			t.Fatalf("logrotate: %v\n%s", err, out)
		}
	}
	write(1)
	process.WaitForEvents(len(want))
	if rotated, _ := filepath.Glob(log + ".*"); len(rotated) != 5 {
		t.Fatalf("the rotations are %v", rotated)
	}
	// A file that looks like a copy is held back for a while, and only then could show as duplicates.
	process.WaitUntil("an offset at the end of each file", func() bool { return hasReadAll(t, p, glob) })
	process.Signal(syscall.SIGTERM)
	result := process.Wait()
	var got []string
	for _, e := range result.Events() {
		got = append(got, fmt.Sprint(e["message"]))
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Errorf("got %d lines, %d of them different, want each of %d once\n%s", len(got), len(slices.Compact(got)), len(want), result.Stderr)
	}
}

// hasReadAll reports whether the saved offsets say that each file that glob matches was read to its end.
func hasReadAll(t *testing.T, p *apptest.Pipeline, glob string) bool {
	type file struct {
		Inode    uint64
		Complete bool
	}
	var saved struct{ Files []file }
	text, err := os.ReadFile(filepath.Join(p.DataDir, "pipelines/main/inputs/file/offsets.json"))
	if err != nil {
		return false
	}
	must(t, json.Unmarshal(text, &saved))
	paths, err := filepath.Glob(filepath.Join(p.Dir, "logs", glob))
	must(t, err)
	for _, path := range paths {
		var info syscall.Stat_t
		must(t, syscall.Stat(path, &info))
		if !slices.Contains(saved.Files, file{info.Ino, true}) {
			return false
		}
	}
	return true
}
