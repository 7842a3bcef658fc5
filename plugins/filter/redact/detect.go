package redact

import (
	"bytes"
	"errors"
	"net/netip"
	"slices"
	"strings"

	"github.com/wasmpipe/wasmpipe/plugins/internal/values"
	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

const (
	emailPattern = `(?<![[:alnum:]_%+.-])[[:alnum:]_%+.-]++(?:'[[:alnum:]_%+.-]++)?@[[:alnum:]-]++(?:\.[[:alnum:]-]++)+`
	cardPattern  = `(?<!\d)\d(?:[ -]?\d){12,}`
	ipv4Pattern  = `(?<!\d)(?<!\d\.)\d{1,3}(?:\.\d{1,3}){3}(?!\.?\d)`
	ipv6Pattern  = `(?<!\w)\h{,4}:\h{,4}:(?>[\h:.]{,40})(?!\w)`

	// Tokens that their issuers mark, and private keys.
	markedTokenPattern = `(?<![[:alnum:]])(?:eyJ[\w-]{5,}\.[\w-]{5,}\.[\w-]*+|A(?:KIA|SIA)[A-Z\d]{16}|AIza[\w-]{35}|gh[pousr]_\w{30,}|` +
		`github_pat_\w{20,}|glpat-[\w-]{20,}|xox[abeprs]-[\w-]{10,}|[sr]k_(?:live|test)_\w{16,}|sk-[\w-]{20,}|` +
		`-----BEGIN [A-Z ]*PRIVATE KEY-----[^-]*+(?:-----END [A-Z ]*PRIVATE KEY-----)?)`
	// Tokens that the text before them gives away.
	labelledTokenPattern = `(?i:bearer) ++(?=[\w.~+/-]{16}|[a-zA-Z_.~+/-]{,15}\d)(?<secret>[\w.~+/-]{6,}=*+)|` +
		`(?i:authorization"?: *+"?(?:basic|apikey|token)) ++(?<secret>[\w.~+/-]++=*+)|` +
		`(?i:token|secret|passw(?:or)?d|(?:api|access|secret)[_-]?key)["']? ?[=:] ?(?:"(?<secret>(?:[^"\\]++|\\.)++)|'(?<secret>[^']++)|(?<secret>[^\s"'&,;]++))|` +
		`://[^\s/:@]*+:(?<secret>[^\s/@]++)@`
)

// detector is a pattern for candidates, and the check that each must pass.
type detector struct {
	pattern *sdk.Pattern
	// secrets are the groups to replace, if that is not the whole match.
	secrets []int
	// confirm, if set, reports the parts of a candidate that are real.
	confirm func(candidate []byte, found func(start, end int))
}

func newDetectors(kinds, patterns []string) (all []*detector, err error) {
	add := func(expression string, confirm func([]byte, func(int, int))) {
		pattern, failure := sdk.NewPattern(expression)
		if failure != nil {
			err = errors.New("patterns: " + failure.Error())
			return
		}
		d := &detector{pattern: pattern, confirm: confirm}
		for i, group := range pattern.Groups {
			if group.Name == "secret" {
				d.secrets = append(d.secrets, i)
			}
		}
		if all = append(all, d); d.secrets == nil {
			d.secrets = []int{0}
		}
	}
	for _, kind := range kinds {
		switch kind {
		case "email":
			add(emailPattern, nil)
		case "card":
			add(cardPattern, confirmCards)
		case "ip":
			add(ipv4Pattern, confirmIPv4)
			add(ipv6Pattern, confirmIPv6)
		case "token":
			add(markedTokenPattern, nil)
			add(labelledTokenPattern, nil)
		}
	}
	for _, expression := range patterns {
		add(expression, nil)
	}
	if len(all) == 0 && err == nil {
		err = errors.New("there is nothing to look for: give detect or patterns")
	}
	return all, err
}

func (d *detector) each(text []byte, spans []int32, found func(start, end int)) {
	for ; len(spans) > 0; spans = spans[2*len(d.pattern.Groups):] {
		for _, group := range d.secrets {
			switch start, end := int(spans[2*group]), int(spans[2*group+1]); {
			case start == end:
			case d.confirm == nil:
				found(start, end)
			default:
				d.confirm(text[start:end], func(from, to int) { found(start+from, start+to) })
			}
		}
	}
}

// confirmCards looks at every run of whole groups, since other numbers may stand next to a card's.
func confirmCards(groups []byte, found func(start, end int)) {
	const fewest, most = 13, 19
	isDigit := func(i int) bool { return i >= 0 && i < len(groups) && groups[i] >= '0' }
	for start := range groups {
		// No issuer's numbers start with other digits, and times in milliseconds do.
		if isDigit(start-1) || groups[start] < '2' || groups[start] > '6' {
			continue
		}
		for end, digits := start, 0; end < len(groups) && digits < most; end++ {
			if !isDigit(end) {
				continue
			}
			if digits++; digits >= fewest && !isDigit(end+1) && passesLuhn(groups[start:end+1]) {
				found(start, end+1)
			}
		}
	}
}

func passesLuhn(number []byte) bool {
	sum, doubles := 0, false
	for _, c := range slices.Backward(number) {
		if c < '0' {
			continue
		}
		digit := int(c - '0')
		if doubles {
			digit = 2*digit%10 + digit/5
		}
		sum, doubles = sum+digit, !doubles
	}
	return sum%10 == 0
}

func confirmIPv4(candidate []byte, found func(start, end int)) {
	for part := range bytes.SplitSeq(candidate, []byte(".")) {
		if len(part) == 3 && string(part) > "255" {
			return
		}
	}
	found(0, len(candidate))
}

// confirmIPv6 allows for a port or punctuation after the address.
func confirmIPv6(candidate []byte, found func(start, end int)) {
	text := values.View(candidate)
	for _, end := range [...]int{len(text), len(strings.TrimRight(text, ".")), strings.LastIndexByte(text, ':')} {
		if _, err := netip.ParseAddr(text[:end]); err == nil && text[:end] != "::" {
			found(0, end)
			return
		}
	}
}
