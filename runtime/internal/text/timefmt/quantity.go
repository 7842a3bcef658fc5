package timefmt

import "time"

// quantity is a number that a layout can take from a time.
type quantity uint8

const (
	noQuantity quantity = iota
	era
	signedYear
	javaYearOfEra
	quarter
	monthOfYear
	dayOfMonth
	dayOfYear
	isoWeekYear
	isoWeek
	mondayWeekday
	sundayWeekYear
	sundayWeek
	sundayWeekOfMonth
	sundayWeekday
	weekdayInMonth
	modifiedJulianDay
	halfDay
	dayPeriod
	hour0To23
	hour1To24
	hour0To11
	hour1To12
	minuteOfHour
	secondOfMinute
	nanoOfSecond
	nanoOfDay
	epochSecond
)

// moment is a time in UTC with its date worked out once.
type moment struct {
	time  time.Time
	year  int
	month time.Month
	day   int
}

func (m *moment) measure(q quantity) int64 {
	switch q {
	case epochSecond:
		return m.time.Unix()
	case nanoOfDay:
		return m.secondOfDay()*1e9 + int64(m.time.Nanosecond())
	case modifiedJulianDay:
		return (m.time.Unix()-m.secondOfDay())/secondsPerDay + 40587
	case halfDay:
		return m.secondOfDay() / (12 * 3600)
	case dayPeriod:
		// Midnight and noon last a minute; the other periods start on the hour.
		minute := m.secondOfDay() / 60
		if minute%720 == 0 {
			return 24 + minute/720
		}
		return minute / 60
	case hour0To23:
		return m.secondOfDay() / 3600
	case hour1To24:
		return (m.secondOfDay()/3600+23)%24 + 1
	case hour0To11:
		return m.secondOfDay() / 3600 % 12
	case hour1To12:
		return (m.secondOfDay()/3600+11)%12 + 1
	case minuteOfHour:
		return m.secondOfDay() / 60 % 60
	case secondOfMinute:
		return m.secondOfDay() % 60
	case nanoOfSecond:
		return int64(m.time.Nanosecond())
	}
	return int64(m.measureDate(q))
}

func (m *moment) secondOfDay() int64 {
	return (m.time.Unix()%secondsPerDay + secondsPerDay) % secondsPerDay
}

func (m *moment) measureDate(q quantity) int {
	switch q {
	case signedYear:
		return m.year
	case monthOfYear:
		return int(m.month)
	case dayOfMonth:
		return m.day
	case era:
		return min(max(m.year, 0), 1)
	case javaYearOfEra:
		return max(m.year, 1-m.year)
	case quarter:
		return (int(m.month) + 2) / 3
	case dayOfYear:
		return m.time.YearDay()
	case isoWeekYear:
		year, _ := m.time.ISOWeek()
		return year
	case isoWeek:
		_, week := m.time.ISOWeek()
		return week
	case mondayWeekday:
		return (int(m.time.Weekday())+6)%7 + 1
	case sundayWeekday:
		return int(m.time.Weekday()) + 1
	case sundayWeekYear:
		return m.saturday().Year()
	case sundayWeek:
		return (m.saturday().YearDay() + 6) / 7
	case sundayWeekOfMonth:
		return (m.day + 12 - int(m.time.Weekday())) / 7
	case weekdayInMonth:
		return (m.day + 6) / 7
	}
	return 0
}

// saturday ends the week that starts on Sunday. Week 1 holds 1 January, so a
// week belongs to the year of its last day.
func (m *moment) saturday() time.Time {
	return m.time.Add(time.Duration(time.Saturday-m.time.Weekday()) * 24 * time.Hour)
}
