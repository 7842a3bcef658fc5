package grok

import (
	_ "embed"
	"maps"
	"regexp"
	"strings"
	"sync"

	"github.com/elastic/go-grok/patterns"
)

var (
	//go:embed patterns/ecs
	ecsPatterns string
	//go:embed patterns/zeek
	zeekPatterns string
)

// vendorDefinitions are the patterns for particular products, nearly all go-grok's, which have ECS field names only.
var vendorDefinitions = sync.OnceValue(func() map[string]string {
	definitions := imported(patterns.Default, patterns.AWS, patterns.Bind9, patterns.Bro, patterns.Exim, patterns.Firewalls, patterns.HAProxy,
		patterns.Java, patterns.Junos, patterns.Maven, patterns.MCollective, patterns.MongoDB, patterns.PostgreSQL,
		patterns.Rails, patterns.Redis, patterns.Ruby, patterns.Squid)
	maps.Copy(definitions, parsed(zeekPatterns))
	return definitions
})

// ecsDefinitions replace those of our own patterns that capture fields.
var ecsDefinitions = sync.OnceValue(func() map[string]string {
	l := Library{definitions: imported(patterns.Httpd, patterns.Syslog)}
	delete(l.definitions, "HTTPDUSER") // ours captures nothing either, and accepts more
	maps.Copy(l.definitions, parsed(ecsPatterns))
	return l.definitions
})

// corrections mend go-grok's typos, and widen fields to what the products really write: by pattern,
// pairs of the wrong text and the right. One that no longer applies does nothing.
var corrections = map[string][]string{
	"IPTABLES":         {`A-Fa-f0-9{2}`, `\h\h`},
	"CISCOFW733100":    {`\\s*`, `\[\s*`},
	"EXIM_REMOTE_HOST": {`\(%{NOTSPACE:source.host.name}\)`, `(?![(\[])%{NOTSPACE:source.host.name}`},
	"CLOUDFRONT_ACCESS_LOG": {
		`%{WORD:aws.cloudfront.x_edge_location}`, `%{NOTSPACE:aws.cloudfront.x_edge_location}`, // FRA56-P3
		`%{HOSTNAME:aws.cloudfront.http.request.host}`, `(?:-|%{NOTSPACE:aws.cloudfront.http.request.host})`, // as the client sent it
		`%{IP:network.forwarded_ip})`, `%{IP:network.forwarded_ip}[^\t]*|[^\t]+)`, // a list, whose first is the client; or any text
	},
	// A TCP listener has no status and no request, and neither has a request that could not be parsed.
	"ELB_V1_HTTP_LOG": {
		` %{INT:http.response.status_code:int} `, ` (?:-|%{INT:http.response.status_code:int}) `,
		`"%{ELB_REQUEST_LINE}"`, `"(?:%{ELB_REQUEST_LINE}|- [^"]*)"`,
	},
	// Lifecycle and replication operations have no request line.
	"S3_ACCESS_LOG": {`(?:-|"%{S3_REQUEST_LINE`, `(?:-|"-"|"%{S3_REQUEST_LINE`},
}

func corrected(name, pattern string) string {
	if pairs, ok := corrections[name]; ok {
		pattern = strings.NewReplacer(pairs...).Replace(pattern)
	}
	// Several sets have these: a group that also takes a colon, and scratch captures that would be written out.
	return strings.NewReplacer("(:?", "(?:", ":metadata.", ":@metadata.").Replace(pattern)
}

// imported restates go-grok's captures, %{NAME:a.b} and (?P<a___b>...), as nested fields.
func imported(sets ...map[string]string) map[string]string {
	dotted, underscored := regexp.MustCompile(`%\{\w+:[^:}]+`), regexp.MustCompile(`\(\?P<\w+`)
	nested := func(name, separator string) string { return "[" + strings.ReplaceAll(name, separator, "][") + "]" }
	definitions := map[string]string{}
	for _, set := range sets {
		for name, pattern := range set {
			pattern = dotted.ReplaceAllStringFunc(corrected(name, pattern), func(capture string) string {
				start, field, _ := strings.Cut(capture, ":")
				return start + ":" + nested(strings.Trim(field, "[?"), ".") // two of its names have a stray character
			})
			definitions[name] = underscored.ReplaceAllStringFunc(pattern, func(capture string) string {
				return "(?<" + nested(strings.TrimPrefix(capture, "(?P<"), "___")
			})
		}
	}
	return definitions
}
