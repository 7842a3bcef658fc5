package journal

import (
	"encoding/binary"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

func sized(name, value string) string {
	return name + "\n" + string(binary.LittleEndian.AppendUint64(nil, uint64(len(value)))) + value + "\n"
}

func events(r io.Reader, limit int) (found []string, err error) {
	entries := newExportReader(r, limit)
	for {
		e, err := entries.next()
		if err != nil {
			return found, err
		}
		e.fit(limit)
		found = append(found, string(e.appendJSON(nil)))
	}
}

func TestEntriesBecomeEvents(t *testing.T) {
	const limit = 100
	for name, c := range map[string]struct{ fields, want string }{
		"plain": {"__REALTIME_TIMESTAMP=1000001\nMESSAGE=a=b\nE=\n",
			`{"@timestamp":"1970-01-01T00:00:01.000001Z","message":"a=b","journald":{"E":"","__CURSOR":"c","__REALTIME_TIMESTAMP":"1000001"}}`},
		"repeated": {"R=2\nA=x\n" + sized("R", "\xff") + "R=1\n", `{"journald":{"A":"x","R":["2",{"base64":"/w=="},"1"],"__CURSOR":"c"}}`},
		"lines":    {sized("MESSAGE", "a\r\n\n__CURSOR=b"), `{"message":"a\r\n\n__CURSOR=b","journald":{"__CURSOR":"c"}}`},
		"binary message": {sized("MESSAGE", "a\xff"),
			"{\"message\":\"a\uFFFD\"," + `"journald":{"MESSAGE":{"base64":"Yf8="},"__CURSOR":"c"}}`},
		"two messages": {"MESSAGE=a\nMESSAGE=b\n", `{"message":"a","journald":{"MESSAGE":["a","b"],"__CURSOR":"c"}}`},
		"at the limit": {"MESSAGE=" + strings.Repeat("m", 99) + "\n", `{"message":"` + strings.Repeat("m", 99) + `","journald":{"__CURSOR":"c"}}`},
		"over the limit": {sized("B", strings.Repeat("b", 1e5)) + "MESSAGE=" + strings.Repeat("é", 1e5) + "\nZ=z\n",
			`{"message":"` + strings.Repeat("é", 24) + `","journald":{"B":"` + strings.Repeat("b", 49) + `","Z":"z","__CURSOR":"c"},"tags":["_truncated"]}`},
	} {
		text := strings.Repeat("__CURSOR=c\n"+c.fields+"\n", 2)
		for _, r := range []io.Reader{strings.NewReader(text), iotest.OneByteReader(strings.NewReader(text))} {
			if got, err := events(r, limit); !isEnd(err) || len(got) != 2 || got[0] != c.want || got[1] != c.want {
				t.Errorf("%s: got %s, %v; want twice %s", name, got, err, c.want)
			}
		}
	}
}

func TestPartOfAnEntryIsNoEvent(t *testing.T) {
	text := "__CURSOR=c\nA=1\n" + sized("B", "\n\n") + "\n"
	for end := range len(text) {
		if got, err := events(strings.NewReader(text[:end]), 100); len(got) > 0 || !isEnd(err) {
			t.Errorf("%q gave %s, %v", text[:end], got, err)
		}
	}
}

func TestAnEntryThatBreaksOffLeavesTheNextWhole(t *testing.T) {
	got, _ := events(strings.NewReader("__CURSOR=c\nA=1\n__CURSOR=d\nA=2\n\n"), 100)
	if len(got) != 2 || !strings.Contains(got[0], "_truncated") || got[1] != `{"journald":{"A":"2","__CURSOR":"d"}}` {
		t.Errorf("got %s", got)
	}
}

func TestOtherOutputIsAnError(t *testing.T) {
	for _, text := range []string{"-- No entries --\n", "\n", "A=1\n\n", strings.Repeat("x", 1e5)} {
		if got, err := events(strings.NewReader(text), 100); len(got) > 0 || isEnd(err) {
			t.Errorf("%.20q gave %s, %v", text, got, err)
		}
	}
}

func TestBadFiltersAreRefused(t *testing.T) {
	for _, matches := range [][]string{{"--since=x"}, {"a=1"}, {"A"}, {"=1"}, {"__CURSOR=c"}, {"/bin/sh"}, {"+", "A=1"}, {"A=1", "+"}, {"A=1", "+", "+", "B=1"}} {
		if _, err := NewFilter(nil, matches); err == nil {
			t.Errorf("matches %q were taken", matches)
		}
	}
	for _, unit := range []string{"", "a["} {
		if _, err := NewFilter([]string{unit}, nil); err == nil {
			t.Errorf("unit %q was taken", unit)
		}
	}
}
