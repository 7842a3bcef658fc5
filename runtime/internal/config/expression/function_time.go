package expression

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/config/syntax"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/text/timefmt"
)

const notATime = "it needs an ISO 8601 time; parsetime() reads other formats"

func timeOf(v event.Value) (time.Time, bool) { return timefmt.ParseISO8601(v.Text(), time.UTC) }

func (s *state) time(t time.Time) event.Value {
	if year := t.UTC().Year(); year < 0 || year > 9999 {
		return s.refuse("the time is outside the years 0 to 9999")
	}
	return s.text(timefmt.AppendTimestamp(s.scratch[:0], t))
}

func (c *compiler) timestamp(*syntax.Call, []operand) native {
	c.mentions++
	return func(s *state, _ []event.Value) event.Value { return s.time(s.Now().Truncate(time.Millisecond)) }
}

func seconds(s *state, args []event.Value) event.Value {
	t, ok := timeOf(args[0])
	if !ok {
		return s.refuse(notATime)
	}
	whole, nanos := t.Unix(), t.Nanosecond()
	spelling := s.scratch[:0]
	if whole < 0 && nanos > 0 {
		spelling = append(spelling, '-')
		whole = -whole - 1
		nanos = 1e9 - nanos
	}
	return s.number(appendFraction(strconv.AppendInt(spelling, whole, 10), int64(nanos)))
}

func fromSeconds(s *state, args []event.Value) event.Value {
	const farOutside = 1e12
	spelling := args[0].Text()
	if math.Abs(floatOf(args[0])) > farOutside {
		return s.refuse("the time is outside the years 0 to 9999")
	}
	if strings.ContainsAny(spelling, "eE") {
		spelling = s.float(floatOf(args[0])).Text()
	}
	integer, fraction, _ := strings.Cut(spelling, ".")
	whole, _ := parseInt(integer)
	nanos, _ := parseInt((fraction + "000000000")[:9])
	if integer[0] == '-' {
		nanos = -nanos
	}
	return s.time(time.Unix(whole, nanos))
}

func addTime(s *state, args []event.Value) event.Value {
	t, ok := timeOf(args[0])
	if !ok {
		return s.refuse(notATime)
	}
	duration, err := time.ParseDuration(args[1].Text())
	if err != nil {
		return s.refuse(`it needs a duration such as "1h30m"`)
	}
	return s.time(t.Add(duration))
}

func compareTimes(s *state, args []event.Value) event.Value {
	a, aOK := timeOf(args[0])
	b, bOK := timeOf(args[1])
	if !aOK || !bOK {
		return s.refuse(notATime)
	}
	return s.integer(int64(a.Compare(b)))
}

func (c *compiler) parseTime(expr *syntax.Call, args []operand) native {
	layout, ok := c.fixedText(expr, 1, "format", args[1].value)
	if !ok {
		return nil
	}
	parser, err := timefmt.NewParser(layout, "")
	if err != nil {
		c.fail(expr.Args[1].Range(), "%v", err)
	}
	if len(args) > 2 && args[2].isConstant {
		if _, err := timefmt.LoadZone(args[2].value.Text()); err != nil {
			c.fail(expr.Args[2].Range(), "%v", err)
		}
	}
	// The clock supplies a missing year.
	c.mentions++
	return func(s *state, args []event.Value) event.Value {
		zone := time.UTC
		if len(args) > 2 {
			var err error
			if zone, err = timefmt.LoadZone(args[2].Text()); err != nil {
				return s.refuse("there is no such time zone")
			}
		}
		t, ok := parser.ParseDecimals(args[0].Text(), false, zone, s.Now(), 9)
		if !ok {
			return s.refuse("the text does not fit the format")
		}
		return s.time(t)
	}
}

func (c *compiler) formatTime(expr *syntax.Call, args []operand) native {
	layout, ok := c.fixedText(expr, 1, "format", args[1].value)
	if !ok {
		return nil
	}
	formatter, err := timefmt.NewFormatter(layout, timefmt.Joda)
	if err != nil {
		c.fail(expr.Args[1].Range(), "%v", err)
	}
	return func(s *state, args []event.Value) event.Value {
		t, ok := timeOf(args[0])
		if !ok {
			return s.refuse(notATime)
		}
		return s.text(formatter.Append(s.scratch[:0], t))
	}
}

// datePart is literal text or, if that is empty, a run of one letter in a format of formatdate().
type datePart struct{ text, letters string }

func (c *compiler) formatDate(expr *syntax.Call, args []operand) native {
	layout, ok := c.fixedText(expr, 0, "format", args[0].value)
	if !ok {
		return nil
	}
	parts, err := splitDateFormat(layout)
	if err != nil {
		c.fail(expr.Args[0].Range(), "%v", err)
	}
	return func(s *state, args []event.Value) event.Value {
		// As in Terraform, the time is written in its own offset.
		t, err := time.Parse(time.RFC3339, args[1].Text())
		if err != nil {
			var ok bool
			if t, ok = timeOf(args[1]); !ok {
				return s.refuse(notATime)
			}
		}
		text := s.scratch[:0]
		for _, part := range parts {
			text = appendDatePart(append(text, part.text...), part.letters, t)
		}
		return s.text(text)
	}
}

func splitDateFormat(layout string) (parts []datePart, err error) {
	isQuoted := false
	for layout != "" {
		size := 1
		switch b := layout[0]; {
		case strings.HasPrefix(layout, "''"):
			parts = append(parts, datePart{text: "'"})
			size = 2
		case b == '\'':
			isQuoted = !isQuoted
		case isQuoted || b|0x20 < 'a' || b|0x20 > 'z':
			parts = append(parts, datePart{text: layout[:1]})
		default:
			size = len(layout) - len(strings.TrimLeft(layout, layout[:1]))
			if len(appendDatePart(nil, layout[:size], time.Time{})) == 0 {
				return nil, fmt.Errorf("formatdate() has no %q; put literal letters in single quotes", layout[:size])
			}
			parts = append(parts, datePart{letters: layout[:size]})
		}
		layout = layout[size:]
	}
	if isQuoted {
		return nil, errors.New("a single quote in the format is not closed")
	}
	return parts, nil
}

// goLayouts pairs Terraform's letters with Go's layouts.
var goLayouts = [][2]string{
	{"YYYY", "2006"}, {"YY", "06"}, {"MMMM", "January"}, {"MMM", "Jan"}, {"MM", "01"}, {"M", "1"}, {"DD", "02"}, {"D", "2"},
	{"EEEE", "Monday"}, {"EEE", "Mon"}, {"hh", "15"}, {"HH", "03"}, {"H", "3"}, {"AA", "PM"}, {"aa", "pm"}, {"mm", "04"}, {"m", "4"},
	{"ss", "05"}, {"s", "5"}, {"ZZZZZ", "-07:00"}, {"ZZZZ", "-0700"}, {"Z", "Z07:00"},
}

// appendDatePart appends nothing for unknown letters.
func appendDatePart(dst []byte, letters string, t time.Time) []byte {
	switch _, offset := t.Zone(); {
	case letters == "h":
		return strconv.AppendInt(dst, int64(t.Hour()), 10)
	case letters == "ZZZ" && offset == 0:
		return append(dst, "UTC"...)
	case letters == "ZZZ":
		return t.AppendFormat(dst, "-0700")
	}
	for _, pair := range goLayouts {
		if pair[0] == letters {
			return t.AppendFormat(dst, pair[1])
		}
	}
	return dst
}
