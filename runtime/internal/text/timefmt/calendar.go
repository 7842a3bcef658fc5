// Package timefmt reads and writes times as text: ISO 8601, epoch numbers,
// and the pattern languages of Joda-Time and java.time.
//
// Dates are proleptic Gregorian. Parsed times are in UTC, within the years
// 0 to 9999, and keep no reference to the text.
package timefmt

import "time"

const (
	secondsPerDay = 86400
	maxYear       = 9999
	minUnix       = -62167219200 // 0000-01-01T00:00:00Z
	maxUnix       = 253402300799 // 9999-12-31T23:59:59Z

	// The day arithmetic counts from 1 March of the year -400, which keeps it
	// unsigned and puts each leap day at the end of a year.
	daysPer400Years = 146097
	daysBeforeEpoch = 719468 + daysPer400Years
)

func isLeap(year int) bool { return year%4 == 0 && (year%100 != 0 || year%400 == 0) }

func daysIn(year, month int) int {
	if month != 2 {
		return 30 + (month+month>>3)&1
	}
	if isLeap(year) {
		return 29
	}
	return 28
}

func isDate(year, month, day int) bool {
	return month >= 1 && month <= 12 && day >= 1 && day <= daysIn(year, month)
}

// epochDay counts the days from 1970-01-01 to a date after the year -400.
func epochDay(year, month, day int) int {
	y, m := uint32(year+400), uint32(month)
	if m < 3 {
		y, m = y-1, m+12
	}
	return int(y*365+y/4-y/100+y/400+(153*m-457)/5) + day - 1 - daysBeforeEpoch
}

// civil splits a time between minUnix and maxUnix.
func civil(unix int64) (year, month, day, secondOfDay uint32) {
	seconds := uint64(unix + daysBeforeEpoch*secondsPerDay)
	quarterDays := uint32(seconds/secondsPerDay)*4 + 3
	inCentury := quarterDays%daysPer400Years | 3
	// In fixed point, one product gives both a quotient and its remainder.
	const perYear, perMonth = (1<<32)/1461 + 1, 2141
	years := uint64(inCentury) * perYear
	months := uint32(years)/(4*perYear)*perMonth + 197913
	year = quarterDays/daysPer400Years*100 + uint32(years>>32) - 400
	month, day = months>>16, months&0xffff/perMonth+1
	if month > 12 {
		year, month = year+1, month-12
	}
	return year, month, day, uint32(seconds % secondsPerDay)
}

// isoWeekday is 1 for a Monday and 7 for a Sunday.
func isoWeekday(epochDay int) int { return (epochDay%7+10)%7 + 1 }

func ordinalDate(year, dayOfYear int) (days int, ok bool) {
	ok = dayOfYear >= 1 && (dayOfYear <= 365 || dayOfYear == 366 && isLeap(year))
	return epochDay(year, 1, dayOfYear), ok
}

func weekDate(year, week, weekday int) (days int, ok bool) {
	// Week 1 holds 4 January, and a week belongs to the year of its Thursday.
	january4 := epochDay(year, 1, 4)
	monday := january4 - isoWeekday(january4) + 1 + 7*(week-1)
	ok = week >= 1 && monday+3 <= epochDay(year, 12, 31) && weekday >= 1 && weekday <= 7
	return monday + weekday - 1, ok
}

func instant(unix int64, nanos int) (time.Time, bool) {
	if unix < minUnix || unix > maxUnix {
		return time.Time{}, false
	}
	return time.Unix(unix, int64(nanos)).UTC(), true
}
