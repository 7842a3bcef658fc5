package timefmt

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

func compileLayout(layout string, dialect Dialect) ([]piece, error) {
	if dialect == Joda && layout == "%s" {
		return []piece{{quantity: epochSecond}}, nil
	}
	tokens, err := tokenize(layout, dialect)
	if err != nil {
		return nil, err
	}
	compile := jodaPiece
	if dialect == JavaTime {
		compile = javaPiece
	}
	var pieces []piece
	padTo := 0
	for i, t := range tokens {
		switch last := len(pieces) - 1; {
		case t.letter == 0 && last >= 0 && pieces[last].padTo == 0:
			pieces[last].text += t.literal
		case t.letter == 0:
			pieces = append(pieces, piece{text: t.literal})
		case t.letter == 'p' && dialect == JavaTime:
			if i+1 == len(tokens) || tokens[i+1].letter == 0 {
				return nil, errors.New("p must be followed by the pattern letter that it pads")
			}
			padTo = t.count
		default:
			p, err := compile(t)
			if err != nil {
				return nil, err
			}
			p.padTo, padTo = padTo, 0
			pieces = append(pieces, p)
		}
	}
	return pieces, nil
}

func jodaPiece(t token) (piece, error) {
	switch t.letter {
	case 'G':
		return piece{quantity: era, names: []string{"BC", "AD"}}, nil
	case 'C':
		return piece{quantity: signedYear, digits: t.count, divisor: 100}, nil
	case 'y', 'Y':
		return yearPiece(signedYear, t), nil
	case 'x':
		return yearPiece(isoWeekYear, t), nil
	case 'w':
		return piece{quantity: isoWeek, digits: t.count}, nil
	case 'e':
		return piece{quantity: mondayWeekday, digits: t.count}, nil
	case 'S': // Joda-Time knows only milliseconds.
		p := fractionPiece(min(t.count, 3))
		p.text = strings.Repeat("0", max(t.count-3, 0))
		return p, nil
	case 'Z':
		return textPiece(t, "+0000", "+00:00", "UTC"), nil
	case 'z':
		return textPiece(t, "UTC", "UTC", "UTC", "Coordinated Universal Time"), nil
	case 'M', 'E':
		t.count = min(t.count, 4)
	}
	return sharedPiece(t)
}

func javaPiece(t token) (piece, error) {
	if !isJavaCount(t) {
		return piece{}, fmt.Errorf("java.time has no field %q", strings.Repeat(string(t.letter), t.count))
	}
	number := func(q quantity) (piece, error) { return piece{quantity: q, digits: t.count}, nil }
	switch t.letter {
	case 'G':
		names := [][]string{{"BC", "AD"}, {"Before Christ", "Anno Domini"}, {"B", "A"}}
		return piece{quantity: era, names: names[max(t.count-3, 0)]}, nil
	case 'u':
		return yearPiece(signedYear, t), nil
	case 'y':
		return yearPiece(javaYearOfEra, t), nil
	case 'Y':
		return yearPiece(sundayWeekYear, t), nil
	case 'Q', 'q':
		names := [][]string{nil, nil, {"", "Q1", "Q2", "Q3", "Q4"}, {"", "1st quarter", "2nd quarter", "3rd quarter", "4th quarter"}, {"", "1", "2", "3", "4"}}
		return piece{quantity: quarter, digits: t.count, names: names[t.count-1]}, nil
	case 'L':
		t.letter = 'M'
	case 'w':
		return number(sundayWeek)
	case 'W':
		return number(sundayWeekOfMonth)
	case 'F':
		return number(weekdayInMonth)
	case 'g':
		return number(modifiedJulianDay)
	case 'e', 'c':
		if t.count <= 2 {
			return number(sundayWeekday)
		}
		t.letter = 'E'
	case 'B':
		return piece{quantity: dayPeriod, names: dayPeriodNames(t.count == 5)}, nil
	case 'S':
		return fractionPiece(t.count), nil
	case 'n':
		return number(nanoOfSecond)
	case 'N':
		return number(nanoOfDay)
	case 'A':
		return piece{quantity: nanoOfDay, digits: t.count, divisor: 1e6}, nil
	case 'V', 'v', 'z', 'X':
		return textPiece(t, "Z"), nil
	case 'O':
		return textPiece(t, "GMT"), nil
	case 'x':
		return textPiece(t, "+00", "+0000", "+00:00", "+0000", "+00:00"), nil
	case 'Z':
		return textPiece(t, "+0000", "+0000", "+0000", "GMT", "Z"), nil
	}
	return sharedPiece(t)
}

// isJavaCount reports whether java.time lets the letter repeat this often.
func isJavaCount(t token) bool {
	switch t.letter {
	case 'a', 'W', 'F':
		return t.count == 1
	case 'd', 'w', 'h', 'H', 'k', 'K', 'm', 's':
		return t.count <= 2
	case 'D':
		return t.count <= 3
	case 'z':
		return t.count <= 4
	case 'G', 'M', 'L', 'Q', 'q', 'E', 'e', 'X', 'x', 'Z':
		return t.count <= 5
	case 'c':
		return t.count <= 5 && t.count != 2
	case 'V':
		return t.count == 2
	case 'O', 'v':
		return t.count == 1 || t.count == 4
	case 'B':
		return t.count == 1 || t.count == 4 || t.count == 5
	case 'S':
		return t.count <= 9
	}
	return t.count <= 19
}

// sharedPiece compiles the letters that mean the same in both dialects.
func sharedPiece(t token) (piece, error) {
	p := piece{digits: t.count}
	switch t.letter {
	case 'M':
		p.quantity = monthOfYear
		if t.count >= 3 {
			p.names = englishNames(12, t.count, func(n int) string { return time.Month(n).String() })
		}
	case 'E':
		p.quantity = mondayWeekday
		p.names = englishNames(7, t.count, func(n int) string { return time.Weekday(n % 7).String() })
	case 'a':
		p.quantity, p.names = halfDay, []string{"AM", "PM"}
	case 'd':
		p.quantity = dayOfMonth
	case 'D':
		p.quantity = dayOfYear
	case 'H':
		p.quantity = hour0To23
	case 'k':
		p.quantity = hour1To24
	case 'K':
		p.quantity = hour0To11
	case 'h':
		p.quantity = hour1To12
	case 'm':
		p.quantity = minuteOfHour
	case 's':
		p.quantity = secondOfMinute
	default:
		return p, t.errUnknown()
	}
	return p, nil
}

func yearPiece(q quantity, t token) piece {
	if t.count == 2 {
		return piece{quantity: q, digits: 2, modulus: 100}
	}
	return piece{quantity: q, digits: t.count}
}

func fractionPiece(digits int) piece {
	return piece{quantity: nanoOfSecond, digits: digits, divisor: int64(powerOfTen(9 - digits))}
}

// textPiece picks by the number of letters; the last text serves for more.
func textPiece(t token, texts ...string) piece {
	return piece{text: texts[min(t.count, len(texts))-1]}
}

// englishNames lists names from index 1: short for up to three letters, in
// full for four and as an initial for five.
func englishNames(last, letters int, full func(int) string) []string {
	names := make([]string, last+1)
	for n := 1; n <= last; n++ {
		names[n] = full(n)
		if letters < 4 {
			names[n] = names[n][:3]
		} else if letters > 4 {
			names[n] = names[n][:1]
		}
	}
	return names
}

// dayPeriodNames lists the period of each hour, then midnight and noon.
func dayPeriodNames(narrow bool) []string {
	hours := func(n int, name string) []string { return slices.Repeat([]string{name}, n) }
	exact := []string{"midnight", "noon"}
	if narrow {
		exact = []string{"mi", "n"}
	}
	return slices.Concat(hours(6, "at night"), hours(6, "in the morning"), hours(6, "in the afternoon"),
		hours(3, "in the evening"), hours(3, "at night"), exact)
}
