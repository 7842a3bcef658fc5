//go:build unix

package datadir

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestWhatRootCreatesGetsTheFoldersOwner(t *testing.T) {
	const user, group = 1234, 5678
	dir := t.TempDir()
	if os.Geteuid() != 0 || os.Chown(dir, user, group) != nil {
		t.Skip("only root can give files away")
	}
	existing := filepath.Join(dir, "existing")
	must(t, os.WriteFile(existing, []byte("old"), 0o600))
	must(t, WriteFile(existing, nil))
	lock, err := Acquire(filepath.Join(dir, "a", "b"))
	must(t, err)
	must(t, lock.Release())
	must(t, WriteFile(filepath.Join(dir, "a", "file"), []byte("x")))

	for name, want := range map[string]uint32{"a": user, "a/b": user, "a/b/lock": user, "a/file": user, "existing": 0} {
		info, err := os.Stat(filepath.Join(dir, name))
		must(t, err)
		owner := info.Sys().(*syscall.Stat_t)
		if owner.Uid != want || want == user && owner.Gid != group || info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s belongs to %d:%d, with mode %v", name, owner.Uid, owner.Gid, info.Mode())
		}
	}
}

func TestALockIsRenewedAfterItsFolderHasGone(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "state")
	first, err := Acquire(dir)
	must(t, err)
	must(t, os.RemoveAll(dir))
	must(t, first.Renew())
	if _, err := Acquire(dir); !errors.Is(err, ErrLocked) {
		t.Fatalf("a second lock on the new folder: %v", err)
	}

	must(t, os.RemoveAll(dir))
	second, err := Acquire(dir)
	must(t, err)
	if err := first.Renew(); !errors.Is(err, ErrLocked) {
		t.Errorf("renewing after another took the folder: %v", err)
	}
	must(t, errors.Join(first.Release(), second.Release()))
}
