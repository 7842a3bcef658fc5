package timefmt

import (
	"strings"
	"testing"
)

func mustFormatter(t testing.TB, layout string, dialect Dialect) *Formatter {
	t.Helper()
	f, err := NewFormatter(layout, dialect)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func TestFormatter(t *testing.T) {
	sunday := mustTime(t, "2024-12-29T02:04:05.012345678+02:00")
	for _, c := range []struct {
		dialect      Dialect
		layout, want string
	}{
		{Joda, "YYYY.MM.dd yy G C", "2024.12.29 24 AD 20"},
		{Joda, "xxxx-'W'ww-e D", "2024-W52-7 364"},
		{Joda, "E EEEE MMM MMMMM", "Sun Sunday Dec December"},
		{Joda, "H k K h a m:ss", "0 24 0 12 AM 4:05"},
		{Joda, "S SSS SSSSSS", "0 012 012000"},
		{Joda, "Z ZZ ZZZ z", "+0000 +00:00 UTC UTC"},
		{Joda, "['it''s' '']", "[it's ']"},
		{Joda, "%s", "1735430645"},
		{JavaTime, "yyyy uu YYYY-ww-e W F", "2024 24 2025-01-1 5 5"},
		{JavaTime, "QQ QQQ QQQQ LLL MMMMM ccc GGGG", "04 Q4 4th quarter Dec D Sun Anno Domini"},
		{JavaTime, "SSSSSS n A N", "012345 12345678 245012 245012345678"},
		{JavaTime, "X xxx Z VV O", "Z +00:00 +0000 Z GMT"},
		{JavaTime, "ppH:mm[:ss]", " 0:04:05"},
	} {
		if got := string(mustFormatter(t, c.layout, c.dialect).Append([]byte(">"), sunday)); got != ">"+c.want {
			t.Errorf("%s: got %q, want %q", c.layout, got[1:], c.want)
		}
	}
}

func TestNewFormatterErrors(t *testing.T) {
	for _, c := range []struct {
		dialect      Dialect
		layout, want string
	}{
		{Joda, "uuuu", `letter "u"`},
		{JavaTime, "T", `letter "T"`},
		{JavaTime, "ddd", `no field "ddd"`},
		{JavaTime, "'open", "not closed"},
		{JavaTime, "d]", "no ["},
		{JavaTime, "#", "reserved"},
		{JavaTime, "p", "pads"},
	} {
		if _, err := NewFormatter(c.layout, c.dialect); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.layout, err, c.want)
		}
	}
}
