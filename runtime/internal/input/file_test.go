package input

import (
	"bytes"
	"compress/gzip"
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
)

// tree writes files in a folder whose own name would be a glob.
func tree(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "logs [old] {a,b}")
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func openFiles(t *testing.T, dir, options string) record.Input {
	t.Helper()
	s := settings("file", `{"mode":"read",`+options+`}`)
	s.Dir = dir
	return open(t, s)
}

func gzipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write([]byte(text))
	w.Close()
	return packed.String()
}

func TestSelection(t *testing.T) {
	dir := tree(t, map[string]string{
		"b.log": "b", "a.log": "a\n", "empty.log": "", "c.txt": "c", "sub/d.log": "d", "sub/deep/e.log": "e",
		"folder.log/f": "f", "app[1]/g[2].txt": "g",
	})
	absolute := string(event.AppendQuoted(nil, filepath.Join(dir, "sub", "*.log")))
	for options, want := range map[string]string{
		`"path":["*.log"]`:                              "a b",
		`"path":["c.txt","b.log","./*.log"]`:            "a b c",
		`"path":["**/*.log"]`:                           "a b d e",
		`"path":["{a,c}.*"]`:                            "a c",
		`"path":["sub/../a.log"]`:                       "a",
		`"path":["app[1]/*"]`:                           "g",
		`"path":["app[1]/g[2].txt"]`:                    "g",
		`"path":[` + absolute + `]`:                     "d",
		`"path":["**/*.log"],"exclude":["[ad].*"]`:      "b e",
		`"path":["**/*.log"],"exclude":["sub/**"]`:      "a b",
		`"path":["**/*.log"],"exclude":["sub/d.log"]`:   "a b e",
		`"path":["a.log","c.txt"],"exclude":["*.txt"]`:  "a",
		`"path":["**/*.txt"],"exclude":["app[1]/*txt"]`: "c",
	} {
		t.Run(options, func(t *testing.T) {
			mustRun(t.Context(), t, openFiles(t, dir, options), &sink{}).expect(t, strings.Fields(want)...)
		})
	}
}

func TestGzipOriginAndProgress(t *testing.T) {
	files := map[string]string{"a.log": "a\n", "b.GZ": gzipped("\ufeffb\r\n") + gzipped("c")}
	dir := tree(t, files)
	in := openFiles(t, dir, `"path":["*"]`)
	size := int64(len(files["a.log"]) + len(files["b.GZ"]))
	if done, total := in.(Progress).Progress(); done != 0 || total != size {
		t.Errorf("at first %d of %d, want 0 of %d", done, total, size)
	}
	got := mustRun(t.Context(), t, in, &sink{})
	got.expect(t, "a", "b", "c")
	if done, _ := in.(Progress).Progress(); done != size {
		t.Errorf("at last %d of %d", done, size)
	}
	if !got.source.Replayable || got.source.Origin.Path != filepath.Join(dir, "b.GZ") || got.source.Origin.Host == "" {
		t.Errorf("source is %+v", got.source)
	}
	if left, _ := os.ReadDir(dir); len(left) != len(files) {
		t.Errorf("the folder now has %v", left)
	}
}

func TestFailuresComeAfterTheRestIsRead(t *testing.T) {
	whole := gzipped("kept\n")
	dir := tree(t, map[string]string{"1-cut.gz": whole[:len(whole)-4], "2-plain.gz": "this is not gzip", "sub/x": "x", "z.log": "z"})
	got := &sink{}
	err := run(t.Context(), t, openFiles(t, dir, `"path":["absent/*.log","none.log","sub","*.gz","z.log"]`), got)
	expectError(t, err, `"absent/*.log" matches no file`, `"none.log" matches no file`, `"sub" is a folder`,
		"1-cut.gz: it is damaged")
	got.expect(t, "kept", "this is not gzip", "z")
}

func TestAStoppedFileGivesNoHalfLine(t *testing.T) {
	const line = "0123456789"
	text := strings.Repeat(line+"\n", 100_000)
	for name, content := range map[string]string{"a.log": text, "a.gz": gzipped(text)} {
		ctx, cancel := context.WithCancel(t.Context())
		in := openFiles(t, tree(t, map[string]string{name: content, "b": "b"}), `"path":["*"]`)
		got := mustRun(ctx, t, in, &sink{pushed: cancel})
		if last := got.lines[len(got.lines)-1]; last != line || len(got.lines) > readSize {
			t.Errorf("%s: %d lines, the last %q", name, len(got.lines), last)
		}
	}
}
