package e2e

import (
	"crypto/tls"
	"fmt"
	"io"
	"strings"
	"testing"
)

func TestTCPKeepsConnectionsApartAndDrainsThemAtShutdown(t *testing.T) {
	t.Parallel()
	process, address := listening(t, "tcp", `add_field = { peer = "%{[@metadata][origin][peer]}" }`, toStdout)
	a, b := dial(t, "tcp", address), dial(t, "tcp", address)
	write(t, a, "na\xc3")
	write(t, b, "red\r\n")
	process.WaitForEvents(1)
	write(t, a, "\xafve\nhalf")
	events := terminate(process).Events()
	wantField(t, events, "message", "red", "naïve", "half")
	wantField(t, events, "tags", nil, nil, []any{"_truncated"})
	wantField(t, events, "peer", b.LocalAddr().String(), a.LocalAddr().String(), a.LocalAddr().String())
}

func TestMultilineOnAStreamIsFlushedWhenIdle(t *testing.T) {
	t.Parallel()
	process, address := listening(t, "tcp", "codec \"multiline\" {\npattern = \"^\\s\"\nwhat = \"previous\"\nauto_flush_interval = 0.2\n}", toStdout)
	write(t, dial(t, "tcp", address), "E1\n a\nE2\n b\n")
	wantField(t, process.WaitForEvents(2), "message", "E1\n a", "E2\n b")
}

func TestListenerLimits(t *testing.T) {
	t.Parallel()
	process, address := listening(t, "tcp", "max_connections = 1", toStdout)
	write(t, dial(t, "tcp", address), "first\n")
	process.WaitForEvents(1)
	if _, err := io.ReadAll(dial(t, "tcp", address)); err != nil {
		t.Errorf("a connection past the limit was not closed: %v", err)
	}
	process.WaitForLog("max_connections already")

	for _, input := range []string{"tcp", "syslog", "beats", "http"} {
		_, address = listening(t, input, `idle_timeout = "100ms"`, toStdout)
		if _, err := io.ReadAll(dial(t, "tcp", address)); err != nil {
			t.Errorf("%s kept an idle connection: %v", input, err)
		}
	}
}

func TestTCPWithTLS(t *testing.T) {
	t.Parallel()
	settings, certificate, client := serverTLS(t)
	send := func(address string) {
		c, err := tls.Dial("tcp", address, client)
		if err != nil {
			t.Fatal(err)
		}
		defer c.Close()
		_, _ = io.WriteString(c, "sealed\n") // a refusal shows in the log
	}
	process, address := listening(t, "tcp", "tls {\n"+settings+"}", toStdout)
	write(t, dial(t, "tcp", address), "in the clear\n")
	process.WaitForLog("TLS handshake")
	send(address)
	wantField(t, process.WaitForEvents(1), "message", "sealed")

	process, address = listening(t, "tcp", fmt.Sprintf("tls {\n%sca = %q\n}", settings, certificate), toStdout)
	send(address)
	process.WaitForLog("didn't provide a certificate")
	wantField(t, terminate(process).Events(), "message")
}

func TestUDPDatagramsStandAlone(t *testing.T) {
	t.Parallel()
	process, address := listening(t, "udp", "", toStdout)
	c := dial(t, "udp", address)
	for _, datagram := range []string{"one", "two\nthree\n", "na\xc3", "", strings.Repeat("x", 9000)} {
		write(t, c, datagram)
	}
	wantField(t, terminate(process).Events(), "message", "one", "two", "three", "na\ufffd", strings.Repeat("x", 9000))
}

func TestSyslogOverTCPAndUDP(t *testing.T) {
	t.Parallel()
	process, address := listening(t, "syslog", "max_event_bytes = 40\ncharset = \"latin1\"", toStdout)
	write(t, dial(t, "udp", address), "<11>Oct  3 01:02:03 h db: caf\xe9\nbar\n")
	process.WaitForEvents(1)
	write(t, dial(t, "tcp", address), "21 <14>1 - h web - - - a<14>cron: "+strings.Repeat("b", 100)+"\nplain\n")
	events := process.WaitForEvents(4)
	wantField(t, events, "message", "café\nbar", "a", strings.Repeat("b", 30), "plain")
	wantField(t, events, "program", "db", "web", "cron", nil)
	wantField(t, events, "tags", nil, nil, []any{"_truncated"}, []any{"_grokparsefailure_sysloginput"})

	c := dial(t, "tcp", address)
	write(t, c, "30 <14>short")
	c.Close()
	wantField(t, process.WaitForEvents(5)[4:], "tags", []any{"_truncated"})
}

func TestListenerSettingsAreChecked(t *testing.T) {
	t.Parallel()
	for block, want := range map[string]string{
		`"tcp" { port = 5000 }`:                                          `Write address = "host:port"`,
		`"tcp" { address = "localhost" }`:                                "address must be host:port",
		"\"tcp\" {\ntls {}\n}":                                           "needs cert and key",
		"\"tcp\" {\nauth { bearer = \"x\" }\n}":                          "takes no auth block",
		"\"udp\" {\ntls {}\n}":                                           "takes no tls block",
		"\"udp\" {\ncodec \"csv\" { autodetect_column_names = true }\n}": "give columns",
		`"beats" { codec = "json" }`:                                     "takes no codec",
		`"syslog" { timezone = "Mars/Base" }`:                            "timezone",
		`"kafka" { bootstrap_servers = "a:9092" }`:                       "either topics or topics_pattern",
	} {
		app.Command(t, "check", app.Pipeline(t, "pipeline \"main\" {\ninput "+block+"\n"+toStdout+"\n}").File).Want(2, want)
	}
	taken := listenAt(t, "127.0.0.1:0").Addr()
	app.Pipeline(t, fmt.Sprintf("pipeline \"main\" {\ninput \"http\" { address = %q }\n%s\n}", taken, toStdout)).Run("").Want(1, "address already in use")
}
