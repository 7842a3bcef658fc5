package journal

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
	"github.com/wasmpipe/wasmpipe/runtime/internal/storage/datadir"
)

type syncer struct {
	record.Sink
	err error
}

func (s *syncer) SyncOutputs() error { return s.err }

func newStore(t *testing.T, dir string) *datadir.Checkpoint[place] {
	s, err := cursorFormat.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	return s
}

func TestOnlyWhatIsDoneAndSyncedIsSaved(t *testing.T) {
	var failure error
	sink := &syncer{}
	p := &progress{store: newStore(t, t.TempDir()), sink: sink, fail: func(err error) { failure = err }}
	expect := func(want cursor) {
		t.Helper()
		if err := p.save(); !errors.Is(err, sink.err) {
			t.Fatalf("saving gave %v", err)
		}
		if saved, _, err := p.store.Load(func(detail string) { t.Error(detail) }); err != nil || saved.Cursor != want {
			t.Fatalf("saved %v, %v; want %q", saved, err, want)
		}
	}
	p.pass(place{Cursor: "0"})
	first := p.begin(place{Cursor: "1"}, window)
	second := p.begin(place{Cursor: "2"}, 1)
	p.pass(place{Cursor: "3"})
	second(nil)
	expect("0")
	first(nil)
	sink.err = errors.New("the disk is full")
	expect("0")
	if p.hasRoom() {
		t.Error("there is room before the save")
	}
	sink.err = nil
	expect("3")
	if !p.hasRoom() {
		t.Error("there is no room after the save")
	}
	p.begin(place{Cursor: "4"}, 1)(record.ErrAbandoned)
	p.begin(place{Cursor: "5"}, 1)(nil)
	expect("3")
	if !errors.Is(failure, record.ErrAbandoned) {
		t.Errorf("the failure is %v", failure)
	}
}

func TestStoredCursors(t *testing.T) {
	dir := t.TempDir()
	s, path := newStore(t, dir), filepath.Join(dir, "cursor.json")
	var damages []string
	load := func(text string) (place, error) {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		saved, isFirst, err := s.Load(func(detail string) { damages = append(damages, detail) })
		if isFirst {
			t.Errorf("%q counts as a first start", text)
		}
		return saved, err
	}
	const first = `{"version":1,"checksum":3427515220,"place":{"cursor":"s=1;i=2","directory":"/j","since":3}}`
	if got, err := load(first); err != nil || got != (place{"s=1;i=2", "/j", 3}) {
		t.Errorf("version 1 gave %v, %v", got, err)
	}
	const newer = `{"version":2,"place":[]}`
	_, err := load(newer)
	if left, _ := os.ReadFile(path); err == nil || !strings.Contains(err.Error(), "upgrade") || string(left) != newer {
		t.Errorf("version 2 gave %v, and left %s", err, left)
	}
	for _, damaged := range []string{"", first[:30], strings.Replace(first, "i=2", "i=9", 1)} {
		if got, err := load(damaged); err != nil || got.Cursor != "" {
			t.Errorf("%q gave %v, %v", damaged, got, err)
		}
	}
	copies, _ := filepath.Glob(path + ".*.damaged")
	if len(damages) != 3 || len(copies) != 3 {
		t.Errorf("the damages are %v, and the copies %v", damages, copies)
	}
}
