package syslog

import (
	"strconv"
	"strings"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/text/timefmt"
)

const (
	// TagFailure is Logstash's tag for a message that is not syslog.
	TagFailure = "_grokparsefailure_sysloginput"
	// defaultPriority is user.notice, which RFC 3164 gives to a message without one.
	defaultPriority, maxPriority = 13, 191
	nearby                       = 5 * 365 * 24 * time.Hour
)

// The labels are Logstash's, which dashboards rely on.
var (
	facilityLabels = [...]string{
		"kernel", "user-level", "mail", "system", "security/authorization", "syslogd", "line printer", "network news",
		"UUCP", "clock", "security/authorization", "FTP", "NTP", "log audit", "log alert", "clock",
		"local0", "local1", "local2", "local3", "local4", "local5", "local6", "local7",
	}
	severityLabels = [...]string{"Emergency", "Alert", "Critical", "Error", "Warning", "Notice", "Informational", "Debug"}
)

// Parser is safe for concurrent use.
type Parser struct {
	zone *time.Location
	// stamps read RFC 3164's time and the variants that devices send, the longest first.
	stamps []stampFormat
}

type stampFormat struct {
	words      int
	endsInYear bool
	parser     *timefmt.Parser
}

// NewParser returns a parser for which times without a zone are in this one.
func NewParser(zone *time.Location) *Parser {
	p := &Parser{zone: zone}
	for _, layout := range []string{"MMM d yyyy HH:mm:ss", "MMM d HH:mm:ss yyyy", "MMM d HH:mm:ss", "MMM d HH:mm:ss.SSSSSSSSS"} {
		parser, _ := timefmt.NewParser(layout, "") // the tests hold these layouts valid
		p.stamps = append(p.stamps, stampFormat{len(strings.Fields(layout)), strings.HasSuffix(layout, "y"), parser})
	}
	return p
}

type message struct {
	priority                         int
	time                             time.Time
	stamp, host, program, pid, msgID string
	elements                         []element
	text                             string
}

// AppendJSON appends the event for a message. One that cannot be read is kept whole, and tagged.
func (p *Parser) AppendJSON(data []byte, text string, isCut bool, now time.Time) []byte {
	m, ok := p.parse(text, now)
	if !ok {
		m = message{priority: m.priority, text: text}
	}
	data = event.AppendQuoted(append(data, `{"message":`...), m.text)
	if !m.time.IsZero() {
		data = append(timefmt.AppendTimestamp(append(data, `,"@timestamp":"`...), m.time), '"')
	}
	for _, field := range [...][2]string{{"timestamp", m.stamp}, {"logsource", m.host}, {"program", m.program}, {"pid", m.pid}, {"msgid", m.msgID}} {
		if field[1] != "" {
			data = event.AppendQuoted(appendKey(append(data, ','), field[0]), field[1])
		}
	}
	if len(m.elements) > 0 {
		data = appendElements(append(data, `,"structured_data":`...), m.elements)
	}
	facility, severity := m.priority>>3, m.priority&7
	data = strconv.AppendInt(append(data, `,"priority":`...), int64(m.priority), 10)
	data = strconv.AppendInt(append(data, `,"facility":`...), int64(facility), 10)
	data = strconv.AppendInt(append(data, `,"severity":`...), int64(severity), 10)
	data = event.AppendQuoted(append(data, `,"facility_label":`...), facilityLabels[facility])
	data = event.AppendQuoted(append(data, `,"severity_label":`...), severityLabels[severity])
	switch {
	case !ok && isCut:
		data = append(data, `,"tags":["`+TagFailure+`","`+event.TagTruncated+`"]`...)
	case !ok:
		data = append(data, `,"tags":["`+TagFailure+`"]`...)
	case isCut:
		data = append(data, `,"tags":["`+event.TagTruncated+`"]`...)
	}
	return append(data, '}')
}

func appendKey(data []byte, key string) []byte { return append(event.AppendQuoted(data, key), ':') }

func (p *Parser) parse(text string, now time.Time) (m message, ok bool) {
	m.priority = defaultPriority
	digits, rest, hasEnd := strings.Cut(text, ">")
	digits, hasStart := strings.CutPrefix(digits, "<")
	if !hasStart || !hasEnd || len(digits) > 3 {
		return m, p.parseBSD(&m, text, now)
	}
	priority, err := strconv.ParseUint(digits, 10, 8)
	if err != nil || priority > maxPriority {
		return m, false
	}
	if m.priority = int(priority); strings.HasPrefix(rest, "1 ") {
		return m, p.parseRFC5424(&m, rest[2:])
	}
	if rest = strings.TrimLeft(rest, " "); !p.parseBSD(&m, rest, now) {
		m.parseTag(rest) // RFC 3164 allows a message with no header
	}
	return m, true
}

// parseBSD reads "TIME HOST TAG[PID]: TEXT", where all after the time is optional.
func (p *Parser) parseBSD(m *message, text string, now time.Time) bool {
	rest, ok := p.parseStamp(m, text, now)
	if !ok {
		return false
	}
	if m.parseTag(rest); m.program == "" {
		m.host, rest, _ = strings.Cut(rest, " ")
		m.parseTag(rest)
	}
	return true
}

func (p *Parser) parseStamp(m *message, text string, now time.Time) (rest string, ok bool) {
	if m.stamp, rest, _ = strings.Cut(text, " "); strings.Contains(m.stamp, "T") {
		if m.time, ok = timefmt.ParseISO8601(m.stamp, p.zone); ok {
			return rest, true
		}
	}
	for _, format := range p.stamps {
		rest = text
		for range format.words {
			_, rest, _ = strings.Cut(strings.TrimLeft(rest, " "), " ")
		}
		m.stamp = strings.TrimRight(text[:len(text)-len(rest)], " :")
		// A host or a text that is a number is no year.
		if m.time, ok = format.parser.Parse(strings.Replace(m.stamp, "  ", " ", 1), false, p.zone, now); ok && (!format.endsInYear || now.Sub(m.time).Abs() < nearby) {
			return rest, true
		}
	}
	m.stamp, m.time = "", time.Time{}
	return "", false
}

// parseTag takes a first word that ends in one colon for the program. An IPv6 address may end in two.
func (m *message) parseTag(text string) {
	word, rest, _ := strings.Cut(text, " ")
	tag, ok := strings.CutSuffix(word, ":")
	if m.text = text; !ok || tag == "" || strings.HasSuffix(tag, ":") {
		return
	}
	m.program, m.text = tag, rest
	if program, pid, ok := strings.Cut(tag, "["); ok && program != "" && strings.HasSuffix(pid, "]") {
		m.program, m.pid = program, pid[:len(pid)-1]
	}
}

func (p *Parser) parseRFC5424(m *message, text string) (ok bool) {
	for _, field := range [...]*string{&m.stamp, &m.host, &m.program, &m.pid, &m.msgID} {
		if *field, text, ok = strings.Cut(text, " "); !ok {
			return false
		} else if *field == "-" {
			*field = ""
		}
	}
	if m.stamp != "" {
		if m.time, ok = timefmt.ParseISO8601(m.stamp, p.zone); !ok {
			return false
		}
	}
	if text == "-" || strings.HasPrefix(text, "- ") {
		text = text[1:]
	} else if elements, rest, ok := parseElements(text); ok {
		m.elements, text = elements, rest
	}
	m.text = strings.TrimPrefix(strings.TrimPrefix(text, " "), "\ufeff")
	return true
}
