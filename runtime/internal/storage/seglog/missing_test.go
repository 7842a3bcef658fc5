package seglog

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
)

// threeSegments returns a log whose three segments hold four records each, and their records.
func threeSegments(t *testing.T, o Options) (*Log, []string) {
	records := numbered(12, 100)
	l := mustLoad(t, o)
	for _, record := range records {
		fill(t, l, record)
	}
	return l, records
}

const (
	storedRecord = RecordOverhead + 100
	fourRecords  = headerBytes + 4*storedRecord
)

func TestMissingRecordsAreCountedOnce(t *testing.T) {
	for damage, c := range map[string]struct{ size, lost int }{
		"missing":              {-1, 4},
		"emptied":              {0, 4},
		"cut in its header":    {pageBytes + 10, 4},
		"cut after its header": {headerBytes, 4},
		"cut between records":  {headerBytes + storedRecord, 3},
		"cut within a record":  {headerBytes + 2*storedRecord + 50, 2},
	} {
		for _, when := range []string{"after a stop", "after a kill", "while open"} {
			for id := uint64(1); id <= 3; id++ {
				t.Run(fmt.Sprintf("segment %d %s %s", id, damage, when), func(t *testing.T) {
					files := newFakeFS(1)
					var lost Totals
					o := Options{FS: files, SegmentBytes: fourRecords, OnDamage: func(d Damage) {
						lost.add(Totals{Records: int64(d.Records), Weight: d.Weight})
						if d.Torn {
							t.Errorf("synced records were called torn: %+v", d)
						}
					}}
					l, records := threeSegments(t, o)
					if when == "after a stop" {
						must(t, l.Close())
					}
					if file := files.cached[segmentName(id)]; c.size >= 0 {
						file.cached = file.cached[:c.size]
					} else {
						delete(files.cached, segmentName(id))
					}
					if when != "while open" {
						l = mustLoad(t, o)
					}
					want := slices.Delete(records, 4*int(id)-c.lost, 4*int(id))
					expect(t, l, want...)
					if lost.Records != int64(c.lost) || lost.Weight != 2*lost.Records {
						t.Errorf("reported %+v, want %d records", lost, c.lost)
					}
					must(t, l.Close())
					lost = Totals{}
					expect(t, mustLoad(t, o), want...)
					if lost.Records > 0 {
						t.Errorf("reported %+v again", lost)
					}
				})
			}
		}
	}
}

func TestASpentSegmentIsNotMissed(t *testing.T) {
	o := Options{FS: newFakeFS(1), SegmentBytes: fourRecords, OnDamage: func(d Damage) { t.Errorf("reported %+v", d) }}
	l, records := threeSegments(t, o)
	_, refs := readAll(t, l)
	for _, ref := range refs[4:8] {
		l.Release(ref)
	}
	must(t, l.Checkpoint())
	expect(t, mustLoad(t, o), slices.Delete(records, 4, 8)...)
}

func TestAnEmptiedSegmentIsReportedWithoutAnInventory(t *testing.T) {
	files := newFakeFS(1)
	var reports []Damage
	o := Options{FS: files, SegmentBytes: fourRecords, OnDamage: func(d Damage) { reports = append(reports, d) }}
	l, _ := threeSegments(t, o)
	must(t, l.Close())
	delete(files.cached, inventoryName)
	files.put(segmentName(2), nil)
	mustLoad(t, o)
	if len(reports) != 1 || !reports[0].Missing || reports[0].Segment != segmentName(2) {
		t.Errorf("reports %+v", reports)
	}
}

func TestNothingIsCalledDurableInAFileThatHasGone(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows cannot remove an open file")
	}
	for name, c := range map[string]struct {
		change func(dir string) error
		want   []string
	}{
		"segment removed": {func(dir string) error { return os.Remove(filepath.Join(dir, segmentName(1))) }, nil},
		"folder removed":  {os.RemoveAll, nil},
		"parent removed":  {func(dir string) error { return os.RemoveAll(filepath.Dir(dir)) }, nil},
		"folder replaced by an empty one": {func(dir string) error {
			return errors.Join(os.Rename(dir, dir+".old"), os.Mkdir(dir, 0o700))
		}, nil},
		"folder replaced by a copy": {func(dir string) error {
			return errors.Join(os.Rename(dir, dir+".old"), os.CopyFS(dir, os.DirFS(dir+".old")))
		}, []string{"before"}},
	} {
		t.Run(name, func(t *testing.T) {
			dir := filepath.Join(t.TempDir(), "main", "queue")
			lost := 0
			o := Options{OnDamage: func(d Damage) { lost += d.Records }}
			l, err := Open(dir, o)
			must(t, err)
			fill(t, l, "before")
			must(t, c.change(dir))
			first, err := l.Append([]byte("after"), 2)
			must(t, err)
			if err := l.Sync(first); !errors.Is(err, ErrRemoved) {
				t.Fatalf("Sync: %v", err)
			}
			fill(t, l, "after")
			if _, err := Open(dir, o); !errors.Is(err, ErrLocked) {
				t.Errorf("a second Open: %v", err)
			}
			must(t, l.Close())

			l, err = Open(dir, o)
			must(t, err)
			defer l.Close()
			expect(t, l, append(c.want, "after")...)
			if lost != 1-len(c.want) {
				t.Errorf("%d records were reported lost", lost)
			}
		})
	}
}
