package e2e

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/test/internal/apptest"
)

func listeningHCL(input, options, rest string) string {
	return fmt.Sprintf("pipeline \"main\" {\ninput %q {\naddress = \"127.0.0.1:0\"\n%s\n}\n%s\n}\n", input, options, rest)
}

// listening starts an input on a free port, with one worker so that events stay in order.
func listening(t *testing.T, input, options, rest string, flags ...string) (*apptest.Process, string) {
	process := app.Pipeline(t, listeningHCL(input, options, rest)).Start(append(flags, "-w", "1")...)
	return process, process.Listening()
}

func terminate(p *apptest.Process) apptest.Result {
	p.Signal(syscall.SIGTERM)
	return p.Wait().Want(0)
}

func dial(t *testing.T, network, address string) net.Conn {
	t.Helper()
	c, err := net.Dial(network, address)
	if err == nil {
		err = c.SetDeadline(time.Now().Add(2 * time.Minute))
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { c.Close() })
	return c
}

func write(t *testing.T, w io.Writer, text string) {
	t.Helper()
	if _, err := io.WriteString(w, text); err != nil {
		t.Fatal(err)
	}
}

func wantField(t *testing.T, events []apptest.Event, field string, want ...any) {
	t.Helper()
	var got []any
	for _, e := range events {
		got = append(got, e[field])
	}
	if fmt.Sprintf("%q", got) != fmt.Sprintf("%q", want) {
		t.Errorf("%s: got %q, want %q", field, got, want)
	}
}

// post returns the status, or 0 if there was no answer. Headers are names and values in turn.
func post(client *http.Client, url string, body io.Reader, headers ...string) int {
	request, _ := http.NewRequest(http.MethodPost, url, body)
	for ; len(headers) > 0; headers = headers[2:] {
		request.Header.Set(headers[0], headers[1])
	}
	response, err := client.Do(request)
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	_, _ = io.Copy(io.Discard, response.Body)
	return response.StatusCode
}

func postText(address, text string, headers ...string) int {
	return post(http.DefaultClient, "http://"+address, strings.NewReader(text), headers...)
}

// gatedOutput returns an output block that delivers nothing until it is opened.
func gatedOutput(t *testing.T) (hcl string, server *receiver, open func()) {
	var isOpen atomic.Bool
	server = newReceiver(t, func(int, *hit, http.Header) (int, string) {
		if isOpen.Load() {
			return http.StatusOK, ""
		}
		return http.StatusServiceUnavailable, ""
	})
	return fmt.Sprintf("output \"http\" {\nurl = %q\nretry { max_backoff = \"100ms\" }\n}", server.URL), server, func() { isOpen.Store(true) }
}

// serverTLS returns the settings for a tls block, its certificate alone, and a client that trusts it.
func serverTLS(t *testing.T) (settings, certificate string, client *tls.Config) {
	issuer := httptest.NewTLSServer(nil) // for its certificate, which is good for 127.0.0.1
	issuer.Close()
	key, err := x509.MarshalPKCS8PrivateKey(issuer.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	certificate = string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: issuer.Certificate().Raw}))
	settings = fmt.Sprintf("cert = %q\nkey = %q\n", certificate, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))
	return settings, certificate, issuer.Client().Transport.(*http.Transport).TLSClientConfig
}
