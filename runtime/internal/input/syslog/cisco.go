package syslog

import (
	"strings"
	"time"
)

const (
	// maxCiscoHeader and maxCiscoFields bound the search for the end of a header.
	maxCiscoHeader = 200
	maxCiscoFields = 5
)

// ciscoHeader is what Cisco's devices put before a message such as "%SYS-5-CONFIG_I: text".
// Each field ends in a colon, and each is optional:
//
//	IOS     123: host: 000045: *Dec 29 03:00:00.123 UTC:
//	IOS XR  123: host RP/0/CPU0:Dec 29 03:00:00.123 UTC:
//	NX-OS   host: 2025 Dec 29 03:00:00 UTC:
//	ASA     Dec 29 2025 03:00:00 host :
type ciscoHeader struct {
	sequence, host string
	stamp          stamp
	// isIOS says that the header has a counter or a mark that only IOS and its kin write.
	isIOS bool
	// isUnlikeBSD says that reading the header as RFC 3164 would go wrong.
	isUnlikeBSD bool
}

// parseCisco changes m only if it reports true.
func (p *Parser) parseCisco(m *message, text string, now time.Time) bool {
	if !mayBeCisco(text) {
		return false
	}
	var h ciscoHeader
	text, h.isIOS = strings.CutPrefix(text, ":") // what is left of a counter that is switched off
	for fields := 0; h.stamp.text == "" && !startsWithMnemonic(text); fields++ {
		field, rest, ok := strings.Cut(text, ": ")
		if !ok || fields == maxCiscoFields || len(field) > maxCiscoHeader || !p.addCiscoField(&h, field, now) {
			return false
		}
		text = strings.TrimLeft(rest, " ")
	}
	if !h.isIOS && (!h.isUnlikeBSD || !startsWithMnemonic(text)) {
		return false
	}
	m.sequence = h.sequence
	if h.host != "" {
		m.host = h.host
	}
	if h.stamp.text != "" && (m.stamp.time.IsZero() || !h.stamp.time.IsZero()) {
		m.stamp = h.stamp
	}
	m.text = strings.TrimLeft(text, " ")
	if word, _, _ := strings.Cut(m.text, " "); strings.HasSuffix(word, "]:") {
		m.parseTag(m.text) // IOS XR names the process
	}
	return true
}

// mayBeCisco is a quick test that spares other messages the parsing.
func mayBeCisco(text string) bool {
	afterCounter := strings.TrimLeft(text, decimalDigits)
	return strings.HasPrefix(afterCounter, ":") || strings.HasPrefix(text, "*") || strings.HasPrefix(text, ".") ||
		strings.Contains(text[:min(len(text), maxCiscoHeader)], ": %")
}

// startsWithMnemonic looks for "%FACILITY-SEVERITY-NAME".
func startsWithMnemonic(text string) bool {
	word, _, _ := strings.Cut(strings.TrimLeft(text, " "), " ")
	return strings.HasPrefix(word, "%") && strings.Count(word, "-") >= 2
}

func (p *Parser) addCiscoField(h *ciscoHeader, field string, now time.Time) bool {
	if strings.HasSuffix(field, " ") {
		h.isUnlikeBSD = true
	}
	field = strings.TrimSpace(field)
	if node, rest, ok := strings.Cut(field, ":"); ok && h.isIOS && strings.Contains(node, "/") {
		if host, _, ok := strings.Cut(node, " "); ok {
			h.host = host
		}
		field = rest
	}
	switch {
	case isNumber(field):
		h.isIOS = true
		h.sequence = field
	case h.isIOS && isUptime(field):
		h.stamp = stamp{text: field}
	case p.addCiscoStamp(h, field, now):
	case h.host == "" && !strings.ContainsAny(field, " ["):
		h.host = field
	default:
		return false
	}
	return true
}

// isUptime looks for the time since a start, as "00:00:46" or "1w2d".
func isUptime(field string) bool {
	return field != "" && isNumber(field[:1]) && strings.Trim(field, decimalDigits+":ywdh") == ""
}

// addCiscoStamp reads a time, and the zone and host that may follow it.
func (p *Parser) addCiscoStamp(h *ciscoHeader, field string, now time.Time) bool {
	text := strings.TrimLeft(field, "*.") // these mark a clock that is not synchronised
	found, rest, ok := p.parseStamp(text, p.zone, now)
	if !ok {
		return false
	}
	isIOS := h.isIOS || text != field
	words := strings.Fields(rest)
	if len(words) > 0 {
		zone, isKnown := p.findZone(words[0], found.time)
		// On IOS a zone has whatever name the device was given for it.
		if isKnown || isIOS {
			found, _, ok = p.parseStamp(text, zone, now)
			found.text += " " + words[0]
			words = words[1:]
		}
	}
	if !ok || len(words) > 1 {
		return false
	}
	if len(words) == 1 {
		h.host = words[0]
	}
	h.stamp = found
	h.isIOS = isIOS
	h.isUnlikeBSD = h.isUnlikeBSD || h.host != "" || rest != "" || isNumber(text[:1])
	return true
}
