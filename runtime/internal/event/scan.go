package event

import (
	"encoding/binary"
	"math/bits"
	"unsafe"
)

const wordSize = 8

// wordAt needs a whole word at i.
func wordAt(text string, i int) uint64 {
	return binary.LittleEndian.Uint64((*[wordSize]byte)(unsafe.Add(unsafe.Pointer(unsafe.StringData(text)), i))[:])
}

// specials sets the high bit of the first byte of word that a JSON string cannot
// hold as it is (a quote, backslash or control), and of none before it.
func specials(word uint64) uint64 {
	const ones = 0x0101010101010101
	// Flipping bit 1 maps '"' to 0x20 and keeps controls below it, so one subtraction finds both.
	return (((word ^ ones*0x02) - ones*0x21) | ((word ^ ones*'\\') - ones)) &^ word & (ones * 0x80)
}

func isSpecial(c byte) bool { return c < ' ' || c == '"' || c == '\\' }

// nextSpecial returns the position of the first special byte at or after i, or len(text).
func nextSpecial(text string, i int) int {
	for ; i+wordSize <= len(text); i += wordSize {
		if found := specials(wordAt(text, i)); found != 0 {
			return i + bits.TrailingZeros64(found)>>3
		}
	}
	for i < len(text) && !isSpecial(text[i]) {
		i++
	}
	return i
}

func skipSpace(text string, i int) int {
	for i < len(text) && text[i] <= ' ' && (text[i] == ' ' || text[i] == '\n' || text[i] == '\t' || text[i] == '\r') {
		i++
	}
	return i
}

func skipDigits(text string, i int) int {
	for i < len(text) && text[i]-'0' <= 9 {
		i++
	}
	return i
}

// decimalEnd is numberEnd without the exponent.
func decimalEnd(text string, i int) int {
	if i < len(text) && text[i] == '-' {
		i++
	}
	end := skipDigits(text, i)
	if end == i || text[i] == '0' && end > i+1 {
		return -1
	}
	if end < len(text) && text[end] == '.' {
		i, end = end+1, skipDigits(text, end+1)
		if end == i {
			return -1
		}
	}
	return end
}

// numberEnd returns the end of the JSON number that starts at i, or -1.
func numberEnd(text string, i int) int {
	end := decimalEnd(text, i)
	if end >= 0 && end < len(text) && text[end]|0x20 == 'e' {
		i = end + 1
		if i < len(text) && (text[i] == '+' || text[i] == '-') {
			i++
		}
		end = skipDigits(text, i)
		if end == i {
			return -1
		}
	}
	return end
}

// IsNumber reports whether text spells a JSON number.
func IsNumber(text string) bool { return numberEnd(text, 0) == len(text) }

// copyUntilSpecialPlain copies text up to its first special byte, and returns how many bytes that is.
// It needs room for all of text, and may overwrite that room.
func copyUntilSpecialPlain(to []byte, text string) int {
	from := unsafe.Slice(unsafe.StringData(text), len(text))
	if last := len(from) - wordSize; last >= 0 {
		// The last word overlaps the one before.
		for n := 0; n < len(from); n += wordSize {
			at := min(n, last)
			word := wordAt(text, at)
			binary.LittleEndian.PutUint64(to[at:], word)
			if found := specials(word); found != 0 {
				return at + bits.TrailingZeros64(found)>>3
			}
		}
		return len(from)
	}
	n := 0
	for ; n < len(from) && !isSpecial(from[n]); n++ {
		to[n] = from[n]
	}
	return n
}
