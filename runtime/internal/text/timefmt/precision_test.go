package timefmt

import (
	"errors"
	"testing"
	"time"
)

func TestPrecision(t *testing.T) {
	for _, c := range []struct {
		format, text string
		isNumber     bool
	}{
		{"UNIX", "1741079411.250123456789", false},
		{"UNIX_MS", "1741079411250.123456", true},
		{"UNIX_US", "1.741079411250123456e15", true},
		{"UNIX_NS", "1741079411250123456", false},
		{"UNIX_NS", "1741079411250123456", true},
		{"ISO8601", "2025-03-04T10:10:11.250123456+01:00", false},
		{"TAI64N", "@4000000067c6c37d0ee894c0", false},
		{"yyyy-MM-dd HH:mm:ss.SSSSSSSSS", "2025-03-04 09:10:11.250123456", false},
	} {
		p, err := NewParser(c.format, "")
		if err != nil {
			t.Fatal(err)
		}
		for decimals, want := range map[int]string{3: "250Z", 6: "250123Z", 9: "250123456Z"} {
			got, _ := p.ParseDecimals(c.text, c.isNumber, nil, time.Time{}, decimals)
			if text := string(AppendTimestamp(nil, got)); text != "2025-03-04T09:10:11."+want {
				t.Errorf("%s of %s with %d decimals: got %s", c.format, c.text, decimals, text)
			}
		}
	}
}

func TestEachEpochUnitLeavesFinerCountsToTheNext(t *testing.T) {
	counts := []string{"1741079411", "1741079411000", "1741079411000000", "1741079411000000000"}
	for i, format := range []string{"UNIX", "UNIX_MS", "UNIX_US", "UNIX_NS"} {
		p, _ := NewParser(format, "")
		for j, count := range counts[i:] {
			if got, ok := p.Parse(count, true, nil, time.Time{}); ok != (j == 0) || ok && got.Unix() != 1741079411 {
				t.Errorf("%s of %s: got %v, %v", format, count, got, ok)
			}
		}
	}
}

func TestStrftimeIsRefusedWithItsJodaSpelling(t *testing.T) {
	for format, want := range map[string]string{
		"%Y-%m-%d":               "yyyy-MM-dd",
		"%Y%m%d":                 "yyyyMMdd",
		"%d/%b/%Y:%H:%M:%S %z":   "dd/MMM/yyyy:HH:mm:ss Z",
		"%Y-%m-%dT%H:%M:%S.%fZ":  "yyyy-MM-dd'T'HH:mm:ss.SSSSSS'Z'",
		"%FT%T.%3N%:z":           "yyyy-MM-dd'T'HH:mm:ss.SSSZZ",
		"[%-d %B] at %l:%M %p":   "[dd MMMM] 'at' h:mm a",
		"%Y-%m-%d'T'%H:%M":       "yyyy-MM-dd'T'HH:mm",
		"%s":                     "UNIX",
		"week %U of the year %Y": "",
	} {
		_, err := NewParser(format, "")
		var refusal *StrftimeError
		if !errors.As(err, &refusal) || refusal.Joda != want {
			t.Errorf("%s: got %v, want %q", format, err, want)
		} else if _, err := NewParser(want, ""); want != "" && err != nil {
			t.Errorf("%s: the advice is refused: %v", format, err)
		}
	}
	for _, format := range []string{"yyyy-MM-dd%20HH:mm", "yyyy%MM%dd", "'%Y' yyyy", "'%'d MMM", "HH:mm %"} {
		if _, err := NewParser(format, ""); err != nil {
			t.Errorf("%s: %v", format, err)
		}
	}
}
