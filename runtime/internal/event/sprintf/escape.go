package sprintf

import "strings"

// Escape says how a field's text is kept from changing the meaning of the text around it.
type Escape uint8

const (
	// Verbatim escapes nothing.
	Verbatim Escape = iota
	// PathSegment keeps a field within one name of a file path.
	PathSegment
	// URLPart keeps a field within one path segment or query value of a URL.
	URLPart
)

// apply percent-encodes what is unsafe in dst[start:].
func (e Escape) apply(dst []byte, start int) []byte {
	const hex = "0123456789ABCDEF"
	if e == Verbatim {
		return dst
	}
	end := len(dst)
	// Dots alone could, with their neighbours, spell the parent folder.
	onlyDots := strings.Trim(string(dst[start:]), ".") == ""
	for _, c := range dst[start:end] {
		if onlyDots || e.isUnsafe(c) {
			dst = append(dst, '%', hex[c>>4], hex[c&15])
		} else {
			dst = append(dst, c)
		}
	}
	return append(dst[:start], dst[end:]...)
}

func (e Escape) isUnsafe(c byte) bool {
	if e == PathSegment {
		return c < ' ' || c == 0x7f || c == '/' || c == '\\' || c == '%'
	}
	isAlphanumeric := c|0x20 >= 'a' && c|0x20 <= 'z' || c >= '0' && c <= '9'
	return !isAlphanumeric && strings.IndexByte("-._~", c) < 0
}
