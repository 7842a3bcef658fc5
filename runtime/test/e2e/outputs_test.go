package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wasmpipe/wasmpipe/runtime/test/internal/apptest"
)

func outputPipeline(t *testing.T, plugin, options string) *apptest.Pipeline {
	return app.Pipeline(t, fmt.Sprintf("pipeline \"main\" {\ninput \"stdin\" { codec = \"json_lines\" }\noutput %q {\n%s\n}\n}\n",
		plugin, strings.ReplaceAll(options, "; ", "\n")))
}

func TestStdoutOutput(t *testing.T) {
	t.Parallel()
	const written = `{"z":1.50,"@timestamp":"2020-01-02T03:04:05.000Z","a":"é"}` + "\n"
	in := strings.Replace(written, "{", `{"@metadata":{"k":"v"},`, 1)
	for options, want := range map[string]string{
		``: written,
		`codec "line" { format = "%{a} %{[@metadata][k]}" }`: "é v\n",
	} {
		if got := outputPipeline(t, "stdout", options).Run(in).Want(0).Stdout; got != want {
			t.Errorf("with %q: got %q, want %q", options, got, want)
		}
	}
}

func TestNullOutput(t *testing.T) {
	t.Parallel()
	p := outputPipeline(t, "null", "")
	if stdout := p.Run("{}\n{}\n").Want(0).Stdout; stdout != "" || len(p.DeadLetters()) > 0 {
		t.Errorf("wrote %q and dead-lettered %v", stdout, p.DeadLetters())
	}
}

func TestFileOutputAppends(t *testing.T) {
	t.Parallel()
	p := outputPipeline(t, "file", `path = "new/out.log"; codec "line" { format = "%{n}" }`)
	p.Run(`{"n":1}`).Want(0)
	p.Run(`{"n":2}`).Want(0)
	if got := p.ReadFile("new/out.log"); got != "1\n2\n" {
		t.Errorf("the file holds %q", got)
	}
}

func TestFileOutputPathFromEvents(t *testing.T) {
	t.Parallel()
	p := outputPipeline(t, "file", `path = "out/%{app}/%{+yyyy}.log"; codec "line" { format = "%{n}" }`)
	var stdin strings.Builder
	for n, name := range []string{`"a"`, `"b"`, `null`, `"a"`, `"../up"`, `".."`, `"` + strings.Repeat("x", 300) + `"`} {
		fmt.Fprintf(&stdin, "{\"n\":%d,\"app\":%s,\"@timestamp\":\"2021-06-01T00:00:00Z\"}\n", n, name)
	}
	p.Run(stdin.String(), "--workers", "1").Want(0)
	for folder, want := range map[string]string{"a": "0\n3\n", "b": "1\n", "..%2Fup": "4\n", "%2E%2E": "5\n"} {
		if got := p.ReadFile("out/" + folder + "/2021.log"); got != want {
			t.Errorf("%s holds %q, want %q", folder, got, want)
		}
	}
	letters := p.DeadLetters()
	if len(letters) != 2 || !strings.Contains(letters[0].Reason, "lacks a field") || !strings.Contains(string(letters[1].Event), `"n":6`) {
		t.Errorf("want letters for the missing field and the long name, got %+v", letters)
	}
}

func TestFileOutputKeepsLinesWhole(t *testing.T) {
	t.Parallel()
	const count = 3000
	var stdin strings.Builder
	for n := range count {
		fmt.Fprintf(&stdin, "{\"n\":%d,\"k\":%d,\"pad\":%q}\n", n, n%2, strings.Repeat("x", n))
	}
	p := outputPipeline(t, "file", `path = "out/%{k}.log"`)
	p.Run(stdin.String(), "--workers", "4", "--batch-size", "50").Want(0)
	events, seen := apptest.ParseEvents(t, p.ReadFile("out/0.log")+p.ReadFile("out/1.log")), map[any]bool{}
	for _, e := range events {
		seen[e["n"]] = true
	}
	if len(events) != count || len(seen) != count {
		t.Errorf("got %d lines with %d distinct events, want %d", len(events), len(seen), count)
	}
}

func TestFileOutputRetriesUntilItCanWrite(t *testing.T) {
	t.Parallel()
	p := outputPipeline(t, "file", `path = "disk/out.log"; retry { backoff = "1ms" }`)
	// A link to nowhere stands for a disk that is not mounted yet.
	mount := filepath.Join(t.TempDir(), "mount")
	if err := os.Symlink(mount, filepath.Join(p.Dir, "disk")); err != nil {
		t.Skip(err)
	}
	process := p.Start()
	process.Send("{\"n\":1}\n")
	process.WaitForLog("file exists")
	if err := os.Mkdir(mount, 0o755); err != nil {
		t.Fatal(err)
	}
	process.Finish("").Want(0)
	wantEventLines(t, apptest.ParseEvents(t, p.ReadFile("disk/out.log")), `{"n":1}`)
}

func TestOutputsRefuseBadOptions(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ plugin, options, want string }{
		{"file", ``, "path"},
		{"file", `path = "out.log"; gzip = true`, "compress the finished files"},
		{"stdout", `workers = 2`, "Set workers on the pipeline"},
		{"null", `enable_metric = true`, "metrics are always collected"},
	} {
		outputPipeline(t, c.plugin, c.options).Run("").Want(2, c.want)
	}
}
