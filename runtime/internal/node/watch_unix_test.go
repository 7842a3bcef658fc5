//go:build unix

package node

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

func TestReadingASecretFromANamedPipeIsNoChange(t *testing.T) {
	r := newRig(t)
	pipe := filepath.Join(r.dir, "secret")
	r.must(errors.Join(syscall.Mkfifo(pipe, 0o600), os.Chtimes(pipe, time.Time{}, time.Now().Add(-time.Hour))))
	written := make(chan error, 1)
	go func() { written <- os.WriteFile(pipe, []byte("sesame"), 0o600) }()
	r.start(mainPipeline(stdin, "output \"http\" {\nurl = \"http://127.0.0.1:1\"\nauth { bearer = file(\"secret\") }\n}"))
	r.must(<-written)
	if r.hasChanges() {
		t.Error("a reload would wait for the pipe to be written again")
	}
}
