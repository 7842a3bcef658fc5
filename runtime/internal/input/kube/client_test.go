package kube

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"net"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wasmpipe/wasmpipe/runtime/internal/input/kube/kubetest"
)

func writeFile(t *testing.T, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// serveTLS returns the server's own certificate and key, which also serve as a client's.
func serveTLS(t *testing.T, api *kubetest.Server, clients tls.ClientAuthType) (server *httptest.Server, certificate, key string) {
	server = httptest.NewUnstartedServer(api)
	server.EnableHTTP2 = true
	server.TLS = &tls.Config{ClientAuth: clients}
	server.StartTLS()
	t.Cleanup(server.Close)
	private, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	encode := func(kind string, data []byte) string {
		return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: data}))
	}
	return server, encode("CERTIFICATE", server.Certificate().Raw), encode("PRIVATE KEY", private)
}

func tryList(t *testing.T, c *Client) error {
	body, err := c.get(t.Context(), "pods", nil)
	if err == nil {
		body.Close()
	}
	return err
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if (err == nil) != (part == "") || err != nil && !strings.Contains(err.Error(), part) {
		t.Errorf("got error %v, want %q", err, part)
	}
}

func TestAServiceAccountsTokenRotates(t *testing.T) {
	api := kubetest.New()
	server, certificate, _ := serveTLS(t, api, tls.NoClientCert)
	dir := t.TempDir()
	host, port, _ := net.SplitHostPort(server.Listener.Addr().String())
	t.Setenv("KUBERNETES_SERVICE_HOST", host)
	t.Setenv("KUBERNETES_SERVICE_PORT", "")
	_, err := FromServiceAccount(dir)
	wantError(t, err, "write kubeconfig")
	t.Setenv("KUBERNETES_SERVICE_PORT", port)
	_, err = FromServiceAccount(dir)
	wantError(t, err, "automountServiceAccountToken")

	writeFile(t, dir, "ca.crt", certificate)
	writeFile(t, dir, "token", "old\n")
	c, err := FromServiceAccount(dir)
	if err != nil {
		t.Fatal(err)
	}
	api.Set(kubetest.Settings{Token: "new"})
	wantError(t, tryList(t, c), "401 Unauthorized: it refuses the token")
	writeFile(t, dir, "token", "\uFEFFnew\r\n")
	wantError(t, tryList(t, c), "")
}

func TestKubeconfigs(t *testing.T) {
	api := kubetest.New()
	api.Set(kubetest.Settings{Token: "secret"})
	byToken, certificate, key := serveTLS(t, api, tls.NoClientCert)
	byCertificate, _, _ := serveTLS(t, kubetest.New(), tls.RequireAnyClientCert)
	dir := t.TempDir()
	writeFile(t, dir, "cert", certificate)
	writeFile(t, dir, "key", key)
	writeFile(t, dir, "token", "secret")
	inline := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	const trusting = "certificate-authority: cert"
	for _, test := range []struct{ server, cluster, user, failure string }{
		{byToken.URL, trusting, "token: secret, exec: null", ""},
		{byToken.URL, "certificate-authority-data: " + inline(certificate), "tokenFile: token", ""},
		{byToken.URL, "insecure-skip-tls-verify: true", "token: secret", ""},
		{byCertificate.URL, trusting, "client-certificate: cert, client-key: key", ""},
		{byCertificate.URL, trusting, "client-certificate-data: " + inline(certificate) + ", client-key-data: " + inline(key), ""},
		{byToken.URL, "", "token: secret", "certificate"},
		{byToken.URL, trusting + ", tls-server-name: other.invalid", "token: secret", "other.invalid"},
		{byToken.URL, trusting, "", "401"},
		{byToken.URL, trusting, "exec: {command: login}", `has "exec", which is not supported`},
		{byToken.URL, trusting, "auth-provider: {name: oidc}", `has "auth-provider"`},
		{byToken.URL, trusting, "tokenFile: gone", "reading the token"},
		{byToken.URL, trusting, "client-certificate: cert", "client-key"},
		{byToken.URL, "certificate-authority: token", "", "no PEM certificate"},
		{byToken.URL, "certificate-authority-data: '*'", "", "certificate-authority-data"},
		{"", "", "", "must be a URL"},
	} {
		c, err := FromKubeconfig(writeFile(t, dir, "config", fmt.Sprintf("\uFEFFcurrent-context: b\r\n"+
			"contexts: [{name: a}, {name: b, context: {cluster: k, user: u}}]\r\n"+
			"clusters: [{name: k, cluster: {server: %q, %s}}]\r\nusers: [{name: u, user: {%s}}]\r\n", test.server, test.cluster, test.user)))
		if err == nil {
			err = tryList(t, c)
		}
		wantError(t, err, test.failure)
	}
	for text, failure := range map[string]string{"": "no current-context", "current-context: a": `no context named "a"`, "{": "yaml"} {
		_, err := FromKubeconfig(writeFile(t, dir, "config", text))
		wantError(t, err, failure)
	}
}

func TestAMalformedKubeconfigsErrorQuotesNoValue(t *testing.T) {
	_, err := parseKubeconfig([]byte("users:\n- name: me\n  user: s3cret-token\n"), "")
	if err == nil || !strings.Contains(err.Error(), "line 3") || strings.Contains(err.Error(), "s3cret") {
		t.Errorf("got %v", err)
	}
}
