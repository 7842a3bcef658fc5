//go:build unix

package tail

import (
	"os"
	"testing"
	"time"
)

func TestAKillRightAfterTheFirstEventLosesNothing(t *testing.T) {
	for how, rotate := range rotations {
		t.Run(how, func(t *testing.T) {
			withHarness(t, "app.log", func(h *harness) {
				first, early := numbered("early", 100)
				second, late := numbered("late", 100)
				third, fresh := numbered("fresh", 100)
				h.write("app.log", first)
				h.start()
				h.kill()
				h.check(early)
				h.add("app.log", second)
				rotate(h, "app.log.1")
				h.write("app.log", third)
				h.start()
				h.expect(append(append(early, late...), fresh...)...)
			})
		})
	}
}

func TestNoEventLeavesWhileItsFileCannotBeRecorded(t *testing.T) {
	withHarness(t, "app.log", func(h *harness) {
		h.start()
		h.must(os.Mkdir(h.offsets()+".tmp", 0o700))
		h.write("app.log", "one\n")
		h.expect()
		h.expectProblems("file_offsets_unsaved")
		h.must(os.Remove(h.offsets() + ".tmp"))
		h.expect("one")
		h.expectProblems()
	})
}

func TestManyNewFilesShareOneSave(t *testing.T) {
	withHarness(t, "*.log", func(h *harness) {
		_, names := numbered("file", 2*maxOpenFiles)
		for _, name := range names {
			h.write(name+".log", name+"\n")
		}
		h.start()
		h.check(names)
		if h.tailer.snapshots != 1 {
			t.Errorf("it saved %d times", h.tailer.snapshots)
		}
	})
}

func TestUnreadTextThatIsGoneIsReportedOnce(t *testing.T) {
	text, _ := numbered("line", 1000)
	for how, destroy := range map[string]func(*harness){
		"deleted":   func(h *harness) { h.remove("app.log") },
		"truncated": func(h *harness) { h.write("app.log", "") },
	} {
		for format, data := range map[string]string{"plain": text, "gzip": gzipped(text)} {
			for _, mode := range []string{"tail", "read"} {
				t.Run(how+" "+format+" "+mode, func(t *testing.T) {
					withHarness(t, "app.log", func(h *harness) {
						h.write("app.log", data)
						h.sink.blocks = true
						h.start()
						h.expect()
						h.abandon()
						destroy(h)
						h.config.Once = mode == "read"
						for range 2 {
							h.start()
							h.expect()
							h.stop()
							h.expectLosses("files_lost_unread 1")
						}
					})
				})
			}
		}
	}
}

func TestAFileThatIsCutShortAheadOfTheReaderIsReported(t *testing.T) {
	withHarness(t, "app.log", func(h *harness) {
		const lineSize = len("line-0000000\n")
		text, lines := numbered("line", 20_000)
		h.write("app.log", text)
		h.sink.blocks = true
		h.start()
		h.abandon()
		h.must(os.Truncate(h.path("app.log"), int64(10_000*lineSize)))
		h.sink.blocks = false
		h.start()
		h.expect(lines[:10_000]...)
		h.expectLosses("files_lost_unread 1")
	})
}

func TestAnUnreadableFileIsAProblemUntilItIsMended(t *testing.T) {
	withHarness(t, "*.gz", func(h *harness) {
		failures := 0
		h.config.Failed = func(string, error) { failures++ }
		packed := gzipped("one\n")
		h.write("a.gz", packed[:11])
		h.start()
		h.expect()
		h.expectProblems("file_unreadable")
		h.add("a.gz", packed[11:])
		h.expect("one")
		h.expectProblems()
		if failures != 1 {
			t.Errorf("it was reported %d times", failures)
		}
	})
}

func TestABinaryFileIsReportedOnceAsItGrows(t *testing.T) {
	for _, startAtEnd := range []bool{false, true} {
		withHarness(t, "*", func(h *harness) {
			const login = "\x07\x00\x00\x00pts/0\x00\x00\x00root\x00\x00\x00host\x00\x00\n"
			h.config.StartAtEnd = startAtEnd
			h.write("wtmp", login)
			h.start()
			h.expect()
			h.add("wtmp", login)
			h.expect()
			h.expectLosses("binary_files_skipped 1")
			h.write("wtmp", "text at last\n")
			h.expect("text at last")
		})
	}
}

func TestASlowCompressionRepeatsNothing(t *testing.T) {
	for _, when := range []string{"before the start", "later"} {
		t.Run(when, func(t *testing.T) {
			withHarness(t, "app.log*", func(h *harness) {
				text, lines := numbered("line", 3000)
				packed := gzipped(text)
				h.write("app.log.1", text)
				if when == "later" {
					h.start()
				}
				h.write("app.log.1.gzip", packed[:len(packed)/2])
				if when != "later" {
					h.start()
				}
				h.expect(lines...)
				h.add("app.log.1.gzip", packed[len(packed)/2:])
				h.expect()
				h.stop()
				h.start()
				h.expect()
				h.remove("app.log.1")
				h.pass(2 * time.Minute)
				h.stop()
				h.start()
				h.expect()
			})
		})
	}
}

func TestAnOlderCompressedFileThatBeginsAlikeIsRead(t *testing.T) {
	withHarness(t, "app.log*", func(h *harness) {
		h.write("app.log.gz", gzipped("#v1\nold\n"))
		h.write("app.log", "#v1\n")
		h.start()
		h.expect("#v1", "#v1", "old")
	})
}

func TestASparseCopytruncate(t *testing.T) {
	withHarness(t, "app.log", func(h *harness) {
		h.write("app.log", "first\n")
		h.start()
		h.expect("first")
		for _, name := range []string{"app.log.1", "app.log.2"} {
			text, lines := numbered(name, 500)
			h.add("app.log", text)
			old := h.read("app.log")
			h.write(name, old)
			// The writer goes on at its old position.
			h.write("app.log", string(make([]byte, len(old)))+"after "+name+"\n")
			h.expect(append(lines, "after "+name)...)
		}
	})
}

func TestAW3CHeaderIsKeptAcrossRestarts(t *testing.T) {
	withHarness(t, "app.log", func(h *harness) {
		h.useCodec("csv", `{"autodetect_column_names":true}`)
		h.config.StartAtEnd = true
		rows, _ := numbered("0 0", 2*readSize/10)
		h.write("app.log", "#Software: x\n#Fields: a b\n"+rows+"#Fields: c d\n"+rows)
		h.start()
		h.add("app.log", "1 2\n#Software: x\n#Fields: e f\n")
		h.expect(`{"c":"1","d":"2"}`)
		h.stop()
		h.add("app.log", "#Date: now\n3 4\n")
		h.start()
		h.expect(`{"e":"3","f":"4"}`)
	})
}

func TestAPartialCRILineIsFlushedWhenIdle(t *testing.T) {
	withHarness(t, "app.log", func(h *harness) {
		h.useCodec("cri", `{}`)
		h.write("app.log", "2026-01-02T03:04:05Z stdout P last\n")
		h.start()
		h.expect(`{"message":"last","@timestamp":"2026-01-02T03:04:05Z","stream":"stdout"}`)
		h.stop()
		h.start()
		h.expect()
	})
}
