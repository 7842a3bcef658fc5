package apptest

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wasmpipe/wasmpipe/runtime/internal/storage/dlq"
)

// Stdio returns a pipeline named main that reads and writes JSON lines, with body in between.
func Stdio(body string) string {
	return "pipeline \"main\" {\ninput \"stdin\" { codec = \"json_lines\" }\n" + body + "\noutput \"stdout\" {}\n}\n"
}

// Pipeline is a pipeline file in a folder of its own, which is removed after the test.
type Pipeline struct {
	// Dir holds File. Processes run elsewhere, so that relative paths are put to the test.
	Dir, File string
	// DataDir lasts from one run to the next.
	DataDir string
	// Env is added to the environment, as NAME=value.
	Env []string
	// Ulimits each hold the arguments of one ulimit command, such as "-n 64", for Run and Start.
	Ulimits []string

	app *App
	t   testing.TB
}

// Pipeline writes a pipeline file.
func (a *App) Pipeline(t testing.TB, hcl string) *Pipeline {
	t.Helper()
	a.warmCache(t, bundle)
	p := &Pipeline{Dir: t.TempDir(), DataDir: t.TempDir(), app: a, t: t}
	p.File = p.WriteFile("pipeline.hcl", hcl)
	return p
}

// WriteFile writes a file under Dir, with its folders, and returns its path.
func (p *Pipeline) WriteFile(name, text string) string {
	p.t.Helper()
	path := filepath.Join(p.Dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		p.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		p.t.Fatal(err)
	}
	return path
}

// ReplaceFile is WriteFile for a file that a process watches, which must never see it empty or half written.
func (p *Pipeline) ReplaceFile(name, text string) {
	p.t.Helper()
	if err := os.Rename(p.WriteFile(".replacement", text), filepath.Join(p.Dir, name)); err != nil {
		p.t.Fatal(err)
	}
}

// ReadFile returns the text of a file under Dir.
func (p *Pipeline) ReadFile(name string) string {
	p.t.Helper()
	text, err := os.ReadFile(filepath.Join(p.Dir, name))
	if err != nil {
		p.t.Fatal(err)
	}
	return string(text)
}

// Run runs the pipeline to its end, with no API.
func (p *Pipeline) Run(stdin string, flags ...string) Result {
	p.t.Helper()
	return p.run(append([]string{"--api", "off"}, flags...)).Finish(stdin)
}

// Start runs the pipeline in the background, with a JSON log and the API on a
// free port. Its standard input stays open until Finish.
func (p *Pipeline) Start(flags ...string) *Process {
	p.t.Helper()
	return p.run(append([]string{"--api", "127.0.0.1:0", "--log-format", "json"}, flags...))
}

// Command runs wasmpipe in the pipeline's folder.
func (p *Pipeline) Command(args ...string) Result {
	p.t.Helper()
	return p.app.start(p.t, p.Dir, p.Env, args).Finish("")
}

func (p *Pipeline) run(flags []string) *Process {
	p.t.Helper()
	command := append([]string{p.app.Binary(p.t), "run", p.File, "--data-dir", p.DataDir}, flags...)
	if len(p.Ulimits) > 0 {
		script := "ulimit " + strings.Join(p.Ulimits, " && ulimit ") + ` && exec "$@"`
		command = append([]string{"sh", "-c", script, "sh"}, command...)
	}
	return p.app.startCommand(p.t, p.t.TempDir(), p.Env, exec.Command(command[0], command[1:]...))
}

// DeadLetters returns the letters of every dead-letter queue under DataDir.
func (p *Pipeline) DeadLetters() []dlq.Letter {
	p.t.Helper()
	var letters []dlq.Letter
	err := filepath.WalkDir(p.DataDir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Name() != "dead_letters" {
			return err
		}
		return dlq.List(path, func(letter dlq.Letter) error {
			letter.Event = append([]byte(nil), letter.Event...)
			letters = append(letters, letter)
			return nil
		})
	})
	if err != nil {
		p.t.Fatal(err)
	}
	return letters
}
