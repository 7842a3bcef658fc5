package grok

import (
	"fmt"
	"math/rand/v2"
	"net/netip"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
)

func TestBundledPatternsCompileAndAreDocumented(t *testing.T) {
	doc, err := os.ReadFile("../../../../docs/patterns.md")
	if err != nil {
		t.Fatal(err)
	}
	l := NewLibrary()
	for name := range ownDefinitions() {
		mustCompile(t, l, "%{"+name+"}")
		if !regexp.MustCompile(`\b` + name + `\b`).Match(doc) {
			t.Errorf("docs/patterns.md lacks %s", name)
		}
	}
}

func TestVendorAndECSPatternsCompileWithNestedFields(t *testing.T) {
	l := NewLibrary()
	l.UseECS()
	for _, name := range l.names() {
		p, err := l.Compile("%{"+name+"}", Options{})
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		for _, c := range p.Captures {
			if _, err := event.ParsePath(c.Field); err != nil || strings.ContainsAny(c.Field, ".:") || strings.Contains(c.Field, "___") || strings.HasPrefix(c.Field, "[metadata]") {
				t.Errorf("%s captures %q", name, c.Field)
			}
		}
	}
}

func TestCorrectedVendorPatterns(t *testing.T) {
	l := NewLibrary()
	for _, c := range [][3]string{
		{"IPTABLES", "IN=eth0 OUT= MAC=02:00:00:00:00:01:02:00:00:00:00:02:08:00 SRC=192.0.2.1 DST=192.0.2.2 LEN=60 TOS=0x00 PREC=0x00 TTL=64 ID=7 DF PROTO=UDP SPT=5 DPT=53 LEN=40",
			"[destination][mac]=02:00:00:00:00:01|[source][mac]=02:00:00:00:00:02|[source][address]=192.0.2.1"},
		{"CISCOFW733100", "[ Scanning] drop rate-1 exceeded. Current burst rate is 9 per second, max configured rate is 8; " +
			"Current average rate is 7 per second, max configured rate is 6; Cumulative total count is 5", "[cisco][asa][burst][object]=Scanning|[cisco][asa][burst][id]=rate-1"},
		{"EXIM_REMOTE_HOST", "H=mx.example (helo) [192.0.2.1]:25", "[source][host][name]=mx.example|[exim][log][remote_address]=helo|[source][address]=192.0.2.1|[source][port]=25"},
		{"EXIM_REMOTE_HOST", "H=mx.example [192.0.2.1]", "[source][host][name]=mx.example|[source][address]=192.0.2.1"},
		{"EXIM_REMOTE_HOST", "H=(helo) [192.0.2.1]", "[exim][log][remote_address]=helo|[source][address]=192.0.2.1"},
		{"CISCOFW713172", "Group = g, IP = 192.0.2.1, Automatic NAT Detection Status: Remote end is NOT behind a NAT device This end IS behind a NAT device",
			"[@metadata][cisco][asa][remote_nat]=is NOT|[@metadata][cisco][asa][local_nat]=IS"},
	} {
		if got := fields(mustCompile(t, l, "^%{"+c[0]+"}"), c[1]); !strings.Contains(got, c[2]) {
			t.Errorf("%s on %q:\n got %s\nwant %s", c[0], c[1], got, c[2])
		}
	}
}

func TestAccessLogsAsServersWriteThem(t *testing.T) {
	cloudFront := func(edge, host, forwarded string) string {
		return strings.Join([]string{"2025-03-04", "09:10:11", edge, "512", "192.0.2.1", "GET", "d1.cloudfront.net", "/a", "200", "-", "curl/8", "-", "-",
			"Hit", "id==", host, "https", "90", "0.002", forwarded, "TLSv1.3", "TLS_AES_128_GCM_SHA256", "Hit", "HTTP/2.0", "-", "-", "50000", "0.001", "Hit", "text/html", "9", "-", "-"}, "\t")
	}
	apache := func(user string) string {
		return `192.0.2.1 - ` + user + ` [04/Mar/2025:09:10:11 +0000] "GET / HTTP/1.1" 401 5 "-" "a"`
	}
	for _, c := range [][3]string{
		{"CLOUDFRONT_ACCESS_LOG", cloudFront("FRA56-P3", "a.example", "-"), "[x_edge_location]=FRA56-P3|"},
		{"CLOUDFRONT_ACCESS_LOG", cloudFront("LAX1", "a_b.example:443", "192.0.2.7,%20192.0.2.8"), "[forwarded_ip]=192.0.2.7|"},
		{"CLOUDFRONT_ACCESS_LOG", cloudFront("SEA19-C1", "-", "unknown"), "[x_edge_location]=SEA19-C1|"},
		{"ELB_ACCESS_LOG", `2025-03-04T09:10:11.5Z lb 192.0.2.1:2817 10.0.0.1:80 0.001 0.002 0.003 - - 82 305 "- - - " "-" - -`, "[size]=305"},
		{"S3_ACCESS_LOG", `0a1b logs [04/Mar/2025:09:10:11 +0000] - AmazonS3 3E57 S3.EXPIRE.OBJECT a.gz "-" - - - 7 - - "-" "-" -`, "[key]=a.gz|"},
		{"COMBINEDAPACHELOG", apache(`""`), `=""|`},
		{"COMBINEDAPACHELOG", apache(`CORP\\kim`), `=CORP\\kim|`},
		{"COMBINEDAPACHELOG", apache(`j\xc3\xb6rg+1`), `=j\xc3\xb6rg+1|`},
	} {
		for _, ecs := range []bool{false, true} {
			l := NewLibrary()
			if ecs {
				l.UseECS()
			}
			if got := fields(mustCompile(t, l, "^%{"+c[0]+"}$"), c[1]); !strings.Contains(got, c[2]) {
				t.Errorf("%s (ECS: %v) on %q:\n got %s\nwant %s", c[0], ecs, c[1], got, c[2])
			}
		}
	}
}

func TestManyGreedyFieldsMatch(t *testing.T) {
	var parts, values, want []string
	for i := range 18 {
		parts = append(parts, fmt.Sprintf("%%{GREEDYDATA:f%d}", i))
		values = append(values, fmt.Sprint("v", i))
		want = append(want, fmt.Sprintf("f%d=v%d", i, i))
	}
	p := mustCompile(t, NewLibrary(), strings.Join(parts, ","))
	if got := fields(p, strings.Join(values, ",")); got != strings.Join(want, "|") {
		t.Errorf("got %s", got)
	}
	if got := fields(p, strings.Join(values[1:], ",")); got != noMatch {
		t.Errorf("with a field too few: got %s", got)
	}
}

func TestDiagnose(t *testing.T) {
	d := Diagnoser{Library: NewLibrary()}
	for _, c := range [][3]string{
		{`%{WORD:a} took %{INT:n}ms`, "job took long", "9 %{INT:n} []"},
		{`^\[(?<a>[^]]+)\] done`, "[a(] dune", "6 one []"},
		{`x{2}y|%{INT} (?:a|b)+ c$`, "12 ab c!", "7 $ []"},
		{`%{INT}`, "none", "0 %{INT} []"},
		{`%{COMMONAPACHELOG}`, `::1 - - [09/Foo/2025:01:02:03 +0000] "GET /" 200 1`, "12 %{MONTH} [COMMONAPACHELOG HTTPD_COMMONLOG HTTPDATE]"},
	} {
		if f := d.Diagnose(c[0], c[1]); fmt.Sprint(f.End, " ", f.Part, " ", f.Within) != c[2] {
			t.Errorf("%s on %q: got %+v, want %s", c[0], c[1], f, c[2])
		}
	}
}

func TestBundledPatterns(t *testing.T) {
	l := NewLibrary()
	for _, c := range [][3]string{
		{`%{WORD:dom}\\%{WORD:user}`, `corp\kim`, "dom=corp|user=kim"},
		{`%{NUMBER:cpu}%%{SPACE}`, "at -1.5% ", "cpu=-1.5"},
		{`^%{NUMBER:n}5$`, "125", noMatch},
		{`^%{NUMBER:n}\.5$`, "12.5", noMatch},
		{`%{IP:ip}`, "256.1.1.1 or 010.2.3.4", "ip=010.2.3.4"},
		{`%{QS:a} %{QS:b}`, `x "a \"b\"" ''`, `a="a \"b\""|b=''`},
		{`%{MONTH:m} %{LOGLEVEL:l}`, "März WARNING", "m=März|l=WARNING"},
		{`%{TIMESTAMP_ISO8601:t}`, "at 2016-12-31T23:59:59,5+01:00.", "t=2016-12-31T23:59:59,5+01:00"},
		{`%{URI:u}`, "see https://kim:x@example.org:8443/a/b?q=[1] now", "u=https://kim:x@example.org:8443/a/b?q=[1]|port=8443"},
		{`%{PATH:a} %{PATH:b}`, `/var/lög C:\a b\c`, `a=/var/lög|b=C:\a b\c`},
		{`^cause: %{GREEDYDATA:c}`, "failed\ncause: a\n b", "c=a\n b"},
		{`^%{COMBINEDAPACHELOG}$`, `2001:db8::1 - a@b.example [09/Jan/2025:01:02:03 -0700] "GET /x HTTP/2.0" 304 - "-" "a b"`,
			`clientip=2001:db8::1|ident=-|auth=a@b.example|timestamp=09/Jan/2025:01:02:03 -0700|verb=GET|request=/x|httpversion=2.0|response=304|referrer="-"|agent="a b"`},
		{`%{COMMONAPACHELOG}`, `web.example - - [09/Jan/2025:01:02:03 +0000] "\x16\x03" 400 0`,
			`clientip=web.example|ident=-|auth=-|timestamp=09/Jan/2025:01:02:03 +0000|rawrequest=\x16\x03|response=400|bytes=0`},
		{`%{HTTPD_ERRORLOG}`, `[Thu Jan 09 01:02:03.5 2025] [core:error] [pid 7:tid 8] [client 192.0.2.1:99] AH00126: bad`,
			"timestamp=Thu Jan 09 01:02:03.5 2025|module=core|loglevel=error|pid=7|tid=8|clientip=192.0.2.1|clientport=99|errorcode=AH00126|message=bad"},
		{`%{SYSLOGLINE}`, "Jan  9 01:02:03 mx postfix/smtp[41]: sent", "timestamp=Jan  9 01:02:03|logsource=mx|program=postfix/smtp|pid=41|message=sent"},
		{`%{SYSLOG5424LINE}`, `<13>1 - mx app - M1 [a b="c"][d] hi`,
			`syslog5424_pri=13|syslog5424_ver=1|syslog5424_host=mx|syslog5424_app=app|syslog5424_msgid=M1|syslog5424_sd=[a b="c"][d]|syslog5424_msg=hi`},
	} {
		if got := fields(mustCompile(t, l, c[0]), c[1]); got != c[2] {
			t.Errorf("%s on %q:\n got %s\nwant %s", c[0], c[1], got, c[2])
		}
	}
}

func TestIPAgreesWithNetip(t *testing.T) {
	p := mustCompile(t, NewLibrary(), `\A%{IP}\z`)
	r := rand.New(rand.NewPCG(5, 6))
	parts := []string{"0", "1", "ab", "FFFF", "db8", "20", "", "", "12345", "192.0.2.255", "1.2.3.256"}
	for range 20_000 {
		groups := make([]string, 1+r.IntN(9))
		for i := range groups {
			groups[i] = parts[r.IntN(len(parts))]
		}
		s := strings.Join(groups, ":")
		if _, err := netip.ParseAddr(s); (err == nil) != (fields(p, s) != noMatch) {
			t.Fatalf("%s: netip says %v", s, err)
		}
	}
}

func TestTenMebibyteLinesFitTheBudget(t *testing.T) {
	const head = `192.0.2.1 - - [09/Jan/2025:01:02:03 +0000] "GET / HTTP/1.1" 200 1 "-" "`
	p := mustCompile(t, NewLibrary(), `^%{COMBINEDAPACHELOG}$`)
	if got := fields(p, head+strings.Repeat(`some text \" `, 10<<20/13)+`"`); len(got) < 10<<20 {
		t.Errorf("got %.80s", got)
	}
}
