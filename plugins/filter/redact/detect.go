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
	// afterEscape holds where the letter or digit before only ends an escape, such as \n or %3D.
	afterEscape = `(?<=\\[nrt]|%\h\h|%25\h\h|\\x\h\h|\\u\h{4})`

	domainPattern       = `[[:alnum:]-]++(?:\.[[:alnum:]-]++)+`
	emailPattern        = `(?<![[:alnum:]_%+.-])[[:alnum:]_%+.-]++(?:'[[:alnum:]_%+.-]++)?@` + domainPattern
	encodedEmailPattern = `(?:(?<![[:alnum:]_%+.-])|(?<=%\h\h)(?<!%2[7Bb]))(?:[[:alnum:]_+.-]++|%2[7Bb])++%(?:25)?40` + domainPattern
	cardPattern         = `(?:%|(?<!\d))\d(?:[ -]?\d){12,}`
	// A fifth number is a port, as tcpdump writes it, unless a letter before the first makes them a version.
	ipv4Pattern = `(?:(?<!\d)(?<!\d\.)|` + afterEscape + `)(?:` + quadPattern + `(?!\.?\d)|` +
		`(?:(?<![[:alpha:]])|` + afterEscape + `)` + quadPattern + `(?=\.\d{1,5}(?!\.?\d)))`
	quadPattern = `\d{1,3}(?:\.\d{1,3}){3}`
	ipv6Pattern = `(?:(?<!\w)|` + afterEscape + `)\h{,4}:\h{,4}:(?>[\h:.]{,40})(?!\w)`

	// Tokens that their issuers mark.
	markedTokenPattern = `(?:(?<![[:alnum:]])|` + afterEscape + `)(?:eyJ[\w-]{5,}\.[\w-]{5,}\.[\w-]*+|A(?:KIA|SIA)[A-Z\d]{16}|AIza[\w-]{35}|` +
		`gh[pousr]_\w{30,}|github_pat_\w{20,}|glpat-[\w-]{20,}|xox[abeprs]-[\w-]{10,}|[sr]k_(?:live|test)_\w{16,}|sk-[\w-]{20,})`
	privateKeyPattern = `-{4,5} ?BEGIN [A-Z\d ]{,40}PRIVATE KEY(?:[^-]++|-(?!-{3,4} ?END ))*+(?:-++ ?END [A-Z\d ]*+-{,5})?`
	// The password runs to the last @ before the path or, if it holds a slash and is no port, to the first.
	urlPasswordPattern = `:(?://|\\/\\/)[^\s/:"\[]*+:(?<secret>[^\s/"]+(?=@)|(?!\d*+\\?/)(?>[^\s"@]{1,256})(?=@))`

	// unlikeAWord holds at text that is long or has a digit.
	unlikeAWord   = `(?=[\w.~+/-]{16}|[a-zA-Z_.~+/-]{,15}\d)`
	bearerPattern = `(?i:bearer)(?:[ \t]++|%20)` + unlikeAWord + `(?<secret>[\w.~+/-]{6,}=*+)`
	// Credentials are one word, or parameters such as Digest's.
	parameterPattern   = `[\w-]++=(?:\\*+"(?![\s,}\]])(?:[^"\n]++|"(?=\w))*+"?|[^\s,"'\\\]}]*+)`
	credentialsPattern = `(?<secret>` + parameterPattern + `(?:,[ \t]*+` + parameterPattern + `)*+|(?:[^\s"',;&\\\]}]++|\\/)++)`
	schemePattern      = `(?i:basic|bearer|token|api-?key|key|digest|negotiate|ntlm|oauth|hawk|signature|aws4-hmac-sha256)`
	// After any other scheme, or none, a plain word is left alone: "authorization: denied for kim".
	authorizationPattern = `(?i:authorization)` + separatorPattern + `\[?(?:b?\\*+["'])?` +
		`(?:` + schemePattern + `(?:[ \t]++|%20)|(?:(?>[a-zA-Z-]{1,15})[ \t]++)?` + unlikeAWord + `)` + credentialsPattern
)

// detector is a pattern for candidates, and the check that each must pass.
type detector struct {
	pattern *sdk.Pattern
	// secrets are the groups to replace. Where none takes part, the whole match is replaced.
	secrets []int
	// confirm, if set, reports the parts of a candidate that are real.
	confirm func(candidate []byte, found func(start, end int))
	// findsLabels is set if the secrets are in the value after each match.
	findsLabels bool
}

func newDetectors(kinds, patterns []string) (all []*detector, err error) {
	add := func(expression string, d detector) {
		var failure error
		d.pattern, failure = sdk.NewPattern(expression)
		if failure != nil {
			err = errors.New("patterns: " + failure.Error())
			return
		}
		for i, group := range d.pattern.Groups {
			if group.Name == "secret" {
				d.secrets = append(d.secrets, i)
			}
		}
		all = append(all, &d)
	}
	for _, kind := range kinds {
		switch kind {
		case "email":
			add(emailPattern, detector{})
			add(encodedEmailPattern, detector{})
		case "card":
			add(cardPattern, detector{confirm: confirmCards})
		case "ip":
			add(ipv4Pattern, detector{confirm: confirmIPv4})
			add(ipv6Pattern, detector{confirm: confirmIPv6})
		case "token":
			for _, expression := range []string{markedTokenPattern, privateKeyPattern, urlPasswordPattern, bearerPattern, authorizationPattern} {
				add(expression, detector{})
			}
			add(labelPattern(), detector{findsLabels: true})
		}
	}
	for _, expression := range patterns {
		add(expression, detector{})
	}
	if len(all) == 0 && err == nil {
		err = errors.New("there is nothing to look for: give detect or patterns")
	}
	return all, err
}

func (d *detector) each(text []byte, spans []int32, found func(start, end int)) {
	for read := 0; len(spans) > 0; spans = spans[2*len(d.pattern.Groups):] {
		switch start, end := int(spans[0]), int(spans[1]); {
		case d.findsLabels:
			// A label within the last value has gone with it.
			if end >= read {
				read = valueReader{text, found}.value(end)
			}
		case d.confirm != nil:
			d.confirm(text[start:end], func(from, to int) { found(start+from, start+to) })
		default:
			d.eachSecret(spans, found)
		}
	}
}

func (d *detector) eachSecret(match []int32, found func(start, end int)) {
	groups := d.secrets
	if !slices.ContainsFunc(groups, func(group int) bool { return match[2*group] >= 0 }) {
		groups = []int{0}
	}
	for _, group := range groups {
		if start, end := int(match[2*group]), int(match[2*group+1]); start < end {
			found(start, end)
		}
	}
}

// confirmCards looks at every run of whole groups, since other numbers may stand next to a card's.
func confirmCards(groups []byte, found func(start, end int)) {
	const fewest, most = 13, 19
	isDigit := func(i int) bool { return i >= 0 && i < len(groups) && groups[i] >= '0' }
	for start := range groups {
		followsEscape := start == len("%20") && groups[0] == '%'
		// No issuer's numbers start with other digits, and times in milliseconds do.
		if isDigit(start-1) && !followsEscape || groups[start] < '2' || groups[start] > '6' {
			continue
		}
		for end, digits := start, 0; end < len(groups) && digits < most; end++ {
			if !isDigit(end) {
				continue
			}
			digits++
			if digits >= fewest && !isDigit(end+1) && passesLuhn(groups[start:end+1]) {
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
	for _, end := range [...]int{len(text), len(strings.TrimRight(text, ".")), strings.LastIndexByte(text, ':'), max(strings.LastIndexByte(text, '.'), 0)} {
		if _, err := netip.ParseAddr(text[:end]); err == nil && text[:end] != "::" {
			found(0, end)
			return
		}
	}
}
