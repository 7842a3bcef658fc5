package event

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestFindingMembersAgreesWithThePlainCode(t *testing.T) {
	random, full := rand.New(rand.NewPCG(5, 6)), 0
	for range 5000 {
		text := "{"
		for range random.IntN(2 * maxSpans) {
			text += `"` + "abcdéfghi"[random.IntN(3):2+random.IntN(9)] + pick(random, `":`, `":`, `": `) +
				pick(random, "0", "17", "-2.50", "null", "true", "false", `""`, `"é"`, `"`+strings.Repeat("v", random.IntN(150))+`"`) + pick(random, ",", ",", ", ")
		}
		for range random.IntN(4) {
			at := random.IntN(len(text))
			text = text[:at] + pick(random, "", `"`, `\`, " ", "0", "-", ".", "e", "E", ",", ":", "{", "}", "[", "]", "\x00", "\x02", "\x1f", "\xa2") + text[min(at+random.IntN(2), len(text)):] + "}"
		}
		// What follows the cut would change the result if it were read.
		text = text[:len(text)-random.IntN(min(len(text), 12))]
		for _, i := range []int{1, len(text), random.IntN(len(text)), strings.LastIndex(text[:random.IntN(len(text))], `,"`) + 1} {
			var got, want [maxSpans]span
			n, end := findMembers(text, i, &got)
			m, wantEnd := findMembersPlain(text, i, &want)
			if !slices.Equal(got[:n], want[:m]) || end != wantEnd {
				t.Fatalf("%q from %d: got %v to %d, want %v to %d", text, i, got[:n], end, want[:m], wantEnd)
			}
			full += n / maxSpans
		}
	}
	if full < 100 {
		t.Errorf("only %d texts filled the spans", full)
	}
}

func TestCopyingStopsAtTheFirstSpecialByte(t *testing.T) {
	for _, copyUntil := range []func([]byte, string) int{copyUntilSpecial, copyUntilSpecialPlain} {
		for size := 1; size < 50; size++ {
			for at := range size {
				for c := range 256 {
					text := []byte(strings.Repeat("é#", size))[:size]
					text[at] = byte(c)
					want := size
					if isSpecial(byte(c)) {
						want = at
					}
					to := make([]byte, size+1)
					if n := copyUntil(to[:size], View(text)); n != want || string(to[:n]) != string(text[:n]) || to[size] != 0 {
						t.Fatalf("%q: copied %d bytes, as %q", text, n, to)
					}
				}
			}
		}
	}
}

func TestEscapesAroundTheEndOfAPiece(t *testing.T) {
	a := NewArena()
	for size := unescapePiece - 3; size < unescapePiece+3; size++ {
		run := strings.Repeat("x", size)
		for _, text := range []string{`"` + run + `\n"`, `"\n` + run + `"`, `"\n` + run + run + `\t"`, `"\n` + run} {
			compareJSON(t, a, text)
		}
	}
}

func TestShortTextsAreQuotedAsLongOnesAre(t *testing.T) {
	for size := 1; size <= 2*wordSize+1; size++ {
		for at := range size {
			for c := range 256 {
				text := []byte("abcdefghijklmnopq"[:size])
				text[at] = byte(c)
				got, want := AppendQuoted(make([]byte, 1, 32), View(text)), appendEscaped([]byte{0}, View(text))
				if !slices.Equal(got, want) {
					t.Fatalf("got %q, want %q", got, want)
				}
			}
		}
	}
}
