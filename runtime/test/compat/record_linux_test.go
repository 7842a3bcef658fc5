package compat

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/wasmpipe/wasmpipe/runtime/test/internal/apptest"
)

// TestRecord makes modules/ and state/. The other tests are parallel, so they run after it, and write want/.
func TestRecord(t *testing.T) {
	if *record == "" {
		t.Skip("needs -record; see the package's doc")
	}
	if host, _ := os.Hostname(); host != "example" {
		t.Fatalf("the host's name, %q, would be stored in the fixtures; see the package's doc", host)
	}
	r := releaseOfBinary(t)
	for _, folder := range []string{"modules", "state", "want"} {
		must(t, os.RemoveAll(r.path(folder)))
	}
	for _, name := range []string{"gate", "tour", "webhook"} {
		writeFile(t, r.path("modules", name+".wasm"), readFile(t, r.build(t, name, "c")))
	}
	t.Setenv("GOFLAGS", "-ldflags=-s")
	// The zstd command packs tighter than the library does.
	must(t, exec.Command("zstd", "-19", r.build(t, "go", "go"), "-o", r.path("modules", "go.wasm.zst")).Run())

	for name, fill := range map[string]func(*testing.T, *apptest.Pipeline){
		"queue": fillQueue, "letters": fillLetters, "stopped": fillByStopping, "offsets": fillOffsets,
	} {
		p := r.pipeline(t, name)
		fill(t, p)
		must(t, filepath.WalkDir(p.DataDir, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() {
				writeFile(t, r.path("state", name, strings.TrimPrefix(path, p.DataDir)), readFile(t, path))
			}
			return err
		}))
	}
}

// fillQueue delivers one event, and leaves the rest as a backlog behind it.
func fillQueue(t *testing.T, p *apptest.Pipeline) {
	up := newServer(t, nil)
	p.Run(`{"message":"delivered before the upgrade"}`+"\n", up.variable).Want(0)

	down := newServer(t, func(string, []byte) int { return http.StatusServiceUnavailable })
	process := p.Start(down.variable, "--var=lines=lines.log", "--drain-timeout=1s")
	process.Send(`{"user":"ann","big":12345678901234567890,"spelt":1.50,"nested":{"list":[1,null]}}` + "\nnot JSON\n" +
		`{"user":"bo","@timestamp":"2025-03-04T09:10:11.123456Z"}` + "\n")
	process.WaitUntil("the backlog", func() bool { return process.Stat("queue.events") == "7" })
	process.Signal(syscall.SIGTERM)
	process.Wait()
}

// fillLetters has each filter fail an event, and each output reject one and run out of retries on another.
func fillLetters(t *testing.T, p *apptest.Pipeline) {
	s := newServer(t, func(path string, event []byte) int {
		switch {
		case bytes.Contains(event, []byte("rejected by "+path)):
			return http.StatusBadRequest
		case bytes.Contains(event, []byte("parked by "+path)):
			return http.StatusServiceUnavailable
		}
		return 0
	})
	events := `{"message":"filter","side":"right"}
{"message":"trap"}
{"message":"named filter","side":"left"}
{"message":"filter in a case","side":"left"}
{"message":"filter after the switch","side":"left"}
{"message":"filter after the switch","side":"right"}
{"message":"rejected by /left","side":"left"}
{"message":"parked by /left","side":"left"}
{"message":"rejected by /right","side":"right"}
{"message":"parked by /right","side":"right"}
{"message":"rejected by /public"}
{"message":"parked by /public"}
{"message":"secret","why":"rejected by /all"}
{"message":"secret","why":"parked by /all"}
`
	// A run for each event keeps a filter from being backed off, and one event's failure from being its batch's.
	for event := range strings.Lines(events) {
		p.Run(event, s.variable, "--var=closed=true")
	}
	if got, want := len(p.DeadLetters()), strings.Count(events, "\n"); got != want {
		t.Fatalf("%d letters for %d events", got, want)
	}
}

func fillByStopping(t *testing.T, p *apptest.Pipeline) {
	down := newServer(t, func(string, []byte) int { return http.StatusServiceUnavailable })
	process := p.Start(down.variable, "--drain-timeout=1s")
	process.Send("one\ntwo\nthree\nfour\n")
	process.WaitUntil("the events to be read", func() bool { return process.Stat("events.in") == "4" })
	process.Signal(syscall.SIGTERM)
	process.Wait()
}

func fillOffsets(t *testing.T, p *apptest.Pipeline) {
	s := newServer(t, nil)
	setLogTimes(t, p)
	process := p.Start(s.variable)
	process.WaitUntil("each file's last event", func() bool {
		got := strings.Join(s.received(), "\n")
		return !slices.ContainsFunc([]string{"old two", "old three", `"name":"old"`, `"old":2`, "old error", "old resumed"},
			func(last string) bool { return !strings.Contains(got, last) })
	})
	process.Signal(syscall.SIGTERM)
	process.Wait().Want(0)
	editOffsets(t, p, func(file map[string]json.RawMessage, name string) {
		file["path"] = toJSON(t, "/var/log/"+name)
		file["device"] = toJSON(t, 0)
		file["inode"] = toJSON(t, 0)
	})
}
