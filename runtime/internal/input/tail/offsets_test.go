//go:build unix

package tail

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
)

// pushApart has each line pushed as a chunk of its own, and returns their Done functions.
func pushApart(h *harness, lines ...string) []func(error) {
	h.sink.holds = true
	h.start()
	for _, line := range lines {
		h.add("app.log", line+"\n")
		h.expect(line)
	}
	return h.sink.takeHeld()
}

func TestAnOffsetWaitsForAllThatIsBeforeIt(t *testing.T) {
	withHarness(t, "app.log", func(h *harness) {
		done := pushApart(h, "a", "b", "c", "d")
		for _, step := range []struct {
			chunk int
			want  int64
		}{{2, 0}, {0, 2}, {1, 6}, {3, 8}} {
			done[step.chunk](nil)
			h.pass(2 * savePeriod)
			if got := h.savedOffset(); got != step.want {
				t.Fatalf("after chunk %d the offset is %d, want %d", step.chunk, got, step.want)
			}
		}
	})
}

func TestAnOffsetNeverPassesAFailedChunk(t *testing.T) {
	withHarness(t, "app.log", func(h *harness) {
		done := pushApart(h, "a", "b", "c")
		done[0](nil)
		done[2](nil)
		done[1](record.ErrAbandoned)
		h.stop()
		h.start()
		h.expect("b", "c")
	})
}

func TestAnAbandonedPushEndsTheRunAtOnce(t *testing.T) {
	withHarness(t, "*.log", func(h *harness) {
		h.write("a.log", "one\n")
		h.start()
		h.expect("one")
		h.sink.change(func() { h.sink.blocks = true })
		h.add("a.log", "two\n")
		h.write("b.log", "three\n")
		h.expect()
		before := time.Now()
		h.abandon()
		if waited := time.Since(before); waited > 0 {
			t.Errorf("it waited for %v", waited)
		}
		h.sink.blocks = false
		h.start()
		h.expect("two", "three")
	})
}

func TestOffsetsWaitUntilTheOutputsCanBeSynced(t *testing.T) {
	withHarness(t, "app.log", func(h *harness) {
		done := pushApart(h, "a")
		h.sink.change(func() { h.sink.syncErr = errors.New("the disk is full") })
		done[0](nil)
		h.pass(2 * savePeriod)
		before := h.savedOffset()
		h.sink.change(func() { h.sink.syncErr = nil })
		h.pass(2 * savePeriod)
		if after := h.savedOffset(); before != 0 || after != 2 {
			t.Errorf("the offset was %d while syncs failed, and %d afterwards", before, after)
		}
	})
}

func TestNoOffsetIsSavedOnceTheOutputsHaveLostEvents(t *testing.T) {
	withHarness(t, "app.log", func(h *harness) {
		done := pushApart(h, "a")
		broken := record.ErrOutputLost
		h.sink.change(func() { h.sink.syncErr = broken })
		done[0](nil)
		runErr := <-h.ended
		closeErr := h.tailer.Close()
		h.tailer = nil
		if !errors.Is(runErr, broken) || !errors.Is(closeErr, broken) || h.savedOffset() != 0 {
			t.Errorf("Run: %v, Close: %v, offset %d", runErr, closeErr, h.savedOffset())
		}
	})
}

func TestReadingPausesAWindowAheadAndSurvivesRotation(t *testing.T) {
	withHarness(t, "app.log", func(h *harness) {
		const lineSize = 4096
		text, lines := numbered(strings.Repeat("x", lineSize-9), window/lineSize+100)
		h.write("app.log", text)
		h.sink.holds = true
		h.start()
		h.expect(lines[:window/lineSize]...)
		h.rename("app.log", "app.log.1")
		h.write("app.log", "new\n")
		h.sink.finishHeld(nil)
		h.expect(append(lines[window/lineSize:], "new")...)
	})
}

func TestAKillRepeatsOnlyWhatWasNotSaved(t *testing.T) {
	withHarness(t, "app.log", func(h *harness) {
		done := pushApart(h, "one", "two")
		done[0](nil)
		h.pass(2 * savePeriod)
		h.kill()
		h.start()
		h.expect("two")
	})
}

func TestARestartKeepsHalfALine(t *testing.T) {
	withHarness(t, "app.log", func(h *harness) {
		h.write("app.log", "one\ntw")
		h.start()
		h.expect("one")
		h.stop()
		h.add("app.log", "o\nthree\n")
		h.start()
		h.expect("two", "three")
	})
}

func TestARestartKeepsTheCodecsState(t *testing.T) {
	withHarness(t, "a.csv", func(h *harness) {
		h.useCodec("csv", `{"autodetect_column_names":true}`)
		h.write("a.csv", "id;name\n1;ant\n2;\"c\n")
		h.start()
		h.stop(`{"id":"1","name":"ant"}`)
		h.add("a.csv", "at\"\n")
		h.start()
		h.stop(`{"id":"2","name":"c\nat"}`)

		h.useCodec("line", `{}`)
		h.add("a.csv", "3;dog\n")
		h.start()
		h.stop("3;dog")
	})
}

func TestWhatEndsAMultilineEvent(t *testing.T) {
	withHarness(t, "app.log", func(h *harness) {
		h.useCodec("multiline", `{"pattern":"^ ","what":"previous","multiline_tag":"","auto_flush_interval":"1m"}`)
		h.write("app.log", "next\n a\nidle\n b\n")
		h.start()
		h.expect("next\n a")
		h.pass(time.Minute)
		h.expect("idle\n b")
		h.add("app.log", "stop\n c\n")
		h.expect()
		h.stop("stop\n c")
		h.add("app.log", "end\n d\n")
		h.readOnce("end\n d")
	})
}

func TestAFileThatIsNoLongerSelectedKeepsItsOffset(t *testing.T) {
	withHarness(t, "a.log", func(h *harness) {
		h.write("a.log", "one\n")
		h.start()
		h.stop("one")
		h.add("a.log", "two\n")
		h.glob = "b.log"
		h.start()
		h.expect()
		h.stop()
		h.glob = "a.log"
		h.start()
		h.expect("two")
	})
}

func TestDamagedOffsets(t *testing.T) {
	withHarness(t, "app.log", func(h *harness) {
		h.config.StartAtEnd = true
		h.write("app.log", "one\n")
		h.start()
		h.stop()
		saved, err := os.ReadFile(h.offsets())
		h.must(err)
		for n, damaged := range []string{"", string(saved[:len(saved)/2]), strings.Replace(string(saved), `"offset":4`, `"offset":2`, 1)} {
			h.must(os.WriteFile(h.offsets(), []byte(damaged), 0o600))
			h.start()
			h.expect("one")
			h.expectLosses(fmt.Sprint("file_offsets_damaged ", n+1))
			h.stop()
			if kept, _ := filepath.Glob(h.offsets() + ".*.damaged"); len(kept) != n+1 {
				t.Errorf("the copies are %v", kept)
			}
		}
		h.must(os.WriteFile(h.offsets(), []byte(`{"version":2}`), 0o600))
		if err := New(h.config).Open(); err == nil || !strings.Contains(err.Error(), "format version 2") {
			t.Errorf("a newer format gave %v", err)
		}
	})
}
