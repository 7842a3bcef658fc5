// Package letters changes case as Ruby does.
package letters

import (
	"unicode"
	"unicode/utf8"
)

// AppendUpper appends text in upper case.
func AppendUpper(dst, text []byte) []byte {
	for i := 0; i < len(text); {
		if c := text[i]; c < utf8.RuneSelf {
			if c-'a' < 26 {
				c -= 'a' - 'A'
			}
			dst, i = append(dst, c), i+1
			continue
		}
		r, size := utf8.DecodeRune(text[i:])
		i += size
		if longUpper(r) != "" {
			dst = append(dst, longUpper(r)...)
		} else {
			dst = utf8.AppendRune(dst, unicode.ToUpper(r))
		}
	}
	return dst
}

// AppendLower appends text in lower case.
func AppendLower(dst, text []byte) []byte {
	for i := 0; i < len(text); {
		if c := text[i]; c < utf8.RuneSelf {
			if c-'A' < 26 {
				c += 'a' - 'A'
			}
			dst, i = append(dst, c), i+1
			continue
		}
		r, size := utf8.DecodeRune(text[i:])
		i += size
		if r == 'İ' {
			dst = append(dst, "i\u0307"...)
		} else {
			dst = utf8.AppendRune(dst, unicode.ToLower(r))
		}
	}
	return dst
}

// AppendCapitalized appends text with only its first letter raised.
func AppendCapitalized(dst, text []byte) []byte {
	if len(text) == 0 {
		return dst
	}
	r, size := utf8.DecodeRune(text)
	switch long := longUpper(r); {
	case r == 'ŉ': // its capital comes second
		dst = append(dst, long...)
	case long != "":
		_, first := utf8.DecodeRuneInString(long)
		dst = AppendLower(append(dst, long[:first]...), []byte(long[first:]))
	default:
		dst = utf8.AppendRune(dst, unicode.ToTitle(r))
	}
	return AppendLower(dst, text[size:])
}

// longUpper covers the Latin and modern Greek and Armenian letters whose upper
// case is several characters, which package unicode leaves as they are.
func longUpper(r rune) string {
	switch r {
	case 'ß':
		return "SS"
	case 'ŉ':
		return "\u02bcN"
	case 'ǰ':
		return "J\u030c"
	case '\u0390':
		return "\u0399\u0308\u0301"
	case '\u03b0':
		return "\u03a5\u0308\u0301"
	case 'և':
		return "ԵՒ"
	case 'ẖ':
		return "H\u0331"
	case 'ẗ':
		return "T\u0308"
	case 'ẘ':
		return "W\u030a"
	case 'ẙ':
		return "Y\u030a"
	case 'ẚ':
		return "A\u02be"
	case 'ﬀ':
		return "FF"
	case 'ﬁ':
		return "FI"
	case 'ﬂ':
		return "FL"
	case 'ﬃ':
		return "FFI"
	case 'ﬄ':
		return "FFL"
	case 'ﬅ', 'ﬆ':
		return "ST"
	}
	return ""
}
