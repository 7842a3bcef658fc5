package timefmt

import (
	"errors"
	"fmt"
	"time"
)

type formatKind uint8

const (
	patternFormat formatKind = iota
	isoFormat
	epochFormat
	taiFormat
)

// Parser reads times in one format. It is immutable and safe for concurrent use.
type Parser struct {
	kind   formatKind
	steps  []step
	shape  shape
	fields fieldSet // those that the steps fill
	// unitDigits is 0, 3, 6 or 9 for an epoch in seconds, milliseconds, microseconds or nanoseconds.
	unitDigits int
}

type stepKind uint8

const (
	readNothing stepKind = iota
	readNumber
	readSignedYear
	readShortYear      // exactly two digits
	readShortOrAnyYear // two digits, or else a year in full
	readFraction
	readName
	readOffset
	readZoneAbbreviation
	readZoneID
)

// step reads one field and then the literal text that follows it.
type step struct {
	kind      stepKind
	field     field
	digits    int // at most
	low, high int
	names     *nameTable
	literal   string
}

// NewParser compiles a Joda-Time pattern, or one of ISO8601, UNIX, UNIX_MS, UNIX_US,
// UNIX_NS and TAI64N. A strftime format is refused with a *StrftimeError.
// The locale is a tag such as fr, fr-FR or fr_FR; "" is English.
func NewParser(format, locale string) (*Parser, error) {
	lang, err := findLanguage(locale)
	if err != nil {
		return nil, err
	}
	switch format {
	case "ISO8601":
		return &Parser{kind: isoFormat}, nil
	case "UNIX":
		return &Parser{kind: epochFormat}, nil
	case "UNIX_MS":
		return &Parser{kind: epochFormat, unitDigits: 3}, nil
	case "UNIX_US":
		return &Parser{kind: epochFormat, unitDigits: 6}, nil
	case "UNIX_NS":
		return &Parser{kind: epochFormat, unitDigits: 9}, nil
	case "TAI64N":
		return &Parser{kind: taiFormat}, nil
	}
	if joda, is := fromStrftime(format); is {
		return nil, &StrftimeError{Format: format, Joda: joda}
	}
	p, err := compileParser(format, lang)
	if err != nil {
		return nil, fmt.Errorf("time format %.80q: %w", format, err)
	}
	return p, nil
}

func compileParser(pattern string, lang language) (*Parser, error) {
	tokens, err := tokenize(pattern, Joda)
	if err != nil {
		return nil, err
	}
	p := &Parser{}
	for i, t := range tokens {
		if t.letter == 0 {
			if i == 0 {
				p.steps = append(p.steps, step{kind: readNothing, field: noField})
			}
			p.steps[len(p.steps)-1].literal = t.literal
			continue
		}
		s, err := compileStep(t, i+1 < len(tokens) && tokens[i+1].isNumeric(), lang)
		if err != nil {
			return nil, err
		}
		p.steps = append(p.steps, s)
		p.fields |= 1 << s.field
	}
	p.shape = newShape(p.steps)
	return p, nil
}

func compileStep(t token, beforeNumber bool, lang language) (step, error) {
	number := func(f field, digits, low, high int) (step, error) {
		return step{kind: readNumber, field: f, digits: min(max(digits, t.count), 9), low: low, high: high}, nil
	}
	name := func(f field, list func(language) string) (step, error) {
		return step{kind: readName, field: f, names: newNameTable(list(lang), list(english()))}, nil
	}
	switch t.letter {
	case 'y', 'Y', 'x':
		return compileYear(t, beforeNumber), nil
	case 'G':
		return name(eraField, func(language) string { return "BC|AD" })
	case 'C':
		return number(centuryField, 1, 0, 99)
	case 'M':
		if t.count >= 3 {
			return name(monthField, func(l language) string { return l.months })
		}
		return number(monthField, 2, 1, 12)
	case 'd':
		return number(dayField, 2, 1, 31)
	case 'D':
		return number(dayOfYearField, 3, 1, 366)
	case 'w':
		return number(weekField, 2, 1, 53)
	case 'e':
		return number(weekdayField, 1, 1, 7)
	case 'E':
		return name(weekdayField, func(l language) string { return l.weekdays })
	case 'a':
		return name(halfDayField, func(l language) string { return l.halfDays })
	case 'H':
		return number(hourField, 2, 0, 23)
	case 'k':
		return number(hourField, 2, 1, 24)
	case 'K':
		return number(halfDayHourField, 2, 0, 11)
	case 'h':
		return number(halfDayHourField, 2, 1, 12)
	case 'm':
		return number(minuteField, 2, 0, 59)
	case 's':
		return number(secondField, 2, 0, 59)
	case 'S':
		return step{kind: readFraction, field: nanosField, digits: t.count}, nil
	case 'Z':
		if t.count >= 3 {
			return step{kind: readZoneID, field: noField}, nil
		}
		return step{kind: readOffset, field: offsetField}, nil
	case 'z':
		if t.count >= 4 {
			return step{}, errors.New("long zone names (zzzz) cannot be parsed; use Z for an offset or ZZZ for a zone id")
		}
		return step{kind: readZoneAbbreviation, field: offsetField}, nil
	}
	return step{}, t.errUnknown()
}

func compileYear(t token, beforeNumber bool) step {
	s := step{kind: readSignedYear, field: yearField, digits: 9}
	if t.letter == 'x' {
		s.field = weekYearField
	}
	// A year takes all the digits there are, unless another number needs them.
	switch {
	case t.count == 2 && beforeNumber:
		s.kind, s.digits = readShortYear, 2
	case t.count == 2:
		s.kind = readShortOrAnyYear
	case beforeNumber:
		s.digits = min(t.count, 9)
	}
	return s
}

// Parse reads the whole of text and cuts the result to milliseconds.
//
// isNumber says that text spells a JSON number, which only the UNIX formats
// accept. Text without a zone of its own is local to zone; nil means UTC.
// now supplies a missing year, and the century of a two-digit one.
func (p *Parser) Parse(text string, isNumber bool, zone *time.Location, now time.Time) (time.Time, bool) {
	return p.ParseDecimals(text, isNumber, zone, now, 3)
}

// ParseDecimals is Parse with the result cut to that many decimals of a second, from 0 to 9.
func (p *Parser) ParseDecimals(text string, isNumber bool, zone *time.Location, now time.Time, decimals int) (t time.Time, ok bool) {
	switch {
	case p.kind == epochFormat:
		return parseEpoch(text, isNumber, p.unitDigits, decimals)
	case isNumber:
	case p.kind == taiFormat:
		t, ok = parseTAI64N(text)
	case p.kind == isoFormat:
		t, ok = ParseISO8601(text, zone)
	default:
		t, ok = p.parsePattern(text, zone, now)
	}
	if !ok {
		return time.Time{}, false
	}
	nanos := t.Nanosecond()
	if nanos != 0 {
		nanos -= nanos % powerOfTen(9-decimals)
	}
	return instant(t.Unix(), nanos)
}

func (p *Parser) parsePattern(text string, zone *time.Location, now time.Time) (time.Time, bool) {
	r := reading{zone: zone}
	steps, at := p.steps, 0
	if p.shape.scan(&r, text) {
		steps, at = steps[p.shape.steps:], p.shape.size
	}
	if !r.scan(steps, text, at, now) {
		return time.Time{}, false
	}
	return r.resolve(p.fields, now)
}
