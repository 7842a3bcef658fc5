package network

import "net/http"

// Interceptor is given each request that has passed the checks, credentials included.
// It answers the request itself, or sends it with server. Many goroutines may call it at once.
type Interceptor func(request *http.Request, server http.RoundTripper) (*http.Response, error)

func (c *Client) roundTrip(request *http.Request) (*http.Response, error) {
	if c.intercept != nil {
		return c.intercept(request, c.transport)
	}
	return c.transport.RoundTrip(request)
}
