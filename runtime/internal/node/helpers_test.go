package node

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/wasmpipe/wasmpipe/runtime/internal/host"
	"github.com/wasmpipe/wasmpipe/runtime/internal/input"
	"github.com/wasmpipe/wasmpipe/runtime/internal/node/assemble"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/bus"
)

// sharedHost compiles the bundle once for all tests.
var sharedHost = sync.OnceValue(func() *host.Host {
	cache, _ := os.UserCacheDir()
	return host.New(host.Settings{CacheDir: filepath.Join(cache, "wasmpipe"), Log: zerolog.Nop(), Stdout: io.Discard, Now: time.Now})
})

// rig runs a node on the pipeline files of a folder.
type rig struct {
	*Node
	t            *testing.T
	dir, dataDir string
	drainTimeout time.Duration
	stdin        *io.PipeWriter
	beginStop    context.CancelFunc

	logMu sync.Mutex
	text  strings.Builder
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	return &rig{t: t, dir: t.TempDir(), dataDir: t.TempDir(), drainTimeout: time.Minute}
}

func (r *rig) Write(line []byte) (int, error) {
	r.logMu.Lock()
	defer r.logMu.Unlock()
	return r.text.Write(line)
}

func (r *rig) logged() string {
	r.logMu.Lock()
	defer r.logMu.Unlock()
	return r.text.String()
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatalf("%v\n%s", err, r.logged())
	}
}

func (r *rig) write(name, text string) {
	r.t.Helper()
	r.must(os.WriteFile(filepath.Join(r.dir, name), []byte(text), 0o600))
}

// messages returns those of the events in a file that an output writes.
func (r *rig) messages(name string) string {
	text, _ := os.ReadFile(filepath.Join(r.dir, name))
	var messages []string
	for line := range bytes.Lines(text) {
		var e struct{ Message string }
		if json.Unmarshal(line, &e) == nil {
			messages = append(messages, e.Message)
		}
	}
	return strings.Join(messages, " ")
}

func mainPipeline(blocks ...string) string {
	return "pipeline \"main\" {\nworkers = 1\nbatch_delay = \"1ms\"\n" + strings.Join(blocks, "\n") + "\n}\n"
}

func (r *rig) start(hcl string) {
	r.t.Helper()
	r.write("p.hcl", hcl)
	stdin, feed := io.Pipe()
	assembler := &assemble.Assembler{
		Paths: []string{r.dir}, Host: sharedHost(), Bus: bus.New(), State: assemble.State(r.dataDir),
		CPUs: 1, Stdin: input.NewStdin(stdin), Log: zerolog.New(r), UsesState: true,
	}
	assembler.KeepStamps()
	assembly, err := assembler.Assemble()
	r.must(err)
	stop, beginStop := context.WithCancel(context.Background())
	hurry, giveUp := context.WithCancel(context.Background())
	n, err := Open(assembler, assembly, NewDeadline(stop, hurry, r.drainTimeout))
	r.must(err)
	r.Node, r.stdin, r.beginStop = n, feed, beginStop
	n.Start()
	r.t.Cleanup(func() {
		beginStop()
		giveUp()
		feed.Close()
		<-n.allFinished
	})
}

func (r *rig) send(lines ...string) {
	r.t.Helper()
	_, err := io.WriteString(r.stdin, strings.Join(lines, "\n")+"\n")
	r.must(err)
}

func (r *rig) reload(hcl string) {
	r.t.Helper()
	r.write("p.hcl", hcl)
	failures := r.Reloads().Failures
	r.Reload()
	if after := r.Reloads(); after.Failures > failures {
		r.t.Fatal(after.LastError)
	}
}

// stop waits without the deadline's last step, which a slow machine could miss.
func (r *rig) stop() {
	r.t.Helper()
	r.beginStop()
	<-r.allFinished
	r.must(errors.Join(r.failures...))
}

func (r *rig) waitUntil(what string, holds func() bool) {
	r.t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.t.Fatalf("gave up waiting for %s\n%s", what, r.logged())
		}
	}
}

func (r *rig) waitFor(name, messages string) {
	r.t.Helper()
	r.waitUntil(fmt.Sprintf("%q in %s", messages, name), func() bool { return r.messages(name) == messages })
}

func (r *rig) waitForLetters(n int64) {
	r.t.Helper()
	r.waitUntil("dead letters", func() bool { return r.Pipeline("main").DeadLetters().Stats().Letters == n })
}

func (r *rig) replay() pipeline.Replayed {
	r.t.Helper()
	result, err := r.Pipeline("main").Replay(r.t.Context(), LetterRequest{}.Picks)
	r.must(err)
	return result
}
