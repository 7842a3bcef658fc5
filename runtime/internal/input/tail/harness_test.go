//go:build unix

package tail

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rs/zerolog"

	"github.com/wasmpipe/wasmpipe/runtime/internal/codec"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/problem"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
)

// longEnough outlasts a scan, a save, and every wait for a writer or a copy.
const longEnough = 10 * time.Second

// harness runs a Tailer on real files and a fake clock. The clock moves only while
// the Tailer has nothing to do, so each test takes the same course on any machine.
type harness struct {
	t         *testing.T
	dir, glob string
	// config may be changed before a start.
	config   Config
	problems problem.List

	tailer *Tailer
	sink   *testSink
	cancel context.CancelFunc
	ended  chan error
	// reported has the losses that the test expects. Any other fails it.
	reported []string
}

func withHarness(t *testing.T, glob string, test func(*harness)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		dir, err := filepath.EvalSymlinks(t.TempDir())
		h := &harness{t: t, dir: dir, glob: glob, sink: &testSink{}}
		h.must(err)
		h.config = Config{
			Find:            h.find,
			Selects:         h.selects,
			Source:          func(path string) *record.Source { return &record.Source{Origin: event.Origin{Path: path}} },
			StateDir:        t.TempDir(),
			Log:             zerolog.Nop(),
			Problems:        h.problems.For("main", "file", zerolog.Nop()),
			UnfinishedBytes: 1 << 20,
			Failed:          func(path string, err error) { t.Errorf("cannot read %s: %v", path, err) },
		}
		h.useCodec("line", `{}`)
		defer func() {
			if h.tailer != nil {
				h.abandon()
			}
		}()
		test(h)
		h.expectLosses(h.reported...)
	})
}

func (h *harness) must(err error) {
	h.t.Helper()
	if err != nil {
		h.t.Fatal(err)
	}
}

func (h *harness) useCodec(name, options string) {
	parsed, _ := event.NewArena().ParseJSON(options)
	decoding, err := codec.NewDecoding([]codec.Spec{{Name: name, Options: parsed}}, zerolog.Nop(), nil)
	h.must(err)
	h.config.Decoding = decoding
}

func (h *harness) find() (listing Listing) {
	paths, _ := filepath.Glob(h.path(h.glob))
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			listing.Files = append(listing.Files, Match{path, info})
		}
	}
	return listing
}

func (h *harness) selects(path string) bool {
	matches, _ := filepath.Match(h.path(h.glob), path)
	return matches
}

func (h *harness) path(name string) string { return filepath.Join(h.dir, name) }
func (h *harness) offsets() string         { return filepath.Join(h.config.StateDir, offsetsFormat.FileName) }
func (h *harness) rename(from, to string)  { h.must(os.Rename(h.path(from), h.path(to))) }
func (h *harness) remove(name string)      { h.must(os.Remove(h.path(name))) }
func (h *harness) write(name, text string) { h.put(name, text, os.O_TRUNC) }
func (h *harness) add(name, text string)   { h.put(name, text, os.O_APPEND) }

// put gives the file the fake clock's time, moved on a little so that no two writes share one.
func (h *harness) put(name, text string, flag int) {
	h.pass(time.Microsecond)
	file, err := os.OpenFile(h.path(name), os.O_WRONLY|os.O_CREATE|flag, 0o600)
	h.must(err)
	defer file.Close()
	_, err = file.WriteString(text)
	h.must(err)
	h.must(os.Chtimes(h.path(name), time.Now(), time.Now()))
}

func (h *harness) read(name string) string {
	data, err := os.ReadFile(h.path(name))
	h.must(err)
	return string(data)
}

// pass moves the fake clock on, and returns when the Tailer has nothing to do.
func (h *harness) pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (h *harness) start() {
	h.t.Helper()
	tailer := New(h.config)
	tailer.newWatcher = func(zerolog.Logger) *watcher { return &watcher{} }
	h.must(tailer.Open())
	ctx, cancel := context.WithCancel(h.t.Context())
	h.tailer = tailer
	h.cancel = cancel
	h.ended = make(chan error, 1)
	h.sink.abandoned = make(chan struct{})
	go func() { h.ended <- tailer.Run(ctx, h.sink) }()
	synctest.Wait()
}

func (h *harness) awaitEnd() {
	h.t.Helper()
	tailer := h.tailer
	h.tailer = nil
	runErr := <-h.ended
	h.sink.finishHeld(record.ErrAbandoned)
	h.must(tailer.Close())
	h.must(runErr)
}

// stop ends the run in good order. It must give just these messages more.
func (h *harness) stop(want ...string) {
	h.t.Helper()
	h.cancel()
	h.awaitEnd()
	h.check(want)
}

// abandon ends the run as a stop does that runs out of time.
func (h *harness) abandon() {
	h.t.Helper()
	h.cancel()
	close(h.sink.abandoned)
	h.awaitEnd()
}

// kill ends the run, and leaves the offsets as they were at that moment.
func (h *harness) kill() {
	saved, err := os.ReadFile(h.offsets())
	h.must(err)
	h.abandon()
	h.must(os.WriteFile(h.offsets(), saved, 0o600))
}

func (h *harness) readOnce(want ...string) {
	h.t.Helper()
	h.config.Once = true
	h.start()
	h.awaitEnd()
	h.check(want)
}

// expect lets all waits run out. They must give just these messages, in any order.
func (h *harness) expect(want ...string) {
	h.t.Helper()
	h.pass(longEnough)
	h.check(want)
}

func (h *harness) check(want []string) {
	h.t.Helper()
	got := h.sink.take()
	slices.Sort(got)
	if !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		h.t.Fatalf("missing: %.60q\nextra: %.60q", firstBeyond(want, got), firstBeyond(got, want))
	}
}

// expectLosses takes all the losses so far, each as "code count".
func (h *harness) expectLosses(want ...string) {
	h.t.Helper()
	h.reported = want
	var got []string
	for _, loss := range h.problems.Losses() {
		got = append(got, fmt.Sprint(loss.Code, " ", loss.Lost))
	}
	if !slices.Equal(got, want) {
		h.t.Fatalf("lost %+v, want %q", h.problems.Losses(), want)
	}
}

func (h *harness) expectProblems(codes ...string) {
	h.t.Helper()
	current := h.problems.Current()
	if !slices.EqualFunc(current, codes, func(p problem.Problem, code string) bool { return p.Code == code }) {
		h.t.Fatalf("the problems are %+v, want %q", current, codes)
	}
}

// firstBeyond returns a few of the texts that a has more often than b.
func firstBeyond(a, b []string) (beyond []string) {
	counts := map[string]int{}
	for _, text := range b {
		counts[text]++
	}
	for _, text := range a {
		counts[text]--
		if counts[text] < 0 && len(beyond) < 5 {
			beyond = append(beyond, text)
		}
	}
	return beyond
}

// savedOffset returns the offset that is on disk for the only file.
func (h *harness) savedOffset() int64 {
	h.t.Helper()
	data, err := os.ReadFile(h.offsets())
	h.must(err)
	_, entries, err := offsetsFormat.Parse(data)
	h.must(err)
	if len(entries) != 1 {
		h.t.Fatalf("saved %+v", entries)
	}
	return entries[0].Offset
}

// testSink acknowledges each chunk at once, unless told otherwise.
type testSink struct {
	abandoned chan struct{}

	mu       sync.Mutex
	messages []string
	// holds makes it keep each chunk's Done in held.
	holds bool
	held  []func(error)
	// heldMessages counts the last messages, which came with held.
	heldMessages int
	// blocks makes Push wait until the run is abandoned.
	blocks  bool
	syncErr error
}

func (s *testSink) Push(c *record.Chunk) error {
	s.mu.Lock()
	if s.blocks {
		s.mu.Unlock()
		<-s.abandoned
		return record.ErrAbandoned
	}
	defer s.mu.Unlock()
	for _, r := range c.Records {
		s.messages = append(s.messages, string(c.Data[r.Start:r.End]))
	}
	if s.holds {
		s.held = append(s.held, c.Done)
		s.heldMessages += len(c.Records)
	} else {
		c.Done(nil)
	}
	return nil
}

func (*testSink) Hurry() func() { return func() {} }

func (s *testSink) Abandoned() <-chan struct{} { return s.abandoned }

func (s *testSink) SyncOutputs() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.syncErr
}

// change alters the sink's settings while a Tailer may be using it.
func (s *testSink) change(alter func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	alter()
}

func (s *testSink) take() (messages []string) {
	s.change(func() {
		messages = s.messages
		s.messages = nil
	})
	return messages
}

func (s *testSink) takeHeld() (held []func(error)) {
	s.change(func() {
		held = s.held
		s.held = nil
		s.heldMessages = 0
	})
	return held
}

func (s *testSink) finishHeld(err error) {
	for _, done := range s.takeHeld() {
		done(err)
	}
}

// forgetHeld takes back the messages that have not been acknowledged.
func (s *testSink) forgetHeld() {
	s.change(func() { s.messages = s.messages[:len(s.messages)-s.heldMessages] })
}

func numbered(prefix string, count int) (text string, lines []string) {
	for n := range count {
		lines = append(lines, fmt.Sprintf("%s-%07d", prefix, n))
	}
	return strings.Join(lines, "\n") + "\n", lines
}

func gzipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write([]byte(text))
	w.Close()
	return packed.String()
}
