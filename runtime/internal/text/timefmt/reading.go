package timefmt

import (
	"strings"
	"time"
)

type field uint8

const (
	noField field = iota
	eraField
	centuryField
	yearField
	weekYearField
	monthField
	dayField
	dayOfYearField
	weekField
	weekdayField
	halfDayField
	halfDayHourField
	hourField
	minuteField
	secondField
	nanosField
	offsetField
	fieldCount
)

// The values of eraField and halfDayField: positions in their name lists.
const (
	beforeChrist = 1
	afternoon    = 2
)

type fieldSet uint32

func (s fieldSet) has(f field) bool { return s&(1<<f) != 0 }

// reading holds the fields that a pattern found in one text.
type reading struct {
	values [fieldCount]int32
	zone   *time.Location
}

func (r *reading) get(f field) int { return int(r.values[f]) }

func (r *reading) scan(steps []step, text string, at int, now time.Time) bool {
	for i := range steps {
		s := &steps[i]
		var value, end int
		switch s.kind {
		case readNumber:
			value, end = twoDigits(text, at), at+2
			if value == notDigits || s.digits != 2 {
				value, end = scanNumber(text, at, s.digits)
			}
			if value < s.low || value > s.high {
				return false
			}
		case readSignedYear, readShortYear, readShortOrAnyYear:
			value, end = s.scanYear(text, at, now)
		case readFraction:
			value, end = scanFraction(text, at, s.digits)
		case readName:
			value, end = s.names.scan(text, at)
			// The dot of an abbreviation is optional, so the pattern has first claim on it.
			if end > at && byteAt(text, end) == '.' && (byteAt(s.literal, 0) != '.' || byteAt(text, end+1) == '.' && byteAt(s.literal, 1) != '.') {
				end++
			}
		case readOffset:
			value, end = scanOffset(text, at)
		case readZoneAbbreviation:
			value, end = scanZoneAbbreviation(text, at)
		case readZoneID:
			r.zone, end = scanZoneID(text, at)
		}
		if end == at && s.kind != readNothing {
			return false
		}
		r.values[s.field] = int32(value)

		at = end + len(s.literal)
		if at > len(text) {
			return false
		}
		if at > end && (at-end > 1 || text[end] != s.literal[0]) && !strings.EqualFold(text[end:at], s.literal) {
			return false
		}
	}
	return at == len(text)
}

func (s *step) scanYear(text string, at int, now time.Time) (year, end int) {
	start, sign := at, byteAt(text, at)
	if s.kind != readShortYear && (sign == '+' || sign == '-') {
		start++
	}
	year, end = scanNumber(text, start, s.digits)
	switch {
	case end == start, s.kind == readShortYear && end-at != 2:
		return 0, at
	case sign == '-':
		return -year, end
	case s.kind != readSignedYear && start == at && end-at == 2:
		earliest := now.Year() - 80
		return earliest + ((year-earliest)%100+100)%100, end
	}
	return year, end
}

func (r *reading) resolve(fields fieldSet, now time.Time) (time.Time, bool) {
	days, ok := r.date(fields, now)
	if !ok {
		return time.Time{}, false
	}
	hour := r.get(hourField)
	if !fields.has(hourField) {
		hour = r.get(halfDayHourField) % 12
		if r.get(halfDayField) == afternoon {
			hour += 12
		}
	} else if hour == 24 {
		hour = 0
	}
	local := int64(days)*secondsPerDay + int64(hour*3600+r.get(minuteField)*60+r.get(secondField))
	nanos := r.get(nanosField)
	if fields.has(offsetField) {
		return instant(local-int64(r.get(offsetField)), nanos)
	}
	return instantIn(r.zone, local, nanos)
}

func (r *reading) date(fields fieldSet, now time.Time) (days int, ok bool) {
	month, day := max(r.get(monthField), 1), max(r.get(dayField), 1)
	byWeek := !fields.has(dayField) && !fields.has(dayOfYearField) &&
		(fields.has(weekField) || fields.has(weekYearField) && !fields.has(monthField))
	year, guessed := r.get(yearField), false
	switch {
	case fields.has(weekYearField) && (byWeek || !fields.has(yearField)):
		year = r.get(weekYearField)
	case fields.has(yearField):
	case fields.has(centuryField):
		year = r.get(centuryField) * 100
	default:
		year, guessed = r.guessYear(fields, now), true
	}
	if r.get(eraField) == beforeChrist {
		year = -year
	}
	// An offset can bring the years on either side into range.
	if year < -1 || year > maxYear+1 {
		return 0, false
	}
	switch {
	case byWeek:
		return weekDate(year, max(r.get(weekField), 1), max(r.get(weekdayField), 1))
	case fields.has(dayOfYearField) && (!fields.has(monthField) || !fields.has(dayField)):
		days, ok = ordinalDate(year, r.get(dayOfYearField))
	default:
		days, ok = epochDay(year, month, day), day <= daysIn(year, month)
		if !ok && guessed && month == 2 && day == 29 {
			days, ok = days-1, true // Logstash makes it the 28th of a common year.
		}
	}
	// In Joda-Time a weekday picks that day of the date's week. A guessed year
	// may be the wrong one, and then its weekdays say nothing.
	if fields.has(weekdayField) && !guessed && (fields.has(dayField) || fields.has(dayOfYearField)) {
		days += r.get(weekdayField) - isoWeekday(days)
	}
	return days, ok
}

// guessYear takes the year of now, or its neighbour when New Year lies between
// now and the date.
func (r *reading) guessYear(fields fieldSet, now time.Time) int {
	month := r.get(monthField)
	switch {
	case fields.has(monthField):
	case fields.has(dayOfYearField):
		month = monthOfDay(r.get(dayOfYearField))
	case fields.has(weekField):
		month = monthOfDay(r.get(weekField)*7 - 3)
	default:
		month = 1
	}
	year, thisMonth, _ := now.UTC().Date()
	switch {
	case month == 12 && thisMonth == time.January:
		return year - 1
	case month == 1 && thisMonth == time.December:
		return year + 1
	}
	return year
}

// monthOfDay is exact for a common year, which is close enough for a guess.
func monthOfDay(dayOfYear int) int {
	_, month, _, _ := civil(int64(min(dayOfYear, 365)-1) * secondsPerDay)
	return int(month)
}
