//go:build unix

package tail

import (
	"fmt"
	"testing"
	"time"
)

// rotations move the text of app.log to a new name. The caller then writes app.log afresh.
var rotations = map[string]func(h *harness, name string){
	"rename":       func(h *harness, name string) { h.rename("app.log", name) },
	"copytruncate": func(h *harness, name string) { h.write(name, h.read("app.log")) },
	"compress": func(h *harness, name string) {
		h.write(name+".gz", gzipped(h.read("app.log")))
		h.remove("app.log")
	},
}

func TestRotation(t *testing.T) {
	for how, rotate := range rotations {
		for _, glob := range []string{"app.log", "app.log*"} {
			for _, state := range []string{"running", "stopped"} {
				t.Run(how+" "+glob+" "+state, func(t *testing.T) {
					withHarness(t, glob, func(h *harness) {
						h.write("app.log", "first\n")
						h.start()
						h.expect("first")
						// Texts shorter and longer than a fingerprint's sample are matched by different rules.
						for round, count := range []int{1, 500, 1} {
							if state == "stopped" {
								h.stop()
							}
							before, unread := numbered(fmt.Sprint("before", round), count)
							after, fresh := numbered(fmt.Sprint("after", round), count)
							h.add("app.log", before)
							rotate(h, fmt.Sprint("app.log.", round))
							h.write("app.log", after)
							if state == "stopped" {
								h.start()
							}
							h.expect(append(unread, fresh...)...)
						}
						h.stop()
						h.add("app.log", "last\n")
						h.start()
						h.expect("last")
					})
				})
			}
		}
	}
}

func TestRotationsThatCameAndWentWhileStopped(t *testing.T) {
	withHarness(t, "app.log", func(h *harness) {
		h.write("app.log.3", "older\n")
		h.pass(time.Hour)
		h.write("app.log", "one\n")
		h.start()
		h.stop("one")
		h.add("app.log", "two\n")
		h.rename("app.log", "app.log.2")
		h.write("app.log.1", "three\n")
		h.write("app.log", "four\n")
		h.start()
		h.expect("two", "three", "four")
	})
}

func TestAWriterKeepsTheRenamedFile(t *testing.T) {
	withHarness(t, "app.log", func(h *harness) {
		h.write("app.log", "one\n")
		h.start()
		h.rename("app.log", "app.log.1")
		h.write("app.log", "new\n")
		h.expect("one", "new")
		h.add("app.log.1", "late\nno end")
		h.expect("late", "no end")
	})
}

func TestTruncation(t *testing.T) {
	withHarness(t, "app.log", func(h *harness) {
		h.write("app.log", "old1\nold2\n")
		h.start()
		h.expect("old1", "old2")
		h.write("app.log", "new\n")
		h.expect("new")
		h.write("app.log", "longer than before\n")
		h.expect("longer than before")
		h.write("app.log", "LONGER THAN BEFORE\n")
		h.expect("LONGER THAN BEFORE")
	})
}

func TestADeletedFileIsReadToItsEnd(t *testing.T) {
	withHarness(t, "app.log", func(h *harness) {
		h.write("app.log", "one\n")
		h.start()
		h.add("app.log", "two\nno end")
		h.remove("app.log")
		h.expect("one", "two", "no end")
		h.pass(2 * time.Minute)
		tailer := h.tailer
		h.stop()
		if left := tailer.snapshot(); len(left) > 0 {
			t.Errorf("it still remembers %+v", left)
		}
	})
}

func TestFilesThatBeginAlikeAreSeparate(t *testing.T) {
	withHarness(t, "*.log", func(h *harness) {
		h.write("a.log", "#v1\nant\n")
		h.write("b.log", "#v1\nbee\n")
		h.start()
		h.expect("#v1", "ant", "#v1", "bee")
		h.write("c.log", "#v1\nant\n")
		h.expect("#v1", "ant")
	})
}

func TestAReusedInodeIsANewFile(t *testing.T) {
	withHarness(t, "*.log", func(h *harness) {
		h.write("a.log", "#v1\nant\n")
		h.write("b.log", "#v1\nbee\n")
		h.start()
		h.stop("#v1", "ant", "#v1", "bee")
		// Rewriting gives other text the same inode, on any file system.
		h.rename("a.log", "c.log")
		h.write("c.log", "#v1\ncat\ncow\n")
		h.write("b.log", "#v1\nbat\n")
		h.start()
		h.expect("#v1", "cat", "cow", "#v1", "bat")
	})
}

func TestAFileReplacedByALongerVersionGoesOn(t *testing.T) {
	withHarness(t, "app.log", func(h *harness) {
		text, lines := numbered("old", 200)
		h.write("app.log", text)
		h.start()
		h.stop(lines...)
		h.write("upload", text+"new\n")
		h.rename("upload", "app.log")
		h.start()
		h.expect("new")
	})
}

func TestACopyWhoseOriginalStaysIsANewFile(t *testing.T) {
	withHarness(t, "app.log*", func(h *harness) {
		h.write("app.log", "one\n")
		h.start()
		h.expect("one")
		h.write("app.log.1", "one\n")
		h.pass(2 * time.Second)
		h.check(nil)
		h.expect("one")
	})
}

func TestAFileThatTakesTheInodeOfASkippedArchiveIsIdentifiedAfresh(t *testing.T) {
	for _, isStopped := range []bool{false, true} {
		withHarness(t, "app.log*", func(h *harness) {
			h.config.StartAtEnd = true
			h.write("app.log.2.gz", gzipped("skipped\n"))
			h.write("app.log", "")
			h.start()
			text, lines := numbered("line", 300)
			h.add("app.log", text)
			h.expect(lines...)
			if isStopped {
				h.stop()
			}
			// The oldest archive is deleted, and the next one gets its inode.
			h.write("app.log.2.gz", gzipped(text+"unread\n"))
			h.rename("app.log.2.gz", "app.log.1.gz")
			h.remove("app.log")
			if isStopped {
				h.start()
			}
			h.expect("unread")
		})
	}
}
