// Package kube knows the pods of one Kubernetes node: where the kubelet keeps their
// logs, and what the API server says of them. It uses a plain list and watch, since
// client-go would add a quarter to the size of the binary.
package kube

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const (
	connectTimeout = 10 * time.Second
	// pingAfter is how long an HTTP/2 connection may be silent before it is tested.
	pingAfter = 15 * time.Second
	// idleTimeout ends a connection that a stop leaves: HTTP/2 cleans up a cancelled request only after it has returned.
	idleTimeout = 30 * time.Second
)

// Client makes requests to one API server.
type Client struct {
	server *url.URL
	http   *http.Client
	// tokenFile, if set, is read for each request, since the token in it rotates.
	token, tokenFile string
}

func newClient(server *url.URL, config *tls.Config, proxy func(*http.Request) (*url.URL, error)) *Client {
	return &Client{server: server, http: &http.Client{
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{
			Proxy:               proxy,
			DialContext:         (&net.Dialer{Timeout: connectTimeout}).DialContext,
			TLSClientConfig:     config,
			TLSHandshakeTimeout: connectTimeout,
			IdleConnTimeout:     idleTimeout,
			ForceAttemptHTTP2:   true,
			HTTP2:               &http.HTTP2Config{SendPingTimeout: pingAfter, PingTimeout: connectTimeout},
		},
	}}
}

// FromServiceAccount returns the client of a process in a pod, whose credentials are in dir. It contacts nothing.
func FromServiceAccount(dir string) (*Client, error) {
	host := os.Getenv("KUBERNETES_SERVICE_HOST")
	port := os.Getenv("KUBERNETES_SERVICE_PORT")
	if host == "" || port == "" {
		return nil, errors.New("KUBERNETES_SERVICE_HOST and KUBERNETES_SERVICE_PORT are not both set, as they are in a pod: outside one, write kubeconfig")
	}
	const advice = "give the pod a service account with automountServiceAccountToken, or write service_account_dir or kubeconfig"
	authority, err := os.ReadFile(filepath.Join(dir, "ca.crt"))
	if err != nil {
		return nil, fmt.Errorf("reading the service account: %w: %s", err, advice)
	}
	roots, err := parseAuthority(authority)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", filepath.Join(dir, "ca.crt"), err)
	}
	c := newClient(&url.URL{Scheme: "https", Host: net.JoinHostPort(host, port)}, &tls.Config{RootCAs: roots}, http.ProxyFromEnvironment)
	c.tokenFile = filepath.Join(dir, "token")
	if _, err := c.currentToken(); err != nil {
		return nil, fmt.Errorf("%w: %s", err, advice)
	}
	return c, nil
}

func parseAuthority(pem []byte) (*x509.CertPool, error) {
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(withoutBOM(pem)) {
		return nil, errors.New("the certificate authority has no PEM certificate")
	}
	return roots, nil
}

func withoutBOM(text []byte) []byte { return []byte(strings.TrimPrefix(string(text), "\uFEFF")) }

// readWord returns a file's text without the space around it.
func readWord(path string) (string, error) {
	text, err := os.ReadFile(path)
	return strings.TrimSpace(string(withoutBOM(text))), err
}

func (c *Client) currentToken() (string, error) {
	if c.tokenFile == "" {
		return c.token, nil
	}
	token, err := readWord(c.tokenFile)
	if err != nil {
		return "", fmt.Errorf("reading the token: %w", err)
	}
	return token, nil
}

// status is a refusal by the server, as an answer or as an event of a watch.
type status struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

func (s *status) Error() string {
	text := fmt.Sprintf("the server answered %d %s", s.Code, http.StatusText(s.Code))
	if s.Code == http.StatusUnauthorized {
		return text + ": it refuses the token or the client certificate"
	}
	return text + ": " + cmp.Or(s.Message, "it gave no reason")
}

// get asks for a resource of the core API. The caller closes the body.
func (c *Client) get(ctx context.Context, resource string, query url.Values) (io.ReadCloser, error) {
	token, err := c.currentToken()
	if err != nil {
		return nil, err
	}
	target := c.server.JoinPath("api", "v1", resource)
	target.RawQuery = query.Encode()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, target.String(), nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", "application/json")
	request.Header.Set("User-Agent", "wasmpipe")
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := c.http.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return nil, failure.Err // the query would only be noise
	} else if err != nil {
		return nil, err
	}
	if response.StatusCode == http.StatusOK {
		return response.Body, nil
	}
	defer response.Body.Close()
	var refusal status
	_ = json.NewDecoder(io.LimitReader(response.Body, 4<<10)).Decode(&refusal) // a proxy's answer need not be JSON
	refusal.Code = response.StatusCode
	return nil, &refusal
}
