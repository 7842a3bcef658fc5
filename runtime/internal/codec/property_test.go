package codec

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
)

// frameWhole is the plain way to frame text, which the source holds in an encoding from offset on.
func frameWhole(text, delimiter string, limit, offset int, encodedSize func(string) int) (records []string) {
	for text != "" {
		raw, rest, _ := strings.Cut(text, delimiter)
		line, _ := unicode.UTF8.NewDecoder().String(raw)
		if delimiter == "\n" {
			line = strings.TrimSuffix(line, "\r")
		}
		if end := limit; len(line) > limit {
			for !utf8.ValidString(line[:end]) {
				end--
			}
			records = append(records, cut(offset, line[:end]))
		} else {
			records = append(records, fmt.Sprintf("%d:%s", offset, line))
		}
		text, offset = rest, offset+encodedSize(raw+delimiter)
	}
	return records
}

func lineOptions(delimiter string, limit int) string {
	return fmt.Sprintf(`{"delimiter":%s,"max_event_bytes":%d}`, event.AppendQuoted(nil, delimiter), limit)
}

func TestAnySplitGivesTheSameRecords(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a", "b", "ab", "\n", "\r", "\r\n", "é", "ਅĀ", "😀", "0123456789", "\xFF", "\xF0\x9F", "\x80"}
	encodings := []encoding.Encoding{
		encoding.Nop, unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
	}
	for round := range 6000 {
		encode := func(text string) string {
			encoded, _ := encodings[round%3].NewEncoder().String(text)
			return encoded
		}
		usable := pieces
		if round%6 != 0 {
			usable = pieces[:len(pieces)-3]
		}
		var text string
		for range random.IntN(40) {
			text += usable[random.IntN(len(usable))]
		}
		delimiter, limit := []string{"\n", "\n", "aba", "é", "\r\n"}[random.IntN(5)], 1+random.IntN(30)
		mark, longest := encode("\ufeff"), 1+random.IntN(60)
		got := decode(t, decoding(t, "line", lineOptions(delimiter, limit)), mark+encode(text), func() int { return random.IntN(longest + 1) })
		want := frameWhole(text, delimiter, limit, len(mark), func(s string) int { return len(encode(s)) })
		if !slices.Equal(got, want) {
			t.Fatalf("%q after %q, by %q up to %d:\n got %q\nwant %q", text, mark, delimiter, limit, got, want)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add("a\r\nna\xC3\xAFve\xFF\n\n0123456789", uint8(3), uint8(5))
	f.Fuzz(func(t *testing.T, text string, readSize, limit uint8) {
		text = strings.ReplaceAll(text, "\x00", "0") // frameWhole does not skip NULs
		d := decoding(t, "line", lineOptions("\n", int(limit)+1))
		next := func() int { return int(readSize) + 1 }
		want := frameWhole(text, "\n", int(limit)+1, 3, func(s string) int { return len(s) })
		if got := decode(t, d, "\ufeff"+text, next); !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
		decode(t, d, "\xFF\xFE"+text, next)
	})
}
