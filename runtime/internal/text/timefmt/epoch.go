package timefmt

import (
	"math"
	"strconv"
	"strings"
	"time"
)

// parseEpoch reads a count of units since 1970, each of which is a second divided by 10^unitDigits.
func parseEpoch(text string, isNumber bool, unitDigits, decimals int) (time.Time, bool) {
	negative, text := cutSign(text)
	d, ok := scanDecimal(text, isNumber)
	if !ok || unitDigits > 0 && !isNumber && d.fraction != "" {
		return time.Time{}, false
	}
	d.point -= unitDigits
	seconds, ok := d.integer()
	if !ok {
		return time.Time{}, false
	}
	var nanos int64
	for i := range decimals {
		nanos = nanos*10 + d.digit(d.point+i)
	}
	nanos *= int64(powerOfTen(9 - decimals))
	if negative {
		t := time.Unix(-seconds, -nanos)
		return instant(t.Unix(), t.Nanosecond())
	}
	// The limit lets a list of UNIX and UNIX_MS tell the two apart.
	if unitDigits == 0 && seconds > math.MaxInt32 {
		return time.Time{}, false
	}
	return instant(seconds, int(nanos))
}

// decimal is an unsigned number as digits, because a float64 would turn some values into the millisecond before.
type decimal struct {
	whole, fraction string
	point           int // how many digits come before the decimal point, after any exponent
}

func scanDecimal(text string, allowExponent bool) (d decimal, ok bool) {
	d.point = countDigits(text, 0)
	d.whole = text[:d.point]
	rest := text[d.point:]
	if byteAt(rest, 0) == '.' {
		d.fraction = rest[1 : 1+countDigits(rest, 1)]
		if d.fraction == "" {
			return d, false
		}
		rest = rest[1+len(d.fraction):]
	}
	if allowExponent && byteAt(rest, 0)|0x20 == 'e' {
		down, digits := cutSign(rest[1:])
		exponent, end := scanNumber(digits, 0, 9)
		if end == 0 {
			return d, false
		}
		if down {
			exponent = -exponent
		}
		d.point += exponent
		rest = digits[end:]
	}
	return d, d.whole != "" && rest == ""
}

// digit returns the digit at an index, which is 0 outside those that are written.
func (d decimal) digit(i int) int64 {
	switch {
	case i < 0 || i >= len(d.whole)+len(d.fraction):
		return 0
	case i < len(d.whole):
		return int64(d.whole[i] - '0')
	}
	return int64(d.fraction[i-len(d.whole)] - '0')
}

// integer returns the part before the point, unless that is far beyond any time in seconds.
func (d decimal) integer() (value int64, ok bool) {
	for i := range d.point {
		if value == 0 && i >= len(d.whole)+len(d.fraction) {
			break // zero, whatever its exponent
		}
		value = value*10 + d.digit(i)
		if value > 1e15 {
			return 0, false
		}
	}
	return value, true
}

func cutSign(text string) (negative bool, rest string) {
	if c := byteAt(text, 0); c == '-' || c == '+' {
		return c == '-', text[1:]
	}
	return false, text
}

// parseTAI64N takes TAI to be a constant ten seconds ahead of UTC, as
// daemontools and Logstash do.
func parseTAI64N(text string) (time.Time, bool) {
	text = strings.TrimPrefix(text, "@")
	if len(text) != 24 || text[0] != '4' && text[0] != '3' {
		return time.Time{}, false
	}
	label, labelErr := strconv.ParseUint(text[:16], 16, 63)
	nanos, nanosErr := strconv.ParseUint(text[16:], 16, 32)
	if labelErr != nil || nanosErr != nil || nanos >= 1e9 {
		return time.Time{}, false
	}
	return instant(int64(label)-1<<62-10, int(nanos))
}
