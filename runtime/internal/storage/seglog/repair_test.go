package seglog

import (
	"bytes"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
)

// sample returns a cleanly closed segment.
func sample(t testing.TB, records ...string) []byte {
	files := newFakeFS(1)
	l := mustLoad(t, Options{FS: files})
	fill(t, l, records...)
	must(t, l.Close())
	return files.cached[segmentName(1)].cached
}

// withSegment returns options for a folder that holds one segment.
func withSegment(segment []byte) (Options, *fakeFS, *[]Damage) {
	files, reports := newFakeFS(1), new([]Damage)
	files.put(segmentName(1), segment)
	return Options{FS: files, OnDamage: func(d Damage) { *reports = append(*reports, d) }}, files, reports
}

func TestAnyDamagedByteCostsOneRecord(t *testing.T) {
	records := numbered(4, 6)
	const size = RecordOverhead + 6
	for at := range 4 * size {
		segment := sample(t, records...)
		segment[headerBytes+at] ^= 0x10
		o, files, reports := withSegment(segment)
		want := slices.Delete(slices.Clone(records), at/size, at/size+1)

		listed := 0
		if err := Scan(files, func([]byte, uint32) error { listed++; return nil }); listed != 3 || !errors.Is(err, ErrDamaged) {
			t.Fatalf("byte %d: Scan gave %d records and %v", at, listed, err)
		}
		for range 2 { // the second opening must not report it again
			l := mustLoad(t, o)
			expect(t, l, want...)
			must(t, l.Close())
		}
		if len(*reports) != 1 || (*reports)[0].Records != 1 || (*reports)[0].Torn {
			t.Fatalf("byte %d: reports %+v", at, *reports)
		}
		if !bytes.Equal(files.cached[(*reports)[0].SavedAs].cached, segment[headerBytes+at/size*size:][:size]) {
			t.Fatalf("byte %d: the wrong bytes were set aside", at)
		}
	}
}

func TestRepairs(t *testing.T) {
	wipe := func(from, to int) func([]byte) []byte {
		return func(b []byte) []byte { clear(b[from:to]); return b }
	}
	all := []string{"a", "b", "c"}
	for name, c := range map[string]struct {
		damage  func([]byte) []byte
		want    []string
		reports int
	}{
		"identity":     {wipe(0, 4), all, 1},
		"version":      {func(b []byte) []byte { b[8] = 9; return b }, all, 1},
		"newest slot":  {wipe(pageBytes, pageBytes+9), all, 0},
		"whole header": {wipe(0, headerBytes), all, 1},
		"torn tail":    {func(b []byte) []byte { return append(b, recordMagic+"\x03"...) }, all, 1},
		"cut short":    {func(b []byte) []byte { return b[:len(b)-1] }, all[:2], 1},
		"empty file":   {func([]byte) []byte { return nil }, nil, 0},
	} {
		t.Run(name, func(t *testing.T) {
			o, _, reports := withSegment(c.damage(sample(t, all...)))
			l := mustLoad(t, o)
			expect(t, l, c.want...)
			fill(t, l, "d")
			must(t, l.Close())
			expect(t, mustLoad(t, o), append(slices.Clone(c.want), "d")...)
			if len(*reports) != c.reports || c.reports > 0 && (*reports)[0].Torn != (name == "torn tail") {
				t.Fatalf("reports %+v", *reports)
			}
		})
	}
}

func TestResyncIgnoresRecordsInsideAPayload(t *testing.T) {
	// The sizes put the next marker on each side of the end of a read.
	for pad := readAhead - 80; pad < readAhead-70; pad++ {
		inner := sample(t, "x", "y")[headerBytes:]
		segment := sample(t, string(inner)+strings.Repeat("p", pad), "next")
		segment[headerBytes] = 0
		o, _, _ := withSegment(segment)
		expect(t, mustLoad(t, o), "next")
	}
}

func TestCompactSetsDamageAsideFirst(t *testing.T) {
	o, files, reports := withSegment(sample(t, "a", "b", "c"))
	l := mustLoad(t, o)
	_, refs := readAll(t, l)
	l.Release(refs[0])
	files.cached[segmentName(1)].cached[headerBytes+30] ^= 1
	must(t, l.Compact(0))
	expect(t, l, "c")
	if len(*reports) != 1 || (*reports)[0].SavedAs == "" || l.Waste() != 0 {
		t.Fatalf("reports %+v, waste %d", *reports, l.Waste())
	}
}

func TestNewerFormatIsRefusedUntouched(t *testing.T) {
	torn, newer := append(sample(t, "a"), 1), sample(t, "b")
	newer[8] = formatVersion + 1
	seal(newer[:identityBytes])
	o, files, _ := withSegment(torn)
	files.put(segmentName(2), newer)
	if _, err := load(o); !errors.Is(err, ErrNewerFormat) || !strings.Contains(err.Error(), "format 2") {
		t.Fatalf("load: %v", err)
	}
	if files.used() != len(torn)+len(newer) {
		t.Fatal("the folder was changed")
	}
}

// testdata/v1 must never be regenerated. It holds a compacted segment, one with
// a release, and one whose records were synced but not checkpointed.
func TestFormatVersion1Opens(t *testing.T) {
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS("testdata/v1")))
	l, err := Open(dir, Options{OnDamage: func(d Damage) { t.Errorf("damage: %+v", d) }})
	must(t, err)
	defer l.Close()
	if got, want := l.Outstanding(), (Totals{6, 6*24 + 22, 12}); got != want {
		t.Errorf("Outstanding() = %+v, want %+v", got, want)
	}
	expect(t, l, "one", "three", "five", "six", "", "seventh")
}

func FuzzRead(f *testing.F) {
	good := sample(f, "alpha", "", "gamma")
	f.Add(good[pageBytes:][:bitmapOffset+2], good[headerBytes:])
	f.Add([]byte{}, good[headerBytes:len(good)-2])
	f.Add([]byte{2, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff, 0xff}, []byte(recordMagic+recordMagic))
	f.Fuzz(func(t *testing.T, slot, body []byte) {
		segment := append(encodeHeader(&state{end: headerBytes}), body...)
		copy(segment[pageBytes:2*pageBytes], slot)
		seal(segment[pageBytes : 2*pageBytes]) // so that wild values get past the checksum
		o, files, _ := withSegment(segment)
		if err := Scan(files, func([]byte, uint32) error { return nil }); err != nil && !errors.Is(err, ErrDamaged) {
			t.Fatal(err)
		}
		l := mustLoad(t, o)
		first, _ := readAll(t, l)
		for _, r := range first {
			if !bytes.Contains(body, []byte(r)) {
				t.Fatalf("invented %q", r)
			}
		}
		fill(t, l, "new")
		must(t, errors.Join(l.Compact(0), l.Close()))
		if again, _ := readAll(t, mustLoad(t, o)); !slices.Equal(again, append(first, "new")) {
			t.Fatalf("read %q, then %q", first, again)
		}
	})
}
