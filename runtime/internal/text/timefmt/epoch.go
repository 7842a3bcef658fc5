package timefmt

import (
	"math"
	"strconv"
	"strings"
	"time"
)

func parseUnix(text string, isNumber bool) (time.Time, bool) {
	millis, ok := scaledDecimal(text, 3, isNumber)
	// The limit lets a list of UNIX and UNIX_MS tell the two apart.
	if !ok || millis/1000 > math.MaxInt32 {
		return time.Time{}, false
	}
	return instantOfMillis(millis)
}

func parseUnixMillis(text string, isNumber bool) (time.Time, bool) {
	millis, ok := scaledDecimal(text, 0, isNumber)
	if !ok || !isNumber && strings.Contains(text, ".") {
		return time.Time{}, false
	}
	return instantOfMillis(millis)
}

func instantOfMillis(millis int64) (time.Time, bool) {
	t := time.UnixMilli(millis)
	return instant(t.Unix(), t.Nanosecond())
}

// scaledDecimal returns text times 10^scale, cut towards zero. It works on the
// digits because a float64 would turn some values into the millisecond before.
func scaledDecimal(text string, scale int, allowExponent bool) (value int64, ok bool) {
	negative, text := cutSign(text)
	whole, fraction := text[:countDigits(text, 0)], ""
	rest := text[len(whole):]
	if byteAt(rest, 0) == '.' {
		if fraction = rest[1 : 1+countDigits(rest, 1)]; fraction == "" {
			return 0, false
		}
		rest = rest[1+len(fraction):]
	}
	if allowExponent && byteAt(rest, 0)|0x20 == 'e' {
		down, digits := cutSign(rest[1:])
		exponent, end := scanNumber(digits, 0, 9)
		if end == 0 {
			return 0, false
		}
		if down {
			exponent = -exponent
		}
		scale, rest = scale+exponent, digits[end:]
	}
	if whole == "" || rest != "" {
		return 0, false
	}
	for i := range len(whole) + scale {
		digit := byte('0')
		if i < len(whole) {
			digit = whole[i]
		} else if i-len(whole) < len(fraction) {
			digit = fraction[i-len(whole)]
		} else if value == 0 {
			break
		}
		if value = value*10 + int64(digit-'0'); value > 1e17 {
			return 0, false
		}
	}
	if negative {
		value = -value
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
	return instant(int64(label)-1<<62-10, int(nanos-nanos%1e6))
}
