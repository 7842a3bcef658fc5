package tap

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"
)

// Visible writes as JSON escapes the characters that would steer a terminal, turn
// the text around, or not be seen. Compact JSON keeps its meaning.
func Visible(text string) string {
	if !strings.ContainsFunc(text, isHidden) {
		return text
	}
	var shown []byte
	for _, r := range text {
		if !isHidden(r) {
			shown = append(shown, string(r)...)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			shown = fmt.Appendf(shown, `\u%04x`, unit)
		}
	}
	return string(shown)
}

func isHidden(r rune) bool {
	isPlain := ' ' <= r && r <= '~'
	return !isPlain && unicode.In(r, unicode.Cc, unicode.Cf, unicode.Z, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

func isRightToLeft(r rune) bool {
	return unicode.In(r, unicode.Hebrew, unicode.Arabic, unicode.Syriac, unicode.Thaana, unicode.Nko, unicode.Samaritan, unicode.Mandaic, unicode.Adlam)
}
