// Package number reads decimal numbers from text without losing digits.
package number

import (
	"bytes"
	"strconv"
	"unsafe"
)

// maxExponent is past the range of a float64, and keeps short text from asking for endless zeros.
const maxExponent = 400

// Decimal is a number as written. It aliases the text.
type Decimal struct {
	text            []byte
	whole, fraction []byte
	exponent        int
	negative        bool
	integer         bool
}

// Parse reads text that is wholly a number, such as -12, +.5 or 1.2e3.
func Parse(text []byte) (d Decimal, ok bool) {
	d.text = text
	var rest []byte
	d.negative, rest = CutSign(text)
	d.whole, rest = cutDigits(rest)
	d.integer = len(rest) == 0
	if len(rest) > 0 && rest[0] == '.' {
		d.fraction, rest = cutDigits(rest[1:])
	}
	if len(rest) > 0 && rest[0]|0x20 == 'e' {
		exponent, err := strconv.Atoi(view(rest[1:]))
		if err != nil || exponent > maxExponent {
			return d, false
		}
		d.exponent, rest = exponent, nil
	}
	return d, len(rest) == 0 && len(d.whole)+len(d.fraction) > 0
}

// CutSign removes a leading + or -.
func CutSign(text []byte) (negative bool, rest []byte) {
	if len(text) > 0 && (text[0] == '-' || text[0] == '+') {
		return text[0] == '-', text[1:]
	}
	return false, text
}

func cutDigits(text []byte) (digits, rest []byte) {
	i := 0
	for i < len(text) && text[i]-'0' <= 9 {
		i++
	}
	return text[:i], text[i:]
}

// IsInteger reports whether the number was written with no point or exponent.
func (d *Decimal) IsInteger() bool { return d.integer }

// AppendInteger appends the number, less its fraction, as JSON spells it.
func (d *Decimal) AppendInteger(dst []byte) []byte {
	start := len(dst)
	for i := range len(d.whole) + d.exponent {
		digit := byte('0')
		if i < len(d.whole) {
			digit = d.whole[i]
		} else if i-len(d.whole) < len(d.fraction) {
			digit = d.fraction[i-len(d.whole)]
		}
		if len(dst) == start {
			if digit == '0' {
				continue
			}
			if d.negative {
				dst = append(dst, '-')
			}
		}
		dst = append(dst, digit)
	}
	if len(dst) == start {
		dst = append(dst, '0')
	}
	return dst
}

// Float returns the nearest float64. It reports false if the number is too large for one.
func (d *Decimal) Float() (float64, bool) {
	f, err := strconv.ParseFloat(view(d.text), 64)
	return f, err == nil
}

func view(text []byte) string { return unsafe.String(unsafe.SliceData(text), len(text)) }

// Leading returns the whole number that text starts with, or 0, as Ruby's to_i does. One that is too large is cut to 18 digits.
func Leading(text []byte) (n int64) {
	negative, rest := CutSign(bytes.TrimLeft(text, " \t\r\n"))
	digits, _ := cutDigits(rest)
	for _, c := range digits[:min(len(digits), 18)] {
		n = n*10 + int64(c-'0')
	}
	if negative {
		return -n
	}
	return n
}
