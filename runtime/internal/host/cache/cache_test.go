package cache

import (
	"bytes"
	"strings"
	"testing"
)

func TestBounds(t *testing.T) {
	c, _ := new(Set).Open("c", 3, 4*entryOverhead)
	put := func(key, value string, expires int64) { c.Put([]byte(key), []byte(value), expires) }
	want := func(keys, values string) {
		t.Helper()
		if got := strings.Join(c.Get(nil, bytes.SplitSeq([]byte(keys), []byte(",")), 5), ","); got != values {
			t.Errorf("%s: got %s, want %s", keys, got, values)
		}
	}
	put("a", "1", 9)
	put("b", "2", 9)
	put("c", "3", 5)
	want("b,a,c", "2,1,")
	put("d", "4", 9)
	put("e", "5", 9)
	want("a,b,d,e", "1,,4,5")

	large := strings.Repeat("x", entryOverhead)
	put("f", large, 9)
	want("a,d,e,f", ",,5,"+large)
	put("e", strings.Repeat(large, 4), 9)
	want("e,f", ","+large)
}
