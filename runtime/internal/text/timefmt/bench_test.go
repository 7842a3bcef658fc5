package timefmt

import (
	"testing"
	"time"
)

type hotPath struct {
	name string
	run  func() bool
}

func hotPaths(t testing.TB) []hotPath {
	now, buf := mustTime(t, "2026-10-10T13:55:36.123Z"), make([]byte, 0, 64)
	parse := func(format, text string, zone *time.Location) func() bool {
		p := mustParser(t, format, "")
		return func() bool { _, ok := p.Parse(text, false, zone, now); return ok }
	}
	index := mustFormatter(t, "yyyy.MM.dd", Joda)
	return []hotPath{
		{"AccessLog", parse("dd/MMM/yyyy:HH:mm:ss Z", "10/Oct/2026:13:55:36 -0700", time.UTC)},
		{"Syslog", parse("MMM dd HH:mm:ss", "Oct 10 13:55:36", time.UTC)},
		{"NamedZone", parse("yyyy-MM-dd HH:mm:ss", "2026-10-10 13:55:36", mustZone(t, "Europe/Paris"))},
		{"ZoneID", parse("yyyy-MM-dd ZZZ", "2026-10-10 Asia/Tokyo", time.UTC)},
		{"ISO8601", parse("ISO8601", "2026-10-10T13:55:36.123Z", time.UTC)},
		{"UNIX", parse("UNIX", "1791640536.123", time.UTC)},
		{"AppendTimestamp", func() bool { return len(AppendTimestamp(buf, now)) == 24 }},
		{"IsCanonical", func() bool { return IsCanonical("2026-10-10T13:55:36.123Z") }},
		{"Formatter", func() bool { return len(index.Append(buf, now)) == 10 }},
	}
}

func TestHotPathsDoNotAllocate(t *testing.T) {
	for _, path := range hotPaths(t) {
		if !path.run() {
			t.Errorf("%s failed", path.name)
		}
		if n := testing.AllocsPerRun(100, func() { path.run() }); n != 0 {
			t.Errorf("%s allocates %v times", path.name, n)
		}
	}
}

func BenchmarkHotPaths(b *testing.B) {
	for _, path := range hotPaths(b) {
		b.Run(path.name, func(b *testing.B) {
			for b.Loop() {
				path.run()
			}
		})
	}
}

// BenchmarkStandardLibrary gives the figures above a scale on any machine.
func BenchmarkStandardLibrary(b *testing.B) {
	b.Run("AccessLog", func(b *testing.B) {
		for b.Loop() {
			_, _ = time.Parse("02/Jan/2006:15:04:05 -0700", "10/Oct/2026:13:55:36 -0700")
		}
	})
	b.Run("AppendTimestamp", func(b *testing.B) {
		now, buf := mustTime(b, "2026-10-10T13:55:36.123Z"), make([]byte, 0, 64)
		for b.Loop() {
			now.AppendFormat(buf, time.RFC3339Nano)
		}
	})
}
