//go:build integration && unix

package integration

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/wasmpipe/wasmpipe/runtime/test/internal/apptest"
)

func listening(t *testing.T, input string) (process *apptest.Process, host, port string) {
	process = app.Pipeline(t, fmt.Sprintf("pipeline \"main\" {\ninput %q { address = \"127.0.0.1:0\" }\noutput \"stdout\" {}\n}", input)).Start("-w", "1")
	host, port, err := net.SplitHostPort(process.Listening())
	must(t, err)
	return process, host, port
}

func command(t *testing.T, stdin string, args ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), args[0], args[1:]...)
	cmd.Stdin = strings.NewReader(stdin)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %v\n%s", args, err, out)
	}
}

func wantSyslog(t *testing.T, how any, e apptest.Event) {
	t.Helper()
	if got := fmt.Sprint(e["message"], "|", e["program"], "|", e["pid"], "|", e["facility_label"], "|", e["severity_label"], "|", e["tags"]); got != "café: [open]|shop|42|local3|Warning|<nil>" || e["logsource"] == nil {
		t.Errorf("%v gave %s", how, e)
	}
}

func TestLogger(t *testing.T) {
	install(t, "debian", "logger:bsdutils")
	process, host, port := listening(t, "syslog")
	sent := 0
	for _, format := range []string{"--rfc3164", "--rfc5424"} {
		for _, transport := range [][]string{{"--udp"}, {"--tcp"}, {"--tcp", "--octet-count"}} {
			args := append([]string{"logger", "-n", host, "-P", port, "-t", "shop", "--id=42", "-p", "local3.warning", format}, transport...)
			command(t, "", append(args, "café: [open]")...)
			sent++
			wantSyslog(t, args, process.WaitForEvents(sent)[sent-1])
		}
	}
}

func TestRsyslog(t *testing.T) {
	install(t, "debian", "rsyslogd:rsyslog", "logger:bsdutils")
	t.Setenv("PATH", os.Getenv("PATH")+":/usr/sbin")
	process, host, port := listening(t, "syslog")
	relay := newDaemon(t)
	config, forwards := fmt.Sprintf("module(load=\"imuxsock\" SysSock.Use=\"off\")\ninput(type=\"imuxsock\" Socket=%q)\n", relay.path("log")), 0
	for _, template := range []string{"RSYSLOG_TraditionalForwardFormat", "RSYSLOG_ForwardFormat", "RSYSLOG_SyslogProtocol23Format"} {
		for _, transport := range []string{`protocol="udp"`, `protocol="tcp"`, `protocol="tcp" TCP_Framing="octet-counted"`} {
			config += fmt.Sprintf("local3.* action(type=\"omfwd\" target=%q port=%q template=%q %s)\n", host, port, template, transport)
			forwards++
		}
	}
	relay.writeFile("rsyslog.conf", config)
	relay.start(func() bool {
		_, err := os.Stat(relay.path("log"))
		return err == nil
	}, nil, "rsyslogd", "-n", "-f", relay.path("rsyslog.conf"), "-i", relay.path("pid"))
	command(t, "", "logger", "-u", relay.path("log"), "-t", "shop[42]", "-p", "local3.warning", "café: [open]")
	for _, e := range process.WaitForEvents(forwards) {
		// In RFC 5424, rsyslog passes on the space that followed the tag.
		e["message"] = strings.TrimPrefix(fmt.Sprint(e["message"]), " ")
		wantSyslog(t, "rsyslog", e)
	}
}

func TestCurl(t *testing.T) {
	install(t, "debian", "curl:curl")
	process, host, port := listening(t, "http")
	curl := []string{"curl", "--noproxy", "*", "--fail", "--silent", "--show-error", "http://" + net.JoinHostPort(host, port) + "/logs"}
	command(t, "", append(curl, "-d", "a")...)
	command(t, "", append(curl, "-H", "Content-Type: application/json", "-d", `[{"message":"b"},{"message":"c"}]`)...)
	// An upload from a pipe is chunked, and waits for 100 Continue.
	command(t, strings.Repeat(`{"message":"d"}`+"\n", 100_000), append(curl, "-H", "Content-Type: application/x-ndjson", "-T", "-")...)
	var got strings.Builder
	for _, e := range process.WaitForEvents(100_003) {
		fmt.Fprint(&got, e["message"])
	}
	if got.String() != "abc"+strings.Repeat("d", 100_000) {
		t.Errorf("got %.100s", got.String())
	}
}
