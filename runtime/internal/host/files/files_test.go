package files

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/host/grant"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// setUp makes a folder with files, and with links written as "name -> target".
// A target that starts with / is made absolute.
func setUp(t *testing.T, entries ...string) (*Writer, string) {
	w, dir := NewWriter(nil), t.TempDir()
	t.Cleanup(func() { must(t, w.Close()) })
	for _, entry := range entries {
		name, target, isLink := strings.Cut(entry, " -> ")
		path := filepath.Join(dir, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		if strings.HasPrefix(target, "/") {
			target = filepath.Join(dir, target)
		}
		if !isLink {
			must(t, os.WriteFile(path, []byte("old\n"), 0o644))
		} else if runtime.GOOS == "windows" {
			t.Skip("links need a privilege on Windows")
		} else {
			must(t, os.Symlink(target, path))
		}
	}
	return w, dir
}

func wantText(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Errorf("%s holds %q (%v), want %q", path, got, err, want)
	}
}

func TestLinksCannotLeaveAGrant(t *testing.T) {
	w, dir := setUp(t, "other/a", "out/in", "out/file -> ../other/a", "out/folder -> /other", "out/dangling -> ../other/new",
		"out/winding -> folder/../other/new", "out/loop -> loop", "out/relative -> in", "out/absolute -> /out/in")
	in := func(name string) grant.Place { return grant.Place{Base: filepath.Join(dir, "out"), Inner: name} }
	for _, name := range []string{"file", "folder/a", "folder/new/b", "dangling", "winding", "loop"} {
		if err := w.Append(t.Context(), Author{}, in(name), []byte("x\n")); !IsAboutPath(err) {
			t.Errorf("appending to %s: %v", name, err)
		}
		if data, err := Read(in(name), 100); err == nil {
			t.Errorf("read %q from %s", data, name)
		}
	}
	if paths, err := List(in("folder"), "*"); err == nil {
		t.Errorf("listed %v", paths)
	}
	for _, glob := range []string{"../other/*", "folder/*"} {
		if paths, _ := List(in(""), glob); len(paths) > 0 {
			t.Errorf("%s listed %v", glob, paths)
		}
	}
	if entries, _ := os.ReadDir(filepath.Join(dir, "other")); len(entries) != 1 {
		t.Errorf("the other folder holds %v", entries)
	}
	wantText(t, filepath.Join(dir, "other/a"), "old\n")

	must(t, w.Append(t.Context(), Author{}, in("relative"), []byte("1\n")))
	must(t, w.Append(t.Context(), Author{}, in("absolute"), []byte("2\n")))
	wantText(t, filepath.Join(dir, "out/in"), "old\n1\n2\n")
}

func TestOwnFilesAreNotWritable(t *testing.T) {
	w, dir := setUp(t, "settings", "state/a", "alias -> state", "to_state -> state/new", "to_config -> new.hcl", "to_future -> future/a")
	must(t, os.Link(filepath.Join(dir, "settings"), filepath.Join(dir, "hard")))
	t.Chdir(dir)
	w.Protect(filepath.Join(dir, "settings"), "state", filepath.Join(dir, "future"))
	for _, name := range strings.Fields("settings hard state/a state/new/b alias/new to_state to_config to_future future/a a.hcl b/A.WASM") {
		for _, place := range []grant.Place{{Base: dir, Inner: name}, {Base: filepath.Join(dir, name)}} {
			if err := w.Append(t.Context(), Author{}, place, []byte("x\n")); !errors.Is(err, ErrProtected) {
				t.Errorf("appending to %v: %v", place, err)
			}
		}
	}
	wantText(t, filepath.Join(dir, "settings"), "old\n")
	must(t, w.Append(t.Context(), Author{}, grant.Place{Base: dir, Inner: "state2/a"}, []byte("x\n")))
}

func TestConcurrentAppendsNeverInterleave(t *testing.T) {
	const workers, rounds = 4, maxOpen/4 + 10 // enough files that some are closed to make room
	w, dir := setUp(t)
	var group sync.WaitGroup
	for worker := range workers {
		group.Go(func() {
			line := []byte(strings.Repeat(fmt.Sprint(worker), 20_000) + "\n")
			for round := range rounds {
				err := errors.Join(w.Append(t.Context(), Author{}, grant.Place{Base: dir, Inner: "shared"}, line),
					w.Append(t.Context(), Author{}, grant.Place{Base: dir, Inner: fmt.Sprint(worker, "-", round)}, nil))
				if round%30 == 0 {
					err = errors.Join(err, w.Sync(AnyPipeline))
				}
				if err != nil {
					t.Error(err)
				}
			}
		})
	}
	group.Wait()
	text, err := os.ReadFile(filepath.Join(dir, "shared"))
	must(t, err)
	lines := slices.Sorted(strings.Lines(string(text)))
	if total := len(lines); total != workers*rounds || len(slices.Compact(lines)) != workers {
		t.Errorf("%d lines, or some are torn", total)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.open) > maxOpen {
		t.Errorf("%d files are open", len(w.open))
	}
}

func TestWriteToAClosedFileDoesNotFailLaterSyncs(t *testing.T) {
	a, err := openAppender(Author{}, grant.Place{Base: t.TempDir(), Inner: "a"}, (*os.File).Sync)
	must(t, err)
	must(t, a.close())
	if err := a.write(t.Context(), Author{}, []byte("x\n")); !errors.Is(err, os.ErrClosed) {
		t.Fatal(err)
	}
	must(t, a.sync())
}

func TestRotationIsNoticedAtOnce(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows cannot rename an open file")
	}
	w, dir := setUp(t)
	path := filepath.Join(dir, "logs", "a")
	for _, rotate := range []func() error{
		func() error { return nil },
		func() error { return os.Rename(path, path+".1") },
		func() error { return os.Truncate(path, 0) },
		func() error { return os.RemoveAll(filepath.Dir(path)) },
	} {
		must(t, rotate())
		must(t, w.Append(t.Context(), Author{}, grant.Place{Base: path}, []byte("new\n")))
		wantText(t, path, "new\n")
	}
}

func TestHalfALineDoesNotSpoilTheNext(t *testing.T) {
	w, dir := setUp(t)
	path := filepath.Join(dir, "a")
	must(t, os.WriteFile(path, []byte("whole\nhal"), 0o644))
	must(t, w.Append(t.Context(), Author{}, grant.Place{Base: path}, []byte("next\n")))
	wantText(t, path, "whole\nhal\nnext\n")
}

func TestReadAndList(t *testing.T) {
	_, dir := setUp(t, "b", "a", "folder/c")
	a := filepath.Join(dir, "a")
	if data, err := Read(grant.Place{Base: a}, 4); err != nil || string(data) != "old\n" {
		t.Errorf("read %q, %v", data, err)
	}
	for base, want := range map[string]string{a: "larger than the 3 bytes", dir: "not a regular file"} {
		if _, err := Read(grant.Place{Base: base}, 3); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	for base, want := range map[string][]string{a: {a}, dir: {a, filepath.Join(dir, "b")}} {
		if got, err := List(grant.Place{Base: base}, "*"); err != nil || !slices.Equal(got, want) {
			t.Errorf("listed %v, %v; want %v", got, err, want)
		}
	}
}

func TestABlockedStreamYieldsToItsContext(t *testing.T) {
	reader, writer := io.Pipe()
	defer reader.Close()
	s, data := NewStream(writer), []byte("one\n")
	ctx, cancel := context.WithCancel(t.Context())
	first := make([]byte, 1)
	go func() {
		_, _ = reader.Read(first)
		cancel()
	}()
	if err := s.Write(ctx, Author{}, data); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	clear(data)
	ctx, cancel = context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	go func() { writer.CloseWithError(s.Write(ctx, Author{}, []byte("two\n"))) }()
	if rest, err := io.ReadAll(reader); err != nil || string(rest) != "ne\ntwo\n" {
		t.Errorf("read %q, %v", rest, err)
	}
}
