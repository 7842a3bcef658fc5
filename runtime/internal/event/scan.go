package event

import (
	"encoding/binary"
	"math/bits"
	"unsafe"
)

// nextSpecial returns the position, at or after i, of the first byte that a
// JSON string cannot hold as it is (a quote, backslash or control), or len(text).
func nextSpecial(text string, i int) int {
	const (
		ones  = 0x0101010101010101
		highs = 0x8080808080808080
	)
	bytes := unsafe.Slice(unsafe.StringData(text), len(text))
	for ; i+8 <= len(bytes); i += 8 {
		word := binary.LittleEndian.Uint64(bytes[i:])
		// Flipping bit 1 maps '"' to 0x20 and keeps controls below it, so one subtraction finds both.
		found := ((word ^ ones*0x02) - ones*0x21) | ((word ^ ones*'\\') - ones)
		if found &= ^word & highs; found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
	for ; i < len(bytes); i++ {
		if c := bytes[i]; c < ' ' || c == '"' || c == '\\' {
			break
		}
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

// numberEnd returns the end of the JSON number that starts at i, or -1.
func numberEnd(text string, i int) int {
	if i < len(text) && text[i] == '-' {
		i++
	}
	end := skipDigits(text, i)
	if end == i || text[i] == '0' && end > i+1 {
		return -1
	}
	if end < len(text) && text[end] == '.' {
		if i, end = end+1, skipDigits(text, end+1); end == i {
			return -1
		}
	}
	if end < len(text) && text[end]|0x20 == 'e' {
		i = end + 1
		if i < len(text) && (text[i] == '+' || text[i] == '-') {
			i++
		}
		if end = skipDigits(text, i); end == i {
			return -1
		}
	}
	return end
}

// IsNumber reports whether text spells a JSON number.
func IsNumber(text string) bool { return numberEnd(text, 0) == len(text) }
