package grok

import (
	_ "embed"
	"maps"
	"regexp"
	"strings"
	"sync"
)

// The sets with Logstash's field names are made from go-grok's, whose formats are the same.
var (
	//go:embed patterns/logstash
	logstashPatterns string
	//go:embed patterns/classic
	classicPatterns string
	//go:embed patterns/classic-names
	classicNames string
)

// logstashECS and logstashVendor stand in for ecsDefinitions and vendorDefinitions.
var (
	logstashECS = sync.OnceValue(func() map[string]string {
		definitions := withLogstashECS(ecsDefinitions())
		maps.Copy(definitions, parsed(logstashPatterns))
		return definitions
	})
	logstashVendor = sync.OnceValue(func() map[string]string {
		definitions := withLogstashECS(vendorDefinitions())
		for name, pairs := range logstashBounds {
			definitions[name] = strings.NewReplacer(pairs...).Replace(definitions[name])
		}
		return definitions
	})
)

// logstashBounds moves where captures start and end: by pattern, pairs of go-grok's text and that for Logstash.
var logstashBounds = map[string][]string{
	"CISCOFW602303_602304": {`SPI=`, `SPI= ?`, `user=`, `user= ?`},
	"MONGO_QUERY":          {`%{MONGO_QUERY_CONTENT:[MONGO_QUERY]}`, `.*?`, ` ntoreturn:`, `(?= ntoreturn:)`},
	"MONGO_SLOWQUERY":      {`\{ %{MONGO_QUERY_CONTENT:`, `%{MONGO_QUERY:`, ` \} ntoreturn:`, ` ntoreturn:`},
}

// classicDefinitions replace the vendors' patterns that capture fields.
var classicDefinitions = sync.OnceValue(func() map[string]string {
	definitions := parsed(classicPatterns)
	captures := regexp.MustCompile(anyCapture)
	for name, fields := range parsed(classicNames) {
		definitions[name] = renamedInOrder(captures, withClassicCaptures(name), strings.Fields(fields))
	}
	return definitions
})

func withLogstashECS(set map[string]string) map[string]string {
	addresses := regexp.MustCompile(`(%\{IP(?:V[46])?:[^:}]*)\[address\]`)
	others := strings.NewReplacer(
		"[host][name]", "[host][hostname]", "[source][host][name]", "[source][address]", "[process][command]", "[process][name]",
		"[network][protocol][name]", "[network][protocol]", "[db][mongodb]", "[mongodb]",
		"[message][body][size]", "[message][size]", "[body][size]", "[body][bytes]",
	)
	renamed := map[string]string{}
	for name, pattern := range set {
		switch {
		case strings.HasPrefix(name, "HAPROXY"):
		case name == "CLOUDFRONT_ACCESS_LOG":
			pattern = strings.ReplaceAll(pattern, "[source][address]", "[source][ip]")
		default:
			pattern = addresses.ReplaceAllString(pattern, "${1}[ip]")
		}
		renamed[name] = others.Replace(pattern)
	}
	return renamed
}

// withClassicCaptures returns a vendor's pattern with the captures of the classic set, whatever their names.
func withClassicCaptures(name string) string {
	const endpoint = `%{NOTSPACE:x}:%{IP:x}(?:\(%{DATA:x}\))?`
	pairs := map[string][]string{
		"BIND9_QUERYLOGBASE": {`%{BIND9_DNSTYPE:[dns][question][type]}(?: %{DATA:[bind][log][question][flags]})?`, `%{DATA:x}`},
		// The classic set does not know the column local_resp, so in a log with it the state takes two columns.
		"BRO_CONN":             {`(?:-|%{BRO_DATA:[zeek][connection][state]})`, `(?<x>%{BRO_DATA}(?:\t[-TF])?)`, `(?:(?:-|%{BRO_BOOL:[zeek][connection][local_resp]})\t)?`, ``},
		"NETSCREENSESSIONLOG":  {`"%{DATA:[netscreen][session][start_time]}"`, `%{QS:x}`},
		"SQUID3":               {`(?:-|%{IPORHOST:[destination][address]})`, `(?:%{IPORHOST:x}|-)`},
		"CISCOFW106100":        {`%{CISCO_INTERVAL}`, `%{CISCO_INTERVAL:x}`},
		"CISCOFW106100_2_3":    {`%{CISCO_HITCOUNT_INTERVAL}`, `hit-cnt %{INT:x} %{CISCO_INTERVAL:x}`},
		"CISCOFW302020_302021": {`%{INT}`, `%{INT:x}`},
		"CISCOFW305011":        {`%{CISCO_XLATE_TYPE}`, `%{CISCO_XLATE_TYPE:x}`},
		"CISCOFW313005":        {`%{WORD}`, `%{WORD:x}`, `%{CISCO_SRC_IP_USER}`, endpoint, `%{CISCO_DST_IP_USER}`, endpoint, `%{NOTSPACE}`, `%{NOTSPACE:x}`},
	}[name]
	return strings.NewReplacer(pairs...).Replace(logstashVendor()[name])
}

// anyCapture matches a capture with an alternative that stands for no value, as in (?:-|%{INT:a}) or
// (?:(?:None)|(?:%{DATA:a})); or a capture alone; or the start of a named group.
const anyCapture = `\(\?:(-|-1|<NOSRV>|\\\(empty\\\))\|%\{(\w+):[^}]+\}\)|\(\?:\(\?:(None)\)\|\(\?:%\{(\w+):[^}]+\}\)\)|%\{(\w+):[^}]+\}|\(\?<[^=!>]+>`

// renamedInOrder gives each capture the next name. Classic fields are text, and keep a "-" that stands for no value.
func renamedInOrder(captures *regexp.Regexp, pattern string, fields []string) string {
	return captures.ReplaceAllStringFunc(pattern, func(capture string) string {
		field := "_"
		if len(fields) > 0 {
			field, fields = fields[0], fields[1:]
		}
		opening, suffix := "(?<"+field+">", ":"+field
		if field == "_" {
			opening, suffix = "(?:", ""
		}
		parts := captures.FindStringSubmatch(capture)
		switch placeholder := parts[1] + parts[3]; {
		case placeholder != "":
			return opening + placeholder + "|%{" + parts[2] + parts[4] + "})"
		case parts[5] != "":
			return "%{" + parts[5] + suffix + "}"
		}
		return opening
	})
}
