package compat

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/wasmpipe/wasmpipe/runtime/test/internal/apptest"
)

var (
	app    apptest.App
	record = flag.String("record", "", "absolute path of a released binary, whose fixtures to record")
)

func TestMain(m *testing.M) {
	flag.Parse()
	app.Prebuilt = *record
	os.Exit(app.Main(m))
}

// release is a release's folder in testdata.
type release string

// eachRelease runs test for every release or, while recording, for the one that the binary is.
func eachRelease(t *testing.T, test func(*testing.T, release)) {
	t.Parallel()
	if *record != "" {
		test(t, releaseOfBinary(t))
		return
	}
	folders, err := os.ReadDir("testdata")
	must(t, err)
	for _, folder := range folders {
		t.Run(folder.Name(), func(t *testing.T) {
			t.Parallel()
			test(t, release(filepath.Join("testdata", folder.Name())))
		})
	}
}

func releaseOfBinary(t *testing.T) release {
	version := strings.Fields(app.Command(t, "version").Want(0).Stdout)[1]
	return release(filepath.Join("testdata", version))
}

func (r release) path(names ...string) string {
	return filepath.Join(string(r), filepath.Join(names...))
}

// pipeline returns one of the release's pipeline files, in a copy of the files that it refers to.
func (r release) pipeline(t *testing.T, name string) *apptest.Pipeline {
	p := app.Pipeline(t, "")
	for _, folder := range []string{"pipelines", "modules"} {
		must(t, os.CopyFS(filepath.Join(p.Dir, folder), os.DirFS(r.path(folder))))
	}
	p.Dir = filepath.Join(p.Dir, "pipelines")
	p.File = filepath.Join(p.Dir, name+".hcl")
	return p
}

// restore returns a pipeline with the data folder that the release left for it.
func (r release) restore(t *testing.T, name string) *apptest.Pipeline {
	p := r.pipeline(t, name)
	must(t, os.CopyFS(p.DataDir, os.DirFS(r.path("state", name))))
	return p
}

// recorded returns the lines of a file in want/. While recording, it first writes got there.
func (r release) recorded(t *testing.T, name string, got []string) []string {
	t.Helper()
	path := r.path("want", name+".txt")
	if *record != "" {
		writeFile(t, path, strings.Join(got, "\n")+"\n")
	}
	return lines(readFile(t, path))
}

// wantSame fails the test unless got is what the release gave.
func (r release) wantSame(t *testing.T, name string, got []string) {
	t.Helper()
	if want := r.recorded(t, name, got); !slices.Equal(got, want) {
		t.Errorf("%s: got\n%s\n\nbut the release gave\n%s", name, strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

// wantAll fails the test unless got has every line that the release gave. It returns those.
func (r release) wantAll(t *testing.T, name string, got []string) []string {
	t.Helper()
	got = slices.Compact(slices.Sorted(slices.Values(got)))
	want := r.recorded(t, name, got)
	for _, line := range want {
		if _, found := slices.BinarySearch(got, line); !found {
			t.Errorf("released, and now gone or changed: %s", line)
		}
	}
	return want
}

func lines(text string) []string { return strings.Split(strings.TrimSuffix(text, "\n"), "\n") }

func readFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

func writeFile(t *testing.T, path, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte(text), 0o644))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
