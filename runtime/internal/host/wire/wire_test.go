package wire

import (
	"bytes"
	"testing"
	"unicode/utf8"
)

func TestIsTextSeesEveryByte(t *testing.T) {
	for size := range 40 {
		for at := range size + 1 {
			for _, odd := range []string{"", "é", "\xff", "\xc3"} {
				text := bytes.Repeat([]byte("a"), size)
				copy(text[at:], odd)
				if IsText(text) != utf8.Valid(text) {
					t.Errorf("IsText(%q) = %t", text, IsText(text))
				}
			}
		}
	}
}
