package grok

import (
	"cmp"
	"regexp"
	"strings"
	"testing"
)

func logstashLibrary(isECS bool) *Library {
	l := NewLibrary()
	l.UseLogstashNames(isECS)
	return l
}

// This holds the lists of names to go-grok's patterns when those change.
func TestEveryCaptureHasAClassicName(t *testing.T) {
	captures := regexp.MustCompile(anyCapture)
	for name, fields := range parsed(classicNames) {
		if got, want := len(captures.FindAllString(withClassicCaptures(name), -1)), len(strings.Fields(fields)); got != want {
			t.Errorf("%s has %d captures and %d names", name, got, want)
		}
	}
	l := logstashLibrary(false)
	for name := range classicDefinitions() {
		for _, capture := range mustCompile(t, l, "%{"+name+"}").Captures {
			if strings.HasPrefix(capture.Field, "[") {
				t.Errorf("%s gives %s", name, capture.Field)
			}
		}
	}
}

func TestEveryPatternCompilesWithLogstashsNames(t *testing.T) {
	l := logstashLibrary(true)
	for _, name := range l.names() {
		mustCompile(t, l, "%{"+name+"}")
	}
}

func TestLogstashsNames(t *testing.T) {
	tabs := func(line string) string { return strings.ReplaceAll(line, " ", "\t") }
	const zeekID = "timestamp=1.5|[zeek][session_id]=C1|[source][ip]=10.0.0.1|[source][port]=5|[destination][ip]=10.0.0.2|[destination][port]=53|"
	for _, c := range []struct{ name, line, classic, ecs string }{
		{"SQUID3", "1.5 7 10.0.0.1 TCP_HIT/200 9 GET /a - NONE/- text/html",
			"timestamp=1.5|duration=7|client_address=10.0.0.1|cache_result=TCP_HIT|status_code=200|bytes=9|request_method=GET|url=/a|user=-|hierarchy_code=NONE|content_type=text/html",
			"[timestamp]=1.5|[squid][request][duration]=7|[source][ip]=10.0.0.1|[event][action]=TCP_HIT|[http][response][status_code]=200|[http][response][bytes]=9|" +
				"[http][request][method]=GET|[url][original]=/a|[squid][hierarchy_code]=NONE|[http][response][mime_type]=text/html"},
		{"CISCOFW106023", `Deny udp src in:10.0.0.1/5 dst out:dns.example/53 by access-group "acl" [0x1, 0x0]`,
			"action=Deny|protocol=udp|src_interface=in|src_ip=10.0.0.1|src_port=5|dst_interface=out|dst_ip=dns.example|dst_port=53|policy_id=acl|hashcode1=0x1|hashcode2=0x0",
			"[cisco][asa][outcome]=Deny|[cisco][asa][network][transport]=udp|[observer][ingress][interface][name]=in|[source][ip]=10.0.0.1|[source][port]=5|" +
				"[observer][egress][interface][name]=out|[destination][address]=dns.example|[destination][port]=53|[cisco][asa][rule_name]=acl|" +
				"[@metadata][cisco][asa][hashcode1]=0x1|[@metadata][cisco][asa][hashcode2]=0x0"},
		{"SYSLOGBASE", "Jan  9 01:02:03 mx cron:", "timestamp=Jan  9 01:02:03|logsource=mx|program=cron", "timestamp=Jan  9 01:02:03|[host][hostname]=mx|[process][name]=cron"},
		{"ZEEK_CONN", tabs("1.5 C1 10.0.0.1 5 10.0.0.2 53 udp - - - - S0 T - - -h - - - - -"), "",
			zeekID + "[network][transport]=udp|[zeek][connection][state]=S0|[zeek][connection][local_orig]=T|[zeek][connection][history]=-h"},
		{"ZEEK_DNS", tabs("1.5 C1 10.0.0.1 5 10.0.0.2 53 udp 9 - a.example" + strings.Repeat(" -", 13) + " F"), "",
			zeekID + "[network][transport]=udp|[dns][id]=9|[dns][question][name]=a.example|[zeek][dns][rejected]=F"},
		{"ZEEK_HTTP", tabs("1.5 C1 10.0.0.1 5 10.0.0.2 53 - GET" + strings.Repeat(" -", 21) + " text/html"), "", zeekID + "[http][request][method]=GET|[http][response][mime_type]=text/html"},
		{"ZEEK_FILES", tabs("1.5 F1 10.0.0.1,10.0.0.3 10.0.0.2" + strings.Repeat(" -", 20) + " 7"), "",
			"timestamp=1.5|[zeek][files][fuid]=F1|[server][ip]=10.0.0.1|[zeek][files][tx_hosts]=10.0.0.1,10.0.0.3|[client][ip]=10.0.0.2|[zeek][files][extracted_size]=7"},
	} {
		for isECS, want := range map[bool]string{false: cmp.Or(c.classic, c.ecs), true: c.ecs} {
			if got := fields(mustCompile(t, logstashLibrary(isECS), "^%{"+c.name+"}$"), c.line); got != want {
				t.Errorf("%s, ECS %v:\n got %s\nwant %s", c.name, isECS, got, want)
			}
		}
	}
}
