package timefmt

import (
	"encoding/binary"
	"slices"
	"time"
)

// fourPairs spells four numbers below 100 as eight little-endian digits.
func fourPairs(a, b, c, d uint32) uint64 {
	lanes := uint64(a|b<<16) | uint64(c|d<<16)<<32
	tens := lanes * 103 >> 10 & 0x000f_000f_000f_000f // n*103>>10 is n/10 below 100
	return tens | (lanes-tens*10)<<8 | 0x3030_3030_3030_3030
}

// AppendTimestamp appends t in UTC, as in 2024-03-05T10:11:12.000Z, with the
// fewest of 3, 6 or 9 decimals that lose nothing.
func AppendTimestamp(dst []byte, t time.Time) []byte {
	unix, nanos := t.Unix(), uint32(t.Nanosecond())
	decimals := 9
	if nanos%1e6 == 0 {
		decimals = 3
	} else if nanos%1e3 == 0 {
		decimals = 6
	}
	if unix < minUnix || unix > maxUnix {
		return append(t.UTC().AppendFormat(dst, "2006-01-02T15:04:05.000000000"[:20+decimals]), 'Z')
	}
	year, month, day, second := civil(unix)
	start, size := len(dst), 21+decimals
	dst = slices.Grow(dst, size)[:start+size]
	out, millis := dst[start:], nanos/1e6
	century, minute, hour, centis := year/100, second/60, second/3600, millis/10
	date := fourPairs(century, year-century*100, month, day)
	clock := fourPairs(hour, minute-hour*60, second-minute*60, centis)
	binary.LittleEndian.PutUint64(out, date&0xffff_ffff|'-'<<32|date>>32&0xffff<<40|'-'<<56)
	binary.LittleEndian.PutUint64(out[8:], date>>48|'T'<<16|clock&0xffff<<24|':'<<40|clock>>16<<48)
	binary.LittleEndian.PutUint64(out[16:], ':'|clock>>32&0xffff<<8|'.'<<24|clock>>48<<32|uint64('0'+millis-centis*10)<<48|'Z'<<56)
	if decimals > 3 {
		rest := nanos - millis*1e6
		digits := fourPairs(rest/1e4, rest/100%100, rest%100, 0)
		binary.LittleEndian.PutUint32(out[23:], uint32(digits))
		if decimals > 6 {
			binary.LittleEndian.PutUint16(out[27:], uint16(digits>>32))
		}
		out[size-1] = 'Z'
	}
	return dst
}

// IsCanonical reports whether text is a valid time, spelled exactly as
// AppendTimestamp would write it.
func IsCanonical(text string) bool {
	n := len(text)
	if n != 24 && (n != 27 && n != 30 || text[n-4:n-1] == "000") {
		return false
	}
	if text[4] != '-' || text[7] != '-' || text[10] != 'T' || text[13] != ':' || text[16] != ':' || text[19] != '.' || text[n-1] != 'Z' {
		return false
	}
	century, year := twoDigits(text, 0), twoDigits(text, 2)
	return century < 100 && year < 100 && isDate(century*100+year, twoDigits(text, 5), twoDigits(text, 8)) &&
		twoDigits(text, 11) < 24 && twoDigits(text, 14) < 60 && twoDigits(text, 17) < 60 &&
		countDigits(text, 20) == n-21
}
