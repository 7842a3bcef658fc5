package network

import "net/http"

// Interceptor is given each request that has passed the checks, credentials included.
// It answers the request itself, or sends it with server. Many goroutines may call it at once.
type Interceptor func(request *http.Request, server http.RoundTripper) (*http.Response, error)

func (p *Prepared) roundTrip(request *http.Request) (*http.Response, error) {
	if p.client.intercept != nil {
		return p.client.intercept(request, toServer{p})
	}
	return toServer{p}.RoundTrip(request)
}

// toServer signs a request, if the client does so, and sends it. One that an Interceptor answers thus needs no AWS credentials.
type toServer struct{ *Prepared }

func (s toServer) RoundTrip(request *http.Request) (*http.Response, error) {
	if signer := s.client.signer; signer != nil {
		secrets, err := signer.sign(request, s.asked.Body)
		s.redactor = s.redactor.With(secrets...)
		if err != nil {
			return nil, err
		}
	}
	return s.client.transport.RoundTrip(request)
}
