//go:build unix

package tail

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/limits"
)

// writeLongLines leaves each of eight files with a line of a third of the budget, without its end.
func writeLongLines(h *harness) (lines []string) {
	for n := range 8 {
		lines = append(lines, strings.Repeat(fmt.Sprint(n), h.config.UnfinishedBytes/3))
		h.write(fmt.Sprint(n, ".log"), lines[n])
	}
	return lines
}

func (h *harness) expectWithinBudget() {
	h.t.Helper()
	h.tailer.mu.Lock()
	defer h.tailer.mu.Unlock()
	held := 0
	for _, f := range h.tailer.files {
		if f.stream != nil && f.stream.decoder != nil {
			held += f.stream.decoder.Held()
		}
	}
	if held > h.config.UnfinishedBytes {
		h.t.Fatalf("the decoders hold %d bytes", held)
	}
}

func TestUnfinishedLinesShareABudget(t *testing.T) {
	for how, end := range map[string]func(h *harness, name string){
		"line end": func(h *harness, name string) { h.add(name, "\n") },
		"deletion": func(h *harness, name string) { h.remove(name) },
		"rename":   func(h *harness, name string) { h.rename(name, name+".1") },
		"copytruncate": func(h *harness, name string) {
			h.write(name+".1", h.read(name))
			h.write(name, "")
		},
	} {
		t.Run(how, func(t *testing.T) {
			withHarness(t, "*.log", func(h *harness) {
				lines := writeLongLines(h)
				h.start()
				h.write("small.log", "served\n")
				for n := range lines {
					lines[n] += "more"
					h.add(fmt.Sprint(n, ".log"), "more")
				}
				h.expect("served")
				h.expectWithinBudget()
				for n := range lines {
					end(h, fmt.Sprint(n, ".log"))
				}
				h.expect(lines...)
				if h.tailer.charged != 0 {
					t.Errorf("%d bytes are still charged", h.tailer.charged)
				}
			})
		})
	}
}

func TestEvictedMultilineEventsAreFlushedWhenIdle(t *testing.T) {
	withHarness(t, "*.log", func(h *harness) {
		h.useCodec("multiline", `{"pattern":"^ ","what":"previous","multiline_tag":"","auto_flush_interval":"1m"}`)
		events := writeLongLines(h)
		for n := range events {
			events[n] += "\n at"
			h.add(fmt.Sprint(n, ".log"), "\n at\n")
		}
		h.start()
		h.expect()
		h.expectWithinBudget()
		h.pass(time.Minute)
		h.expect(events...)
	})
}

func TestOpenFilesKeepWithinTheirShare(t *testing.T) {
	for _, takenByOthers := range []int{0, 3} {
		withHarness(t, "*.log", func(h *harness) {
			share := limits.NewShare(3)
			for range takenByOthers {
				share.Overdraw()
			}
			h.config.Descriptors = share
			_, names := numbered("file", 12)
			for n, name := range names {
				if n%2 == 0 {
					h.write(name+".log", name+"\n")
				} else {
					h.write(name+".log", gzipped(name+"\n"))
				}
			}
			h.start()
			h.expect(names...)
			if open, want := len(h.tailer.opened), max(3-takenByOthers, 1); open != want {
				t.Errorf("%d files are open, want %d", open, want)
			}
			h.stop()
			free := 0
			for share.TryAcquire() {
				free++
			}
			if free != 3-takenByOthers {
				t.Errorf("%d descriptors are free afterwards", free)
			}
		})
	}
}
