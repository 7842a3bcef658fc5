package grok

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/wasmpipe/wasmpipe/runtime/internal/text/regex"
)

// accessLines returns varied lines of about 200 bytes, so that the processor
// cannot learn one line's branches.
func accessLines() []string {
	r := rand.New(rand.NewPCG(1, 2))
	pick := func(from ...string) string { return from[r.IntN(len(from))] }
	lines := make([]string, 4096)
	for i := range lines {
		lines[i] = fmt.Sprintf(`%d.%d.%d.%d - %s [05/Mar/2024:10:%02d:%02d +0100] "%s %s%d HTTP/1.1" %s %d "%s" "%s"`,
			r.IntN(224), r.IntN(256), r.IntN(256), r.IntN(256), pick("-", "-", "-", "lena"), i/600, i/10%60,
			pick("GET", "GET", "GET", "POST"), pick("/cart?id=", "/static/images/products/thumbnail-", "/api/v2/orders/"), r.IntN(100000),
			pick("200", "200", "304", "404"), r.IntN(50000), pick("-", "https://shop.example.com/search?q=garden+chairs"),
			pick("Mozilla/5.0 (X11; Linux x86_64; rv:125.0) Gecko/20100101 Firefox/125.0",
				"Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/124.0.0.0 Safari/537.36"))
	}
	return lines
}

func otherLines() []string {
	r := rand.New(rand.NewPCG(3, 4))
	lines := make([]string, 4096)
	for i := range lines {
		lines[i] = fmt.Sprintf("Aug %2d 13:%02d:44 gate%d sshd[%d]: Failed password for invalid user u%d from 203.0.113.%d port %d ssh2",
			1+r.IntN(28), r.IntN(60), r.IntN(20), 1+r.IntN(30000), r.IntN(999), r.IntN(256), 1024+r.IntN(60000))
	}
	return lines
}

// benchmark tries the patterns in turn on each line; the last must give want.
func benchmark(b *testing.B, lines []string, want regex.Result, patterns ...string) {
	var list []*regex.Regexp
	for _, p := range patterns {
		list = append(list, mustCompile(b, NewLibrary(), p).Regexp)
	}
	var m regex.Matcher
	steps := 0
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		line := lines[i%len(lines)]
		for n, re := range list {
			got := m.Find(re, line, 0, regex.DefaultBudget(len(line)))
			if last := n == len(list)-1; last && got != want || !last && got != regex.NoMatch {
				b.Fatalf("%s on %s: result %d", patterns[n], line, got)
			}
			steps += m.Steps()
		}
	}
	b.ReportMetric(float64(steps)/float64(b.N), "steps/op")
}

func BenchmarkAccessLog(b *testing.B) {
	benchmark(b, accessLines(), regex.Match, `^%{COMBINEDAPACHELOG}$`)
}

func BenchmarkSyslog(b *testing.B) { benchmark(b, otherLines(), regex.Match, `%{SYSLOGLINE}`) }

func BenchmarkNoMatch(b *testing.B) {
	b.Run("anchored", func(b *testing.B) { benchmark(b, otherLines(), regex.NoMatch, `^%{COMBINEDAPACHELOG}$`) })
	b.Run("unanchored", func(b *testing.B) { benchmark(b, otherLines(), regex.NoMatch, `%{COMBINEDAPACHELOG}`) })
	b.Run("cut short", func(b *testing.B) {
		lines := accessLines()
		for i, line := range lines {
			lines[i] = line[:len(line)-10]
		}
		benchmark(b, lines, regex.NoMatch, `%{COMBINEDAPACHELOG}`)
	})
}

func BenchmarkListOf20(b *testing.B) {
	benchmark(b, otherLines(), regex.Match,
		`%{COMBINEDAPACHELOG}`, `%{HTTPD_ERRORLOG}`, `%{SYSLOG5424LINE}`, `%{CRONLOG}`, `%{SYSLOGPAMSESSION}`,
		`%{TIMESTAMP_ISO8601:time} %{LOGLEVEL:level} %{GREEDYDATA:text}`,
		`Accepted %{WORD:method} for %{USER:user} from %{IP:ip} port %{INT:port}`,
		`%{WORD:action} from %{IP:ip}: %{INT:code}: %{GREEDYDATA:reason}`,
		`%{DATA:prefix}Connection closed by %{IP:ip}`,
		`%{GREEDYDATA:prefix} took %{NUMBER:ms}ms`,
		`%{IP:source}:%{POSINT:port} -> %{IP:target}`,
		`%{USER:user} : TTY=%{NOTSPACE:tty} ; PWD=%{PATH:dir}`,
		`%{UUID:id}`, `%{MAC:mac}`, `%{EMAILADDRESS:mail}`, `%{URI:url}`, `%{WORD:key}=%{QS:value}`,
		`(?i)out of memory`, `%{LOGLEVEL:level}: %{GREEDYDATA:text}`,
		`Failed %{WORD:method} for (?:invalid user )?%{USER:user} from %{IP:ip} port %{INT:port}`)
}

func BenchmarkCompile(b *testing.B) {
	for b.Loop() {
		mustCompile(b, NewLibrary(), `^%{COMBINEDAPACHELOG}$`)
	}
}
