package compat

import (
	"path/filepath"
	"testing"
)

func TestPipelineFilesMeanTheSame(t *testing.T) {
	eachRelease(t, func(t *testing.T, r release) {
		p, s := r.pipeline(t, "language"), newServer(t, nil)
		// Help does not list Logstash's names for these flags.
		result := p.Run(p.ReadFile("language.jsonl"), s.variable,
			"--pipeline.workers=1", "--pipeline.batch.size=10", "--pipeline.batch.delay=5", "--pipeline.ordered=true").Want(0)
		r.wantSame(t, "language", append(s.sorted(), lines(result.Stdout)...))
		if result = p.Command("test", p.File, s.variable); result.Status != 0 {
			t.Errorf("the test block fails:\n%s%s", result.Stdout, result.Stderr)
		}
	})
}

func TestExampleFilesPassCheck(t *testing.T) {
	eachRelease(t, func(t *testing.T, r release) {
		p := r.pipeline(t, "")
		files, err := filepath.Glob(filepath.Join(p.Dir, "configs", "*.hcl"))
		if len(files) == 0 {
			t.Fatalf("no example files (%v)", err)
		}
		for _, file := range files {
			p.Command("check", file).Want(0)
		}
	})
}
