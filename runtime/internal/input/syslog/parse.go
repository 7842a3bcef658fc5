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
	zone   *time.Location
	stamps []stampFormat
}

// NewParser returns a parser for which times without a zone are in this one.
func NewParser(zone *time.Location) *Parser { return &Parser{zone: zone, stamps: newStampFormats()} }

type message struct {
	priority                            int
	stamp                               stamp
	host, program, pid, msgID, sequence string
	elements                            []element
	text                                string
}

// AppendJSON appends the event for a message. One that cannot be read is kept whole, and tagged.
func (p *Parser) AppendJSON(data []byte, text string, isCut bool, now time.Time) []byte {
	m, ok := p.parse(text, now)
	if !ok {
		m = message{priority: m.priority, text: text}
	}
	data = event.AppendQuoted(append(data, `{"message":`...), m.text)
	if !m.stamp.time.IsZero() {
		data = append(timefmt.AppendTimestamp(append(data, `,"@timestamp":"`...), m.stamp.time), '"')
	}
	for _, field := range [...][2]string{
		{"timestamp", m.stamp.text}, {"logsource", m.host}, {"program", m.program}, {"pid", m.pid}, {"msgid", m.msgID}, {"sequence", m.sequence},
	} {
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
		ok = p.parseCisco(&m, text, now) || p.parseBSD(&m, text, now)
		return m, ok
	}
	priority, err := strconv.ParseUint(digits, 10, 8)
	if err != nil || priority > maxPriority {
		return m, false
	}
	m.priority = int(priority)
	if fields, hasVersion := strings.CutPrefix(rest, "1 "); hasVersion {
		ok = parseMeraki(&m, fields) || p.parseRFC5424(&m, fields)
		return m, ok
	}
	rest = strings.TrimLeft(rest, " ")
	if !p.parseCisco(&m, rest, now) && !p.parseBSD(&m, rest, now) {
		m.parseTag(rest) // RFC 3164 allows a message with no header
	}
	return m, true
}

// parseBSD reads "TIME HOST TAG[PID]: TEXT", where all after the time is optional.
func (p *Parser) parseBSD(m *message, text string, now time.Time) bool {
	found, rest, ok := p.parseStamp(text, p.zone, now)
	if !ok {
		return false
	}
	m.stamp = found
	m.parseTag(rest)
	if m.program != "" {
		return true
	}
	m.host, rest, _ = strings.Cut(rest, " ")
	// A relay puts its own header before that of a device.
	if !p.parseCisco(m, rest, now) {
		m.parseTag(strings.TrimPrefix(rest, ": "))
	}
	return true
}

// parseTag takes a first word that ends in one colon for the program. An IPv6 address may end in two.
func (m *message) parseTag(text string) {
	m.text = text
	word, rest, _ := strings.Cut(text, " ")
	tag, ok := strings.CutSuffix(word, ":")
	if !ok || tag == "" || strings.HasSuffix(tag, ":") {
		return
	}
	m.program = tag
	m.text = rest
	if program, pid, ok := strings.Cut(tag, "["); ok && program != "" && strings.HasSuffix(pid, "]") {
		m.program = program
		m.pid = pid[:len(pid)-1]
	}
}

// parseMeraki reads "EPOCH HOST KIND TEXT", which Meraki's devices send after RFC 5424's version.
func parseMeraki(m *message, text string) bool {
	word, rest, _ := strings.Cut(text, " ")
	epoch, ok := parseEpoch(word)
	if !ok {
		return false
	}
	m.stamp = epoch
	m.host, rest, _ = strings.Cut(rest, " ")
	m.program, m.text, _ = strings.Cut(rest, " ")
	return true
}

func (p *Parser) parseRFC5424(m *message, text string) (ok bool) {
	for _, field := range [...]*string{&m.stamp.text, &m.host, &m.program, &m.pid, &m.msgID} {
		*field, text, ok = strings.Cut(text, " ")
		if !ok {
			return false
		}
		if *field == "-" {
			*field = ""
		}
	}
	if m.stamp.text != "" {
		if m.stamp.time, ok = timefmt.ParseISO8601(m.stamp.text, p.zone); !ok {
			return false
		}
	}
	if text == "-" || strings.HasPrefix(text, "- ") {
		text = text[1:]
	} else if elements, rest, ok := parseElements(text); ok {
		m.elements = elements
		text = rest
	}
	m.text = strings.TrimPrefix(strings.TrimPrefix(text, " "), "\ufeff")
	return true
}
