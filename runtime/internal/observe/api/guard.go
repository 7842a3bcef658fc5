package api

import (
	"crypto/subtle"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
)

func isLoopback(listener net.Listener) bool {
	address, ok := listener.Addr().(*net.TCPAddr)
	return ok && address.IP.IsLoopback()
}

// isPublic reports whether a route needs no token, because probes and scrapers use it.
func isPublic(path string) bool {
	return path == "/healthz" || path == "/readyz" || path == "/_health_report" || path == "/metrics"
}

// guard keeps out web pages, which a browser lets reach loopback, and strangers.
func (s *Server) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case s.loopback && !isLoopbackName(r.Host):
			refuse(w, r, http.StatusForbidden, "the Host header must name this machine's loopback address")
		case !isOwnOrigin(r):
			refuse(w, r, http.StatusForbidden, "requests from other origins are refused")
		case !isPublic(r.URL.Path) && !s.isTrusted(r):
			w.Header().Set("WWW-Authenticate", `Basic realm="wasmpipe"`)
			refuse(w, r, http.StatusUnauthorized, "send the API token as a bearer token, or as the password of any user")
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func isLoopbackName(hostPort string) bool {
	host := (&url.URL{Host: hostPort}).Hostname()
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}

func isOwnOrigin(r *http.Request) bool {
	header := r.Header.Get("Origin")
	origin, err := url.Parse(header)
	return header == "" || err == nil && origin.Host != "" && strings.EqualFold(origin.Host, r.Host)
}

// isTrusted reports whether a request may see what quotes the configuration.
func (s *Server) isTrusted(r *http.Request) bool { return s.Token == "" || s.hasToken(r) }

func (s *Server) hasToken(r *http.Request) bool {
	_, given, isBasic := r.BasicAuth()
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); !isBasic && strings.EqualFold(scheme, "Bearer") {
		given = token
	}
	return subtle.ConstantTimeCompare([]byte(given), []byte(s.Token)) == 1
}
