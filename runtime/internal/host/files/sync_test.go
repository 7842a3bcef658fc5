package files

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"

	"github.com/rs/zerolog"

	"github.com/wasmpipe/wasmpipe/runtime/internal/host/grant"
	"github.com/wasmpipe/wasmpipe/runtime/internal/limits"
	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/problem"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
)

// failingDisk is a writer whose syncs of the file "bad" can be made to fail.
type failingDisk struct {
	*testing.T
	*Writer
	dir      string
	problems problem.List
	failures int    // how many more syncs fail
	onFail   func() // if set, is what else happens at a failure
	// rewritten says that the last good sync was of a descriptor that can write in place.
	rewritten bool
}

func newFailingDisk(t *testing.T, descriptors int) *failingDisk {
	d := &failingDisk{T: t, Writer: NewWriter(limits.NewShare(descriptors)), dir: t.TempDir()}
	t.Cleanup(func() { _ = d.Close() })
	d.fsync = func(f *os.File) error {
		info, err := f.Stat()
		must(t, err)
		if bad, err := os.Stat(d.path("bad")); err != nil || !os.SameFile(info, bad) {
			return nil
		}
		if d.failures == 0 {
			_, err := f.WriteAt(nil, 0)
			d.rewritten = err == nil
			return nil
		}
		d.failures--
		if d.onFail != nil {
			d.onFail()
		}
		return syscall.EIO
	}
	return d
}

func (d *failingDisk) path(name string) string { return filepath.Join(d.dir, name) }

// write appends to a file, as the pipeline of the same name.
func (d *failingDisk) write(name, text string) error {
	author := Author{Pipeline: name, Problems: d.problems.For(name, "file", zerolog.Nop())}
	return d.Append(d.Context(), author, grant.Place{Base: d.dir, Inner: name}, []byte(text))
}

func (d *failingDisk) sync(pipeline string) error {
	return d.Sync(func(author string) bool { return author == pipeline })
}

func TestOneFailedSyncIsMendedAtOnce(t *testing.T) {
	d := newFailingDisk(t, 8)
	must(t, errors.Join(d.write("bad", "synced\n"), d.sync("bad"), d.write("bad", "one\n")))
	other, err := os.OpenFile(d.path("bad"), os.O_WRONLY|os.O_APPEND, 0)
	must(t, err)
	_, err = other.WriteString("another process\n")
	must(t, errors.Join(err, other.Close(), d.write("bad", "two\n")))
	d.failures = 1
	d.onFail = func() { must(t, d.write("bad", "during\n")) }
	must(t, d.sync("bad"))
	if !d.rewritten || len(d.problems.Current()) > 0 {
		t.Errorf("rewritten: %v; problems: %v", d.rewritten, d.problems.Current())
	}
	wantText(t, d.path("bad"), "synced\none\nanother process\ntwo\nduring\n")
}

func TestAFailingFileHoldsUpOnlyItsPipeline(t *testing.T) {
	for name, descriptors := range map[string]int{"while it is open": 8, "after it is closed": 1} {
		t.Run(name, func(t *testing.T) {
			d := newFailingDisk(t, descriptors)
			d.failures = 1000
			must(t, errors.Join(d.write("bad", "one\n"), d.write("good", "x\n")))
			for range 2 {
				if err := d.sync("bad"); !errors.Is(err, syscall.EIO) || errors.Is(err, record.ErrOutputLost) {
					t.Fatalf("syncing the failing file: %v", err)
				}
				must(t, d.sync("good"))
			}
			if current := d.problems.Current(); len(current) != 1 || current[0].Pipeline != "bad" {
				t.Errorf("problems: %v", current)
			}
			d.failures = 0
			must(t, d.sync("bad"))
			if !d.rewritten || len(d.problems.Current()) > 0 {
				t.Errorf("rewritten: %v; problems: %v", d.rewritten, d.problems.Current())
			}
			must(t, errors.Join(d.write("bad", "two\n"), d.Close()))
			wantText(t, d.path("bad"), "one\ntwo\n")
		})
	}
}

func TestBytesThatAFailedSyncDroppedAreNeverCalledDurable(t *testing.T) {
	for name, left := range map[string]string{"cut off": "", "zeroed": "\x00\x00\x00\x00"} {
		t.Run(name, func(t *testing.T) {
			d := newFailingDisk(t, 1)
			d.failures = 1
			d.onFail = func() { must(t, os.WriteFile(d.path("bad"), []byte(left), 0o600)) }
			must(t, d.write("bad", "one\n"))
			for range 2 {
				if err := d.sync("bad"); !errors.Is(err, record.ErrOutputLost) {
					t.Errorf("sync: %v", err)
				}
				must(t, errors.Join(d.write("good", "closes the other\n"), d.sync("good")))
			}
			if losses := d.problems.Losses(); len(losses) != 1 || losses[0].Lost != 4 {
				t.Errorf("losses: %v", losses)
			}
		})
	}
}

func TestStandardOutputIsMendedToo(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux can open a descriptor's file again")
	}
	path := filepath.Join(t.TempDir(), "stdout")
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	must(t, err)
	defer file.Close()
	s := NewStream(file)
	var synced []*os.File
	s.file.fsync = func(f *os.File) error {
		synced = append(synced, f)
		if f == file {
			return syscall.EIO
		}
		return nil
	}
	must(t, errors.Join(s.Write(t.Context(), Author{}, []byte("one\n")), s.Sync(AnyPipeline)))
	if len(synced) != 2 {
		t.Errorf("%d syncs", len(synced))
	}
	wantText(t, path, "one\n")
}

func TestOpenFilesKeepToTheirShareOfDescriptors(t *testing.T) {
	const share, paths = 4, 20
	d := newFailingDisk(t, share)
	for i := range 2 * paths {
		must(t, d.write(fmt.Sprint(i%paths), "x\n"))
		if len(d.open) > share {
			t.Fatalf("%d files are open", len(d.open))
		}
	}
	for i := range paths {
		wantText(t, d.path(fmt.Sprint(i)), "x\nx\n")
	}
}
