// Package network makes a plugin's HTTP requests and TCP writes, held to its
// grants and with credentials that it never sees. No error or response from
// here holds a secret, and no error holds the path or query of a URL.
package network

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/host/grant"
	"github.com/wasmpipe/wasmpipe/runtime/internal/security"
)

const (
	idleTimeout = 90 * time.Second
	// maxIdle is above any likely number of workers, each of which has one request at a time.
	maxIdle        = 256
	maxHeaderBytes = 256 << 10
)

// ErrTimeout is wrapped when a peer was reached, and took too long.
var ErrTimeout = errors.New("timed out")

// Refusal is an error in the request itself, so that sending it again cannot help.
type Refusal struct{ error }

// Unreachable is an error that came before there was a connection.
type Unreachable struct{ error }

// Settings are what the operator wrote for one plugin.
type Settings struct {
	Grants grant.Set
	// Auth is for every granted origin, and may be nil.
	Auth *security.Auth
	// Logins are the credentials that were in URLs, by origin.
	Logins map[string]*security.Auth
	// TLS may be nil, which makes TCP plain and HTTPS use the system's authorities.
	TLS *security.TLS
	// Secrets are the texts of the plugin's secret options.
	Secrets []string
	// Intercept may be nil.
	Intercept Interceptor
}

// Client is the connections of one plugin. It is safe for concurrent use.
type Client struct {
	grants      grant.Set
	credentials map[string]http.Header // by origin
	redactor    security.Redactor
	transport   *http.Transport
	intercept   Interceptor
	signer      *signer            // nil without an aws block
	streams     map[string]*stream // by address
}

// New returns a client that has not connected to anything.
func New(s Settings) (*Client, error) {
	var secure *tls.Config
	if s.TLS != nil {
		var err error
		if secure, err = s.TLS.Client(); err != nil {
			return nil, fmt.Errorf("tls: %w", err)
		}
	}
	c := &Client{
		grants: s.Grants, credentials: map[string]http.Header{}, streams: map[string]*stream{},
		redactor:  security.Redactor{}.With(s.Secrets...),
		intercept: s.Intercept,
		transport: &http.Transport{
			Proxy: http.ProxyFromEnvironment, TLSClientConfig: secure, Protocols: new(http.Protocols),
			MaxIdleConnsPerHost: maxIdle, IdleConnTimeout: idleTimeout, MaxResponseHeaderBytes: maxHeaderBytes,
			// A dial outlives the request that started it, so it needs bounds of its own.
			DialContext: newDialer().DialContext, TLSHandshakeTimeout: dialTimeout,
		},
	}
	c.transport.Protocols.SetHTTP1(true)
	for _, g := range s.Grants.Grants {
		switch g.Kind {
		case abi.GrantTCP:
			c.streams[g.Target] = newStream(g.Target, secure)
		case abi.GrantHTTP:
			if err := c.authorize(g.Target, s.Auth, s.Logins[g.Target]); err != nil {
				return nil, err
			}
		case abi.GrantS3Bucket:
			u, _ := grant.SplitURL(g.Target) // it was made of checked parts
			if err := c.authorize(u.Origin, s.Auth); err != nil {
				return nil, err
			}
		}
	}
	if s.Auth == nil || s.Auth.AWS == nil {
		return c, nil
	}
	if len(s.Logins) > 0 {
		return nil, errors.New("a URL has credentials, and the auth block has aws; remove one")
	}
	var err error
	if c.signer, err = newSigner(*s.Auth.AWS, s.Grants); err != nil {
		return nil, err
	}
	return c, nil
}

func (c *Client) authorize(origin string, sources ...*security.Auth) error {
	headers := http.Header{}
	for _, auth := range sources {
		if auth == nil {
			continue
		}
		c.redactor = c.redactor.With(auth.Secrets()...)
		for name, values := range auth.Headers() {
			if headers[name] != nil {
				return fmt.Errorf("%s has credentials both in its URL and in the auth block; remove one", origin)
			}
			headers[name] = values
		}
	}
	c.credentials[origin] = headers
	return nil
}

// Close closes the connections, none of which may be in use. The client can be used again.
func (c *Client) Close() {
	c.transport.CloseIdleConnections()
	for _, s := range c.streams {
		s.close()
	}
}

// interrupted says why ctx ended, if it did.
func interrupted(ctx context.Context, peer string) error {
	if ctx.Err() == nil {
		return nil
	}
	return fmt.Errorf("%s: interrupted: %w", peer, context.Cause(ctx))
}
