package timefmt

import (
	"math/rand/v2"
	"testing"
	"time"
)

func randomTime(rng *rand.Rand) time.Time {
	unit := int64(powerOfTen(3 * rng.IntN(4)))
	return time.Unix(minUnix+rng.Int64N(maxUnix-minUnix+1), rng.Int64N(1e9)/unit*unit).UTC()
}

func TestTimestampAgreesWithStandardLibrary(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 50_000 {
		want := randomTime(rng)
		text := string(AppendTimestamp(nil, want))
		if got, ok := ParseISO8601(text, nil); !ok || !got.Equal(want) || !mustTime(t, text).Equal(want) || !IsCanonical(text) {
			t.Fatalf("%v is written as %s and read as %v", want, text, got)
		}
	}
	if got := string(AppendTimestamp([]byte(">"), time.Unix(maxUnix+1, 0))); got != ">10000-01-01T00:00:00.000Z" {
		t.Errorf("past the last year: got %s", got)
	}
}

func TestCalendarAgreesWithStandardLibrary(t *testing.T) {
	for unix := int64(minUnix); unix < minUnix+(daysPer400Years+100)*secondsPerDay; unix += secondsPerDay {
		year, month, day := time.Unix(unix, 0).UTC().Date()
		y, m, d, _ := civil(unix)
		if int(y) != year || time.Month(m) != month || int(d) != day || int64(epochDay(year, int(month), day))*secondsPerDay != unix {
			t.Fatalf("%d-%d-%d is split as %d-%d-%d", year, month, day, y, m, d)
		}
	}
}

func TestShapeChangesNoResult(t *testing.T) {
	rng, now := rand.New(rand.NewPCG(5, 6)), mustTime(t, "2026-01-01T00:00:00Z")
	for _, layout := range []string{"dd/MMM/yyyy:HH:mm:ss Z", "yyyyMMddHHmmssSSS", "[EEE MMM dd hh:mm a yyyy]", "MMM MM-dd yyyy'1'"} {
		f, p := mustFormatter(t, layout, Joda), mustParser(t, layout, "")
		plain := *p
		plain.shape = shape{}
		for range 10_000 {
			text := f.Append(nil, randomTime(rng))
			text[rng.IntN(len(text))] = byte(' ' + rng.IntN(32<<rng.IntN(4)))
			got, want := shown(p.Parse(string(text), false, nil, now)), shown(plain.Parse(string(text), false, nil, now))
			if got != want {
				t.Fatalf("%q as %s: got %q, want %q", text, layout, got, want)
			}
		}
	}
}

func TestFormatThenParse(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for _, date := range []string{"yyyyMMdd", "EEEE, d MMMM y", "E dd.MMM.YYYY", "yyyy-DDD", "xxxx'W'wwe"} {
		for _, clock := range []string{"HHmmssSSSZ", "h:m:s.SSSSSS a ZZZ", "kk:mm:ss,SSS z", "a K:mm:ss.SSSZZ"} {
			layout := date + " " + clock
			f, p := mustFormatter(t, layout, Joda), mustParser(t, layout, "")
			for range 2000 {
				want := randomTime(rng).Truncate(time.Millisecond)
				text := string(f.Append(nil, want))
				if got, ok := p.Parse(text, false, nil, time.Time{}); !ok || !got.Equal(want) {
					t.Fatalf("%s: %v is written as %q and read as %v", layout, want, text, got)
				}
			}
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("dd/MMM/yyyy:HH:mm:ss Z", "10/Oct/2000:13:55:36 -0700", false)
	f.Add("xx-ww-E h a ZZZ", "20-53-dim. 1 PM Europe/Paris", false)
	f.Add("ISO8601", "2024-03-05T10:11:12.123456Z", false)
	f.Add("UNIX", "1.5e9", true)
	f.Add("TAI64N", "@400000000000000b3b9ac9ff", false)
	f.Add("ppH B QQQ [W]", "2024-W10-2T10.5+01", false)
	zone, now := mustZone(f, "Europe/Paris"), mustTime(f, "2026-01-01T00:00:00Z")
	f.Fuzz(func(t *testing.T, format, text string, isNumber bool) {
		exact, ok := ParseISO8601(text, zone)
		if want := ok && string(AppendTimestamp(nil, exact)) == text; IsCanonical(text) != want {
			t.Errorf("IsCanonical(%q) is not %v", text, want)
		}
		if p, err := NewParser(format, "fr"); err == nil {
			got, ok := p.Parse(text, isNumber, zone, now)
			if ok && (got.Year() < 0 || got.Year() > maxYear || got.Nanosecond()%1e6 != 0) {
				t.Errorf("%q as %q is %v", text, format, got)
			}
		}
		for _, dialect := range []Dialect{Joda, JavaTime} {
			if formatter, err := NewFormatter(format, dialect); err == nil {
				if a, b := formatter.Append(nil, exact), formatter.Append(nil, exact.In(zone)); string(a) != string(b) {
					t.Errorf("%q depends on the zone: %q and %q", format, a, b)
				}
			}
		}
	})
}
