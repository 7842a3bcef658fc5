package timefmt

import "time"

// ParseISO8601 reads a calendar, ordinal or week date, optionally followed by
// T or a space, a time of day and an offset. Trailing fields may be left out,
// and the last unit of the time may have a fraction, kept to the nanosecond.
// Without an offset the text is local to zone; nil means UTC.
func ParseISO8601(text string, zone *time.Location) (time.Time, bool) {
	days, at, ok := scanISODate(text)
	if !ok {
		return time.Time{}, false
	}
	local, nanos := int64(days)*secondsPerDay, 0
	if at == len(text) {
		return instantIn(zone, local, 0)
	}
	if text[at]|0x20 != 't' && text[at] != ' ' {
		return time.Time{}, false
	}
	at++
	if isDigit(byteAt(text, at)) {
		var seconds int
		if seconds, nanos, at, ok = scanISOTime(text, at); !ok {
			return time.Time{}, false
		}
		local += int64(seconds)
	}
	if at == len(text) {
		return instantIn(zone, local, nanos)
	}
	if text[at] == ' ' {
		at++
	}
	offset, end := scanOffset(text, at)
	if end == at || end != len(text) {
		return time.Time{}, false
	}
	return instant(local-int64(offset), nanos)
}

func scanISODate(text string) (days, end int, ok bool) {
	year, at := scanNumber(text, 0, 4)
	if at != 4 {
		return 0, 0, false
	}
	extended := byteAt(text, at) == '-'
	if extended {
		at++
	}
	if byteAt(text, at)|0x20 == 'w' {
		week, weekday, end := twoDigits(text, at+1), 1, at+3
		if extended && byteAt(text, end) == '-' {
			weekday, end = scanNumber(text, end+1, 1)
		} else if !extended && isDigit(byteAt(text, end)) {
			weekday, end = scanNumber(text, end, 1)
		}
		days, ok = weekDate(year, week, weekday)
		return days, end, ok
	}
	n, end := scanNumber(text, at, 4)
	month, day := 1, 1
	switch digits := end - at; {
	case digits == 3:
		days, ok = ordinalDate(year, n)
		return days, end, ok
	case extended && digits <= 2:
		month = n
		if byteAt(text, end) == '-' {
			day, end = scanNumber(text, end+1, 2)
		}
	case !extended && digits == 4:
		month, day = n/100, n%100
	case digits != 0:
		return 0, 0, false
	}
	return epochDay(year, month, day), end, isDate(year, month, day)
}

func scanISOTime(text string, at int) (seconds, nanos, end int, ok bool) {
	hour, end := scanNumber(text, at, 2)
	seconds, ok = hour*3600, hour < 24
	unit, extended := 3600, byteAt(text, end) == ':'
	for ok && unit > 1 {
		var n int
		if extended && byteAt(text, end) == ':' {
			at = end + 1
			n, end = scanNumber(text, at, 2)
		} else if !extended && isDigit(byteAt(text, end)) {
			at = end
			n, end = twoDigits(text, at), at+2
		} else {
			break
		}
		unit /= 60
		seconds, ok = seconds+n*unit, end > at && n < 60
	}
	if c := byteAt(text, end); ok && (c == '.' || c == ',') {
		at = end + 1
		nanos, end = scanFraction(text, at, len(text))
		total := int64(nanos) * int64(unit)
		seconds, nanos, ok = seconds+int(total/1e9), int(total%1e9), end > at
	}
	return seconds, nanos, end, ok
}
