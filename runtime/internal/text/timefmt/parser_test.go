package timefmt

import (
	"strings"
	"testing"
	"time"
)

func mustTime(t testing.TB, text string) time.Time {
	t.Helper()
	parsed, err := time.Parse(time.RFC3339Nano, text)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func mustZone(t testing.TB, name string) *time.Location {
	t.Helper()
	zone, err := LoadZone(name)
	if err != nil {
		t.Fatal(err)
	}
	return zone
}

func mustParser(t testing.TB, format, locale string) *Parser {
	t.Helper()
	p, err := NewParser(format, locale)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// shown is empty for a failure.
func shown(t time.Time, ok bool) string {
	if !ok {
		return ""
	}
	return t.Format(time.RFC3339Nano)
}

func TestParse(t *testing.T) {
	now := mustTime(t, "2026-06-15T00:00:00Z")
	for _, c := range [][3]string{
		{"dd/MMM/yyyy:HH:mm:ss Z", "10/Oct/2000:13:55:36 -0700", "2000-10-10T20:55:36Z"},
		{"dd/MMM/yyyy:HH:mm:ss Z", "1/oCTOBER/2000:3:5:6 +05:30", "2000-09-30T21:35:06Z"},
		{"yyyy-MM-dd'T'HH:mmZZ", "2020-01-02t03:04z", "2020-01-02T03:04:00Z"},
		{"yyyy Z", "2020 +2400", ""},
		{"yyyy Z", "2020 +010", ""},
		{"yyyyMMddHHmmssSSS", "20200102030405678", "2020-01-02T03:04:05.678Z"},
		{"yyyy ss.SSS", "2020 01.5", "2020-01-01T00:00:01.5Z"},
		{"yyyy ss.SSS", "2020 01.5678", ""},
		{"yyyy ss.SSSSSSSSSSSS", "2020 01.999999999999", "2020-01-01T00:00:01.999Z"},
		{"yyyy ss", "2020 60", ""},
		{"yyyy-MM-dd", "2100-02-29", ""},
		{"yyyy-MM-dd", "2000-02-29", "2000-02-29T00:00:00Z"},
		{"yyyy-MM-dd", "2020-04-31", ""},
		{"yyyy-MM-dd", "2020-01-01 ", ""},
		{"yyyy-MM-dd", "", ""},
		{"yyyy", "0", "0000-01-01T00:00:00Z"},
		{"yyyy", "10000", ""},
		{"yyyy", "-1", ""},
		{"yyyy Z", "0000 +01", ""},
		{"yyyy G", "2020 ad", "2020-01-01T00:00:00Z"},
		{"YYYY G", "2020 BC", ""},
		{"yy", "45", "2045-01-01T00:00:00Z"},
		{"yy", "46", "1946-01-01T00:00:00Z"},
		{"yy", "1812", "1812-01-01T00:00:00Z"},
		{"yyMMdd", "991231", "1999-12-31T00:00:00Z"},
		{"yyyy.DDD", "2024.366", "2024-12-31T00:00:00Z"},
		{"yyyy.DDD", "2023.366", ""},
		{"xxxx-'W'ww-e", "2020-W53-7", "2021-01-03T00:00:00Z"},
		{"xxxx-'W'ww", "2025-W01", "2024-12-30T00:00:00Z"},
		{"xxxx-'W'ww", "2021-W53", ""},
		{"EEE d MMM yyyy", "Wednesday 3 Jan. 2024", "2024-01-03T00:00:00Z"},
		{"EEE d MMM yyyy", "Fri 3 Jan 2024", "2024-01-05T00:00:00Z"},
		{"EEE d MMM", "Fri 3 Jan", "2026-01-03T00:00:00Z"},
		{"d.MMM.yyyy", "3.Jan.2024", "2024-01-03T00:00:00Z"},
		{"d.MMM.yyyy", "3.Jan..2024", "2024-01-03T00:00:00Z"},
		{"MMM  d", "Mar  5", "2026-03-05T00:00:00Z"},
		{"MMM dd", "Mar  5", ""},
		{"yyyy h a", "2020 12 am", "2020-01-01T00:00:00Z"},
		{"yyyy h a", "2020 12 PM", "2020-01-01T12:00:00Z"},
		{"yyyy h a", "2020 13 PM", ""},
		{"yyyy K a", "2020 11 PM", "2020-01-01T23:00:00Z"},
		{"yyyy k", "2020 24", "2020-01-01T00:00:00Z"},
		{"yyyy H", "2020 24", ""},
		{"'['yyyy 'o''clock']", "[2020 o'clock]", "2020-01-01T00:00:00Z"},
		{"yyyy z", "2020 PST", "2020-01-01T08:00:00Z"},
		{"yyyy z", "2020 XYZ", ""},
		{"ZZZ-yyyy", "America/Port-au-Prince-2020", "2020-01-01T05:00:00Z"},
		{"yyyy ZZZ", "2020 Etc/GMT+10", "2020-01-01T10:00:00Z"},
		{"yyyy ZZZ", "2020 Mars/Olympus", ""},
		{"ISO8601", "1969-12-31 23:59:59,9999", "1969-12-31T23:59:59.999Z"},
		{"UNIX", "2147483647.9999", "2038-01-19T03:14:07.999Z"},
		{"UNIX", "2147483648", ""},
		{"UNIX", "-1.5", "1969-12-31T23:59:58.5Z"},
		{"UNIX", "1e9", ""},
		{"UNIX", "1.", ""},
		{"UNIX", "", ""},
		{"UNIX_MS", "1000000000123", "2001-09-09T01:46:40.123Z"},
		{"UNIX_MS", "1000.5", ""},
		{"UNIX_MS", "253402300800000", ""},
		{"UNIX_MS", "18446744073709551617", ""},
		{"TAI64N", "@400000000000000b3b9ac9ff", "1970-01-01T00:00:01.999Z"},
		{"TAI64N", "400000000000000A00000000", "1970-01-01T00:00:00Z"},
		{"TAI64N", "400000000000000a3b9aca00", ""},
		{"TAI64N", "@4000", ""},
	} {
		if got := shown(mustParser(t, c[0], "").Parse(c[1], false, time.UTC, now)); got != c[2] {
			t.Errorf("%q as %s: got %q, want %q", c[1], c[0], got, c[2])
		}
	}
}

func TestParseNumbers(t *testing.T) {
	for _, c := range [][3]string{
		{"UNIX", "1.000000001001E+9", "2001-09-09T01:46:41.001Z"},
		{"UNIX", "15e-1", "1970-01-01T00:00:01.5Z"},
		{"UNIX", "0e999999999", "1970-01-01T00:00:00Z"},
		{"UNIX", "1e999999999", ""},
		{"UNIX_MS", "1e12", "2001-09-09T01:46:40Z"},
		{"UNIX_MS", "1001.9", "1970-01-01T00:00:01.001Z"},
		{"yyyy", "2020", ""},
		{"ISO8601", "2020", ""},
	} {
		if got := shown(mustParser(t, c[0], "").Parse(c[1], true, nil, time.Time{})); got != c[2] {
			t.Errorf("%s as %s: got %q, want %q", c[1], c[0], got, c[2])
		}
	}
}

func TestParseGuessesYear(t *testing.T) {
	p := mustParser(t, "MMM d HH:mm", "")
	for _, c := range [][4]string{
		{"2031-01-01T00:02:00Z", "UTC", "Dec 31 23:59", "2030-12-31T23:59:00Z"},
		{"2030-12-31T23:59:00Z", "UTC", "Jan 1 00:01", "2031-01-01T00:01:00Z"},
		{"2030-12-31T20:00:00Z", "Asia/Tokyo", "Jan 1 05:00", "2030-12-31T20:00:00Z"},
		{"2031-02-01T00:00:00Z", "UTC", "Dec 31 00:00", "2031-12-31T00:00:00Z"},
		{"2028-03-01T00:00:00Z", "UTC", "Feb 29 12:00", "2028-02-29T12:00:00Z"},
		{"2029-03-01T00:00:00Z", "UTC", "Feb 29 12:00", "2029-02-28T12:00:00Z"},
		{"2029-03-01T00:00:00Z", "UTC", "Feb 30 12:00", ""},
		{"2025-04-01T00:00:00Z", "Europe/Paris", "Mar 26 02:30", "2025-03-26T01:30:00Z"},
		{"2025-04-01T00:00:00Z", "Europe/Paris", "Mar 30 02:30", ""},
	} {
		if got := shown(p.Parse(c[2], false, mustZone(t, c[1]), mustTime(t, c[0]))); got != c[3] {
			t.Errorf("%q: got %q", c, got)
		}
	}
}

func TestParseLocales(t *testing.T) {
	for _, c := range [][4]string{
		{"fr_FR", "EEE d MMM yyyy", "mar. 6 FÉVR. 2024", "2024-02-06"},
		{"fr", "d MMM yyyy", "6 fe\u0301vrier 2024", "2024-02-06"},
		{"fr-CA", "d MMM yyyy", "6 August 2024", "2024-08-06"},
		{"de_DE.UTF-8", "d. MMMM yyyy", "6. Mrz 2024", "2024-03-06"},
		{"tr", "d MMMM yyyy", "6 NİSAN 2024", "2024-04-06"},
		{"tr", "d MMMM yyyy", "6 ARALIK 2024", "2024-12-06"},
		{"el", "d MMMM yyyy", "6 ΜΑΡΤΙΟΣ 2024", "2024-03-06"},
		{"RU", "d MMMM yyyy", "6 Января 2024", "2024-01-06"},
		{"ja", "yyyy年MMMd日(E)", "2024年11月6日(水)", "2024-11-06"},
		{"zh-Hans-CN", "yyyy MMMM d", "2024 十二月 6", "2024-12-06"},
		{"ko", "yyyy MMM d a", "2024 1월 6 오전", "2024-01-06"},
	} {
		if got := shown(mustParser(t, c[1], c[0]).Parse(c[2], false, nil, time.Time{})); got != c[3]+"T00:00:00Z" {
			t.Errorf("%q: got %q", c, got)
		}
	}
}

func TestEveryNameMeansItsOwnNumber(t *testing.T) {
	en := english()
	for code, lang := range languages() {
		for _, lists := range [][2]string{{lang.months, en.months}, {lang.weekdays, en.weekdays}, {lang.halfDays, en.halfDays}} {
			if strings.Count(lists[0], "|") != strings.Count(lists[1], "|") {
				t.Errorf("%s: wrong number of entries in %s", code, lists[0])
			}
			table := newNameTable(lists[:]...)
			for _, list := range lists {
				for i, entry := range strings.Split(list, "|") {
					for name := range strings.SplitSeq(entry+","+strings.ToUpper(entry), ",") {
						if value, end := table.scan(name, 0); value != i+1 || end != len(name) {
							t.Errorf("%s: %q is %d, want %d", code, name, value, i+1)
						}
					}
				}
			}
		}
	}
}

func TestNewParserErrors(t *testing.T) {
	for _, c := range [][3]string{
		{"yyyy-MM-ddTHH", "", `letter "T"`},
		{"", "", "empty"},
		{"zzzz", "", "cannot be parsed"},
		{strings.Repeat("-", 2000), "", "longer than"},
		{"UNIX", "tlh", `unknown locale "tlh"`},
	} {
		if _, err := NewParser(c[0], c[1]); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%.20q: got %v, want %q", c[0], err, c[2])
		}
	}
}

func TestShortNamesHoldAllEnglishOnes(t *testing.T) {
	for _, list := range []string{english().months, english().weekdays} {
		short := newShortNames(newNameTable(list))
		for i, entry := range strings.Split(list, "|") {
			if value, ok := short.find(entry[:3]); !ok || int(value) != i+1 {
				t.Errorf("%s is %d, %v", entry[:3], value, ok)
			}
		}
	}
}
