package input

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/rs/zerolog"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/codec"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
)

type sink struct {
	lines  []string
	source *record.Source
	format record.Format
	// pushed, if set, is called after each push, which then fails with failure.
	pushed  func()
	failure error
}

func (s *sink) Push(c *record.Chunk) error {
	for _, r := range c.Records {
		s.lines = append(s.lines, string(c.Data[r.Start:r.End]))
		s.source = c.Source
		s.format = r.Format
	}
	if s.pushed != nil {
		s.pushed()
	}
	return s.failure
}

func (*sink) Hurry() func() { return func() {} }

func (s *sink) Abandoned() <-chan struct{} { return nil }

func (s *sink) SyncOutputs() error { return nil }

func (s *sink) expect(t *testing.T, want ...string) {
	t.Helper()
	if !slices.Equal(s.lines, want) {
		t.Errorf("got %q, want %q", s.lines, want)
	}
}

func settings(name, options string) Settings {
	parsed, ok := event.NewArena().ParseJSON(options)
	if !ok {
		panic("bad options " + options)
	}
	return Settings{ID: name, Name: name, Options: parsed, Log: zerolog.Nop()}
}

func open(t *testing.T, s Settings) record.Input {
	t.Helper()
	in, err := New(s)
	if err == nil {
		err = in.Open()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { in.Close() })
	return in
}

func run(ctx context.Context, t *testing.T, in record.Input, to *sink) error {
	t.Helper()
	done := make(chan error, 1)
	go func() { done <- in.Run(ctx, to) }()
	select {
	case err := <-done:
		return err
	case <-time.After(30 * time.Second):
		t.Fatal("Run did not return")
		return nil
	}
}

func mustRun(ctx context.Context, t *testing.T, in record.Input, to *sink) *sink {
	t.Helper()
	if err := run(ctx, t, in, to); err != nil {
		t.Fatal(err)
	}
	return to
}

func expectError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got error %v, want one with %q", err, part)
		}
	}
}

func TestSchemasLeaveReservedNamesAlone(t *testing.T) {
	for _, schema := range Schemas() {
		for _, option := range schema.Options {
			if abi.IsReserved(option.Name) || option.Description == "" {
				t.Errorf("%s.%s is reserved or has no description", schema.Name, option.Name)
			}
		}
	}
}

func TestBadSettings(t *testing.T) {
	for _, test := range [][3]string{
		{"pigeon", `{}`, `no input "pigeon"`},
		{"generator", `{"count":-1}`, "count must"},
		{"file", `{"path":[],"mode":"read"}`, "at least one"},
		{"file", `{"path":["a["],"mode":"read"}`, `"a[" is not a valid glob`},
		{"file", `{"path":["a"],"exclude":[""],"mode":"read"}`, "not a valid glob"},
		{"file", `{"path":["a"],"mode":"head"}`, "mode must"},
		{"file", `{"path":["a"],"mode":"tail","resume":false}`, "always saves"},
		{"file", `{"path":["a"],"mode":"read","start_position":"end"}`, "nothing to read"},
	} {
		_, err := New(settings(test[0], test[1]))
		expectError(t, err, test[2])
	}
}

func openStdin(t *testing.T, r io.Reader) record.Input {
	s := settings("stdin", `{}`)
	s.Stdin = NewStdin(r)
	return open(t, s)
}

func TestStdin(t *testing.T) {
	got := mustRun(t.Context(), t, openStdin(t, iotest.DataErrReader(strings.NewReader("a\r\n\nb"))), &sink{})
	got.expect(t, "a", "", "b")
	if got.source.Replayable || got.source.Origin.Host == "" {
		t.Errorf("source is %+v", got.source)
	}
}

func TestStdinFailureKeepsWhatWasRead(t *testing.T) {
	got := &sink{}
	in := openStdin(t, io.MultiReader(strings.NewReader("a\nb"), iotest.ErrReader(errors.New("unplugged"))))
	expectError(t, run(t.Context(), t, in, got), "standard input: unplugged")
	got.expect(t, "a", "b")
}

func TestBlockedStdinStopsAndPushesWhatItHolds(t *testing.T) {
	r, w := io.Pipe()
	defer w.Close()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	blocked := readerFunc(func(buffer []byte) (int, error) {
		cancel()
		return r.Read(buffer)
	})
	in := openStdin(t, io.MultiReader(strings.NewReader("a\nhalf"), blocked))
	mustRun(ctx, t, in, &sink{}).expect(t, "a", `{"message":"half","tags":["_truncated"]}`)
}

func TestAReadThatStdinLeftBehindGoesToTheNextInput(t *testing.T) {
	for _, isStopping := range []bool{false, true} {
		r, w := io.Pipe()
		ctx, cancel := context.WithCancel(t.Context())
		s := settings("stdin", `{}`)
		s.Stdin = NewStdin(readerFunc(func(buffer []byte) (int, error) {
			cancel()
			return r.Read(buffer)
		}))
		mustRun(ctx, t, open(t, s), &sink{}).expect(t)

		_, _ = io.WriteString(w, "a\nb\n") // only the read that was left behind can take this
		w.Close()
		<-s.Stdin.pending.done
		if !isStopping {
			ctx = t.Context()
		}
		mustRun(ctx, t, open(t, s), &sink{}).expect(t, "a", "b")
	}
}

func TestGenerator(t *testing.T) {
	for options, want := range map[string][]string{
		`{"message":"x","count":1}`:      {"x"},
		`{"message":"x","count":300}`:    slices.Repeat([]string{"x"}, 300),
		`{"message":"","count":2}`:       {"", ""},
		`{"message":"a\nb\n","count":2}`: {"a", "b", "a", "b"},
	} {
		mustRun(t.Context(), t, open(t, settings("generator", options)), &sink{}).expect(t, want...)
	}
}

func TestEndlessGeneratorUsesItsCodecAndStops(t *testing.T) {
	s := settings("generator", `{"message":"{}","count":0}`)
	s.Codecs = []codec.Spec{{Name: "json_lines"}}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	got := &sink{}
	got.pushed = func() {
		if len(got.lines) > 1000 {
			cancel()
		}
	}
	mustRun(ctx, t, open(t, s), got)
	if len(got.lines) <= 1000 || got.format != record.JSON || !got.source.Replayable {
		t.Errorf("%d records of format %d from %+v", len(got.lines), got.format, got.source)
	}
}

func TestAFailedPushEndsEveryInput(t *testing.T) {
	for _, in := range []record.Input{
		open(t, settings("generator", `{"message":"x"}`)),
		openStdin(t, iotest.OneByteReader(strings.NewReader("a\nb\n"))),
		openFiles(t, tree(t, map[string]string{"a": "a\n", "b": "b\n"}), `"path":["*"]`),
	} {
		pushes := 0
		err := run(t.Context(), t, in, &sink{failure: record.ErrAbandoned, pushed: func() { pushes++ }})
		if !errors.Is(err, record.ErrAbandoned) || pushes != 1 {
			t.Errorf("%T: %d pushes, error %v", in, pushes, err)
		}
	}
}

func TestJournaldNamesItsOwnLimit(t *testing.T) {
	for _, size := range []string{"0", "33554433", "200000000"} {
		_, err := New(settings("journald", `{"max_event_bytes":`+size+`}`))
		expectError(t, err, "from 1 byte to 32MiB")
	}
}
