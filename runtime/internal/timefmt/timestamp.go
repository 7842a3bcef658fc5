package timefmt

import (
	"encoding/binary"
	"slices"
	"time"
)

const digitPairs = "0001020304050607080910111213141516171819" +
	"2021222324252627282930313233343536373839" +
	"4041424344454647484950515253545556575859" +
	"6061626364656667686970717273747576777879" +
	"8081828384858687888990919293949596979899"

// pair returns the two digits of n, which is below 100, in little-endian order.
func pair(n uint32) uint64 {
	digits := digitPairs[2*n : 2*n+2]
	return uint64(digits[0]) | uint64(digits[1])<<8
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
	binary.LittleEndian.PutUint64(out, pair(year/100)|pair(year%100)<<16|'-'<<32|pair(month)<<40|'-'<<56)
	binary.LittleEndian.PutUint64(out[8:], pair(day)|'T'<<16|pair(second/3600)<<24|':'<<40|pair(second/60%60)<<48)
	binary.LittleEndian.PutUint64(out[16:], ':'|pair(second%60)<<8|'.'<<24|triple(millis)<<32|'Z'<<56)
	if decimals > 3 {
		binary.LittleEndian.PutUint32(out[23:], uint32(triple(nanos/1e3%1e3))|'Z'<<24)
	}
	if decimals > 6 {
		binary.LittleEndian.PutUint32(out[26:], uint32(triple(nanos%1e3))|'Z'<<24)
	}
	return dst
}

func triple(n uint32) uint64 { return uint64('0'+n/100) | pair(n%100)<<8 }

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
