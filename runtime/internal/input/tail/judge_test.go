//go:build unix

package tail

import (
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
)

// judging returns what sets the verdict on all files but those named free, which are read. It starts as Hold.
func (h *harness) judging() (rule func(Verdict)) {
	var verdict atomic.Int64
	verdict.Store(int64(Hold))
	changed := make(chan struct{}, 1)
	h.config.Rejudge = changed
	h.config.HasOwnFolders = true
	h.config.Judge = func(path string) (Verdict, *record.Source) {
		if strings.HasPrefix(path, h.path("free")) {
			return Read, new(record.Source)
		}
		return Verdict(verdict.Load()), new(record.Source)
	}
	return func(v Verdict) {
		verdict.Store(int64(v))
		signal(changed)
		h.pass(0)
	}
}

// rotateAsKubelet compresses the rotation before, and then renames the log.
func (h *harness) rotateAsKubelet(previous, next string) {
	if previous != "" {
		h.write(previous+".gz", gzipped(h.read(previous)))
		h.remove(previous)
	}
	h.rename("0.log", next)
	h.write("0.log", "")
}

func TestTheKubeletsRotationLosesAndRepeatsNothing(t *testing.T) {
	for _, during := range []string{"read", "held", "stopped", "held and restarted"} {
		t.Run(during, func(t *testing.T) {
			withHarness(t, "0.log*", func(h *harness) {
				rule := h.judging()
				if !strings.HasPrefix(during, "held") {
					rule(Read)
				}
				h.write("0.log", "first\n")
				h.start()
				h.pass(time.Second)
				if during == "stopped" {
					h.abandon()
				}
				want := []string{"first"}
				previous := ""
				for _, next := range []string{"0.log.20260101-000001", "0.log.20260101-000002", "0.log.20260101-000003", "0.log.20260101-000004"} {
					text, lines := numbered(next, 100)
					want = append(want, lines...)
					h.add("0.log", text)
					h.rotateAsKubelet(previous, next)
					previous = next
					h.pass(longEnough)
				}
				if strings.HasPrefix(during, "held") {
					h.expect()
				}
				if during == "held and restarted" {
					h.kill()
				}
				if h.tailer == nil {
					h.start()
				}
				rule(Read)
				h.pass(longEnough)
				h.expect(want...)

				h.remove("0.log.20260101-000001.gz")
				h.expect()
				h.tailer.mu.Lock()
				defer h.tailer.mu.Unlock()
				if slices.ContainsFunc(h.tailer.opened, func(f *file) bool { return f.unlinked }) {
					t.Error("a deleted file is still open")
				}
			})
		})
	}
}

func TestDiscardedTextStaysBehind(t *testing.T) {
	withHarness(t, "*.log", func(h *harness) {
		rule := h.judging()
		h.write("app.log", "held\n")
		h.start()
		rule(Read)
		h.check([]string{"held"})
		rule(Discard)
		h.add("app.log", "unwanted\n")
		h.expect()
		h.stop()
		rule(Read)
		h.add("app.log", "wanted\n")
		h.start()
		h.expect("wanted")
	})
}

func TestADeletedFileIsHeldOnlyForAWhile(t *testing.T) {
	withHarness(t, "*.log", func(h *harness) {
		rule := h.judging()
		h.write("early.log", "early\n")
		h.write("late.log", "late\n")
		h.start()
		h.remove("early.log")
		h.pass(heldWait / 2)
		h.remove("late.log")
		h.pass(heldWait/2 + longEnough)
		rule(Read)
		h.expect("late")
		h.expectLosses("files_lost_unread 1")
	})
}

func TestDeletedFilesThatAreHeldLeaveRoomForOthers(t *testing.T) {
	withHarness(t, "*.log", func(h *harness) {
		h.judging()
		_, names := numbered("held", maxOpenFiles)
		for _, name := range names {
			h.write(name+".log", name+"\n")
		}
		h.start()
		for _, name := range names {
			h.remove(name + ".log")
		}
		h.expect()
		h.write("free.log", "free\n")
		h.expect("free")
		h.expectLosses("files_lost_unread 1")
	})
}

func TestOwnFoldersKeepEqualTextsApartAndAreForgotten(t *testing.T) {
	withHarness(t, "*/0.log*", func(h *harness) {
		h.judging()(Read)
		h.must(os.Mkdir(h.path("a"), 0o700))
		h.must(os.Mkdir(h.path("b"), 0o700))
		h.write("a/0.log", "same\n")
		h.start()
		h.expect("same")
		h.must(os.RemoveAll(h.path("a")))
		h.write("b/0.log.20260101-000001", "same\n")
		h.expect("same")
		h.pass(orphanWait + longEnough)
		h.savedOffset() // there is only one entry
	})
}

func TestAnUnfinishedEventKeepsTheVerdictOfItsLines(t *testing.T) {
	for _, isEvicted := range []bool{false, true} {
		withHarness(t, "*.log", func(h *harness) {
			h.useCodec("multiline", `{"pattern":"^ ","what":"previous","multiline_tag":"","auto_flush_interval":"1h"}`)
			if isEvicted {
				h.config.UnfinishedBytes = 1
			}
			rule := h.judging()
			h.write("app.log", "wanted\n at\n")
			h.start()
			rule(Read)
			h.expect()
			rule(Discard)
			h.add("app.log", "unwanted\n")
			h.expect("wanted\n at")
			rule(Read)
			h.add("app.log", "wanted again\nlast\n")
			h.expect("wanted again")
		})
	}
}
