package e2e

import (
	"bufio"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/test/internal/apptest"
)

func TestNetworkHTTPFormats(t *testing.T) {
	t.Parallel()
	event := func(k string) string { return `{"k":"` + k + `","@timestamp":"2020-01-02T03:04:05.000Z"}` }
	a, b := event("a"), event("b")
	const asJSON = "POST / application/json  "
	for options, want := range map[string][]string{
		`"`:                        {asJSON + "[" + a + "," + b + "," + a + "]"},
		`"; format = "json"`:       {asJSON + a, asJSON + b, asJSON + a},
		`"; format = "json_lines"`: {"POST / application/x-ndjson  " + a + "\n" + b + "\n" + a + "\n"},
		`/%{k}"`:                   {"POST /a application/json  [" + a + "," + a + "]", "POST /b application/json  [" + b + "]"},
		`"; format = "json_lines"; codec "line" { format = "%{k}" }; content_type = "text/plain"; http_method = "PUT"; http_compression = true`: {
			"PUT / text/plain gzip a\nb\na\n",
		},
	} {
		server := newReceiver(t, nil)
		outputPipeline(t, "http", `url = "`+server.URL+options).Run(a+"\n"+b+"\n"+a+"\n", asOneBatch()...).Want(0)
		var got []string
		for _, h := range server.requests() {
			got = append(got, strings.Join([]string{h.Method, h.RequestURI, h.Header.Get("Content-Type"), h.Header.Get("Content-Encoding"), h.body}, " "))
		}
		if !slices.Equal(got, want) {
			t.Errorf("with %s:\n got %q\nwant %q", options, got, want)
		}
	}
}

func TestNetworkHTTPUsesTheProxy(t *testing.T) {
	t.Parallel()
	proxy, direct := newReceiver(t, nil), newReceiver(t, nil)
	// Go never uses a proxy for a loopback address, but does for this other name of the same machine.
	target := strings.Replace(direct.URL, "127.0.0.1", "0.0.0.0", 1) + "/in"
	p := outputPipeline(t, "http", fmt.Sprintf("url = %q", target))
	p.Env = []string{"HTTP_PROXY=" + proxy.URL, "NO_PROXY=", "no_proxy="}
	p.Run("{}\n").Want(0)
	if hits := proxy.requests(); len(hits) != 1 || hits[0].RequestURI != target || len(direct.requests()) > 0 {
		t.Errorf("the proxy got %d requests, and the server %d", len(hits), len(direct.requests()))
	}
}

// secureReceiver demands a client certificate.
func secureReceiver(t *testing.T) *receiver {
	server := idleReceiver(t, nil)
	server.TLS = &tls.Config{ClientAuth: tls.RequireAnyClientCert}
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	return server
}

// writeKeyPair saves a server's own certificate, which serves as authority and for clients too.
func writeKeyPair(t *testing.T, p *apptest.Pipeline, pair tls.Certificate) {
	key, err := x509.MarshalPKCS8PrivateKey(pair.PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	certificate := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: pair.Certificate[0]}))
	p.WriteFile("cert.pem", "\uFEFF"+strings.ReplaceAll(certificate, "\n", "\r\n"))
	p.WriteFile("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
}

const (
	clientPair = `cert = "cert.pem"; key = file("key.pem")`
	giveUp     = `retry {; count = 0; on_exhausted = "dead_letter"; }`
)

func TestNetworkHTTPS(t *testing.T) {
	t.Parallel()
	for settings, refusal := range map[string]string{
		clientPair + `; ca = "cert.pem"`:                              "",
		clientPair + `; ca = "cert.pem"; server_name = "example.com"`: "",
		clientPair + `; verify = false`:                               "",
		clientPair + `; ca = "cert.pem"; server_name = "other.test"`:  "other.test",
		clientPair:        "certificate",
		`ca = "cert.pem"`: "https://127.0.0.1",
	} {
		server := secureReceiver(t)
		p := outputPipeline(t, "http", fmt.Sprintf("url = %q; %s; tls {; %s; }", server.URL, giveUp, settings))
		writeKeyPair(t, p, server.TLS.Certificates[0])
		p.Run("{}\n").Want(0, refusal)
		if delivered := len(server.requests()); (delivered == 1) != (refusal == "") || delivered+len(p.DeadLetters()) != 1 {
			t.Errorf("with %s: %d requests, and the letters %+v", settings, delivered, p.DeadLetters())
		}
	}
}

func acceptFrom(t *testing.T, listener net.Listener) net.Conn {
	t.Helper()
	defer time.AfterFunc(time.Minute, func() { listener.Close() }).Stop()
	conn, err := listener.Accept()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(time.Minute))
	return conn
}

func TestNetworkTCPReconnects(t *testing.T) {
	t.Parallel()
	address := vacantAddress(t)
	p := outputPipeline(t, "tcp", fmt.Sprintf(`address = %q; codec "line" { format = "%%{n}" }; retry { max_backoff = "50ms" }`, address))
	process := p.Start("-w", "2")
	process.Send(`{"n":1}` + "\n")
	process.WaitForLog("Output cannot deliver")

	listener := listenAt(t, address)
	first := acceptFrom(t, listener)
	lines := bufio.NewReader(first)
	one, _ := lines.ReadString('\n')
	process.Send(`{"n":2}` + "\n")
	two, _ := lines.ReadString('\n')
	first.Close()
	process.Send(`{"n":3}` + "\n")
	second := acceptFrom(t, listener)
	three, err := bufio.NewReader(second).ReadString('\n')
	second.Close()
	if process.Finish("").Want(0); one+two+three != "1\n2\n3\n" {
		t.Errorf("got %q, %v", one+two+three, err)
	}
}

func TestNetworkTCPOverTLS(t *testing.T) {
	t.Parallel()
	pair := secureReceiver(t).TLS.Certificates[0]
	listener := tls.NewListener(listenAt(t, "127.0.0.1:0"), &tls.Config{Certificates: []tls.Certificate{pair}, ClientAuth: tls.RequireAnyClientCert})
	p := outputPipeline(t, "tcp", fmt.Sprintf(`address = %q; tls {; ca = "cert.pem"; %s; }`, listener.Addr(), clientPair))
	writeKeyPair(t, p, pair)
	process := p.Start()
	process.Send(`{"n":1}` + "\n")
	line, err := bufio.NewReader(acceptFrom(t, listener)).ReadString('\n')
	if process.Finish("").Want(0); !strings.Contains(line, `"n":1`) {
		t.Errorf("got %q, %v", line, err)
	}
}

func TestNetworkPostIsNeverTurnedIntoGet(t *testing.T) {
	t.Parallel()
	server := newReceiver(t, func(index int, _ *hit, header http.Header) (int, string) {
		header.Set("Location", "/login")
		return []int{302, 200}[min(index, 1)], ""
	})
	p := outputPipeline(t, "http", fmt.Sprintf("url = %q; %s", server.URL, giveUp))
	if p.Run("{}\n").Want(0, "HTTP 302"); len(server.requests()) != 1 || len(p.DeadLetters()) != 1 {
		t.Errorf("%d requests and %d letters", len(server.requests()), len(p.DeadLetters()))
	}
}
