//go:build unix

package input

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

func namedPipe(t *testing.T) (dir, path string) {
	dir = t.TempDir()
	path = filepath.Join(dir, "pipe")
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		t.Fatal(err)
	}
	return dir, path
}

func TestNamedPipe(t *testing.T) {
	dir, path := namedPipe(t)
	go func() { _ = os.WriteFile(path, []byte("a\nb"), 0) }()
	got := mustRun(t.Context(), t, openFiles(t, dir, `"path":["*"]`), &sink{})
	got.expect(t, "a", "b")
	if got.source.Replayable {
		t.Error("a pipe cannot be replayed")
	}
}

func TestNamedPipeWithoutAWriterStops(t *testing.T) {
	dir, _ := namedPipe(t)
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	mustRun(ctx, t, openFiles(t, dir, `"path":["pipe"]`), &sink{}).expect(t)
}

func TestSilentNamedPipeStops(t *testing.T) {
	dir, path := namedPipe(t)
	w, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer w.Close()
	_, _ = w.WriteString("a\nhalf")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	got := &sink{pushed: func() { time.AfterFunc(20*time.Millisecond, cancel) }}
	mustRun(ctx, t, openFiles(t, dir, `"path":["pipe"]`), got).expect(t, "a", `{"message":"half","tags":["_truncated"]}`)
}

func TestLinks(t *testing.T) {
	dir := tree(t, map[string]string{"real/a.log": "a", "other/b.txt": "b", "other/*": "star"})
	link := func(target, name string) error { return os.Symlink(target, filepath.Join(dir, name)) }
	if err := errors.Join(link("real/a.log", "alias.log"), link("..", "real/up"), link(".", "real/here"),
		link("../other/b.txt", "real/b.log"), link("other", "via"), link("gone", "broken.lnk")); err != nil {
		t.Fatal(err)
	}
	mustRun(t.Context(), t, openFiles(t, dir, `"path":["**/*.log"]`), &sink{}).expect(t, "a", "b")
	mustRun(t.Context(), t, openFiles(t, dir, `"path":["v*/*.txt"]`), &sink{}).expect(t, "b")
	mustRun(t.Context(), t, openFiles(t, dir, `"path":["via/**/*.txt"]`), &sink{}).expect(t, "b")
	mustRun(t.Context(), t, openFiles(t, dir, `"path":["other/*"]`), &sink{}).expect(t, "star", "b")
	expectError(t, run(t.Context(), t, openFiles(t, dir, `"path":["*.lnk"]`), &sink{}), "broken.lnk: no such file")
}
