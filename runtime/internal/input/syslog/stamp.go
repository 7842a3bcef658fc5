package syslog

import (
	"strconv"
	"strings"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/text/timefmt"
)

const (
	decimalDigits = "0123456789"
	// nearby is how far from now a number that follows a time may be, and still be taken for its year.
	nearby = 5 * 365 * 24 * time.Hour
)

// stamp is a message's time, and its spelling. The time is zero if the text does not give one.
type stamp struct {
	text string
	time time.Time
}

type stampFormat struct {
	words      int
	endsInYear bool
	parser     *timefmt.Parser
}

// newStampFormats returns RFC 3164's time and the variants that devices send. One that begins like another comes first.
func newStampFormats() (formats []stampFormat) {
	for _, layout := range []string{
		"MMM d yyyy HH:mm:ss", "MMM d HH:mm:ss yyyy", "MMM d HH:mm:ss", "MMM d HH:mm:ss.SSSSSSSSS",
		"MMM d yyyy HH:mm:ss.SSSSSSSSS", "yyyy MMM d HH:mm:ss", "yyyy MMM d HH:mm:ss.SSSSSSSSS",
	} {
		parser, _ := timefmt.NewParser(layout, "") // the tests hold these layouts valid
		formats = append(formats, stampFormat{len(strings.Fields(layout)), strings.HasSuffix(layout, "y"), parser})
	}
	return formats
}

// parseStamp reads the time that text starts with.
func (p *Parser) parseStamp(text string, zone *time.Location, now time.Time) (s stamp, rest string, ok bool) {
	s.text, rest, _ = strings.Cut(text, " ")
	if strings.Contains(s.text, "T") {
		s.text = strings.TrimSuffix(s.text, ":")
		if s.time, ok = timefmt.ParseISO8601(s.text, zone); ok {
			return s, rest, true
		}
	}
	for _, format := range p.stamps {
		rest = text
		for range format.words {
			_, rest, _ = strings.Cut(strings.TrimLeft(rest, " "), " ")
		}
		s.text = strings.TrimRight(text[:len(text)-len(rest)], " :")
		s.time, ok = format.parser.Parse(strings.Replace(s.text, "  ", " ", 1), false, zone, now)
		// A host or a text that is a number is no year.
		if ok && (!format.endsInYear || now.Sub(s.time).Abs() < nearby) {
			return s, rest, true
		}
	}
	return stamp{}, "", false
}

// parseEpoch reads seconds since 1970, with or without a fraction.
func parseEpoch(text string) (s stamp, ok bool) {
	whole, fraction, _ := strings.Cut(text, ".")
	if !isNumber(whole) || len(whole) > 10 || fraction != "" && !isNumber(fraction) {
		return stamp{}, false
	}
	s.text = text
	if len(whole) >= 9 { // a device whose clock is not set counts from its start
		seconds, _ := strconv.ParseInt(whole, 10, 64)
		nanos, _ := strconv.ParseInt((fraction + "000000000")[:9], 10, 64)
		s.time = time.Unix(seconds, nanos)
	}
	return s, true
}

func isNumber(text string) bool { return text != "" && strings.TrimLeft(text, decimalDigits) == "" }

// zoneOffsets has the common abbreviations, in minutes east of UTC.
var zoneOffsets = map[string]int{
	"UTC": 0, "GMT": 0, "WET": 0, "WEST": 60, "BST": 60, "CET": 60, "CEST": 120, "EET": 120, "EEST": 180, "MSK": 180,
	"HKT": 480, "SGT": 480, "AWST": 480, "JST": 540, "KST": 540, "ACST": 570, "ACDT": 630, "AEST": 600, "AEDT": 660,
	"NZST": 720, "NZDT": 780, "HST": -600, "AKST": -540, "AKDT": -480,
	"PST": -480, "PDT": -420, "MST": -420, "MDT": -360, "CST": -360, "CDT": -300, "EST": -300, "EDT": -240,
}

// findZone reads an abbreviation or an offset. For any other name it returns the parser's zone, and false.
// Abbreviations are ambiguous, so the one that the parser's zone has at that time means that zone.
func (p *Parser) findZone(name string, at time.Time) (zone *time.Location, isKnown bool) {
	if own, _ := at.In(p.zone).Zone(); own == name {
		return p.zone, true
	}
	if minutes, ok := zoneOffsets[strings.ToUpper(name)]; ok {
		return time.FixedZone(name, minutes*60), true
	}
	if parsed, err := time.Parse("-0700", strings.Replace(name, ":", "", 1)); err == nil {
		_, offset := parsed.Zone()
		return time.FixedZone(name, offset), true
	}
	return p.zone, false
}
