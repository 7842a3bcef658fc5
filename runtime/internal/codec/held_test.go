package codec

import (
	"slices"
	"testing"

	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
)

func TestHeldCountsWhatIsUnfinishedAndTrimKeepsIt(t *testing.T) {
	for _, test := range []struct {
		codec, options, start, rest string
		held                        int
	}{
		{"line", `{}`, "whole\nhal", "f\n", 3},
		{"json", `{}`, `{"a":1}{"b"`, ":2}", 4},
		{"multiline", `{"pattern":"^ ","what":"previous"}`, "a\nb\n c\n d", "\n", 6},
		{"csv", `{}`, "a,b\nc,d\n\"e\n", "f\",g\n", 2},
	} {
		d, got := decoding(t, test.codec, test.options), &collector{t: t}
		decoder := d.NewDecoder(&record.Source{}, got.emit)
		if err := decoder.Decode([]byte(test.start)); err != nil || decoder.Held() != test.held {
			t.Errorf("%s: holds %d, want %d (%v)", test.codec, decoder.Held(), test.held, err)
		}
		decoder.Trim()
		if decoder.Decode([]byte(test.rest)) != nil || decoder.Finish() != nil || decoder.Held() != 0 {
			t.Errorf("%s: holds %d at the end", test.codec, decoder.Held())
		}
		if want := decode(t, d, test.start+test.rest, func() int { return 100 }); !slices.Equal(got.records, want) {
			t.Errorf("%s: got %q, want %q", test.codec, got.records, want)
		}
	}
}
