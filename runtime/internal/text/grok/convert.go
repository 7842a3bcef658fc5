package grok

import (
	"strconv"
	"strings"

	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
)

// Convert returns a capture's value, which may alias text. Numbers are read as in Ruby, which grok
// users expect: leading space is skipped, what follows is ignored, and text with no number is 0.
func (t Type) Convert(a *event.Arena, text string) event.Value {
	switch t {
	case Int:
		return leadingInt(a, text)
	case Float:
		return leadingFloat(a, text)
	}
	return event.String(text)
}

func leadingInt(a *event.Arena, text string) event.Value {
	sign, rest := cutSign(text)
	digits := rest[:digitsEnd(rest, 0)]
	for digits != "" && digits[0] == '0' {
		digits = digits[1:]
	}
	switch {
	case digits == "":
		return event.Number("0")
	case sign == "-":
		a.Scratch = append(append(a.Scratch[:0], '-'), digits...)
		return event.Number(a.Copy(a.Scratch))
	}
	return event.Number(digits)
}

func leadingFloat(a *event.Arena, text string) event.Value {
	sign, rest := cutSign(text)
	end := digitsEnd(rest, 0)
	if strings.HasPrefix(rest[end:], ".") && digitsEnd(rest, end+1) > end+1 {
		end = digitsEnd(rest, end+1)
	}
	if end > 0 && end+1 < len(rest) && rest[end]|0x20 == 'e' {
		exponent := end + 1
		if rest[exponent] == '+' || rest[exponent] == '-' {
			exponent++
		}
		if after := digitsEnd(rest, exponent); after > exponent {
			end = after
		}
	}
	f, _ := strconv.ParseFloat(rest[:end], 64)
	if sign == "-" && end > 0 {
		f = -f
	}
	return a.Float(f)
}

func cutSign(text string) (sign, rest string) {
	for text != "" && (text[0] == ' ' || text[0] >= '\t' && text[0] <= '\r') {
		text = text[1:]
	}
	if text != "" && (text[0] == '-' || text[0] == '+') {
		return text[:1], text[1:]
	}
	return "", text
}

func digitsEnd(text string, i int) int {
	for i < len(text) && text[i]-'0' <= 9 {
		i++
	}
	return i
}
