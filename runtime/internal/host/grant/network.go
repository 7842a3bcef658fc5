package grant

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/wasmpipe/wasmpipe/abi"
)

// No error here quotes a value, since any part of a URL may be a credential.
var (
	errTemplatedOrigin = errors.New("the host and port cannot hold %{...}, because they are what the plugin is granted; put fields after the first /")
	errNotHTTP         = errors.New("it must start with http:// or https://, or be host:port")
	errBadOrigin       = errors.New("its host or port is not valid; in a password, write / ? # and % as %2F %3F %23 and %25")
	errBadAddress      = errors.New("it must be host:port, with a port from 1 to 65535 and an IPv6 address in brackets")
)

// URL is an HTTP URL, cut up without reading its path, which may be a template.
type URL struct {
	// Origin is scheme://host:port, in one spelling for all that mean the same.
	Origin string
	// Scheme and Host are for a request. Host has a port only if one was written.
	Scheme, Host string
	// User is nil unless the URL has credentials.
	User *url.Userinfo
	// Rest is the path, query and fragment as written.
	Rest string
}

// SplitURL cuts up a URL. One that starts with host:port is taken as http://.
func SplitURL(text string) (URL, error) {
	scheme, rest, _ := strings.Cut(withScheme(strings.TrimSpace(text)), "://")
	end := strings.IndexAny(rest+"/", "/?#")
	if strings.Contains(scheme+rest[:end], "%{") {
		return URL{}, errTemplatedOrigin
	}
	u := URL{Scheme: strings.ToLower(scheme), Rest: rest[end:]}
	port := "80"
	if u.Scheme == "https" {
		port = "443"
	} else if u.Scheme != "http" {
		return URL{}, errNotHTTP
	}
	parsed, err := url.Parse(u.Scheme + "://" + rest[:end])
	if err != nil {
		return URL{}, errBadOrigin
	}
	address, ok := joinAddress(parsed.Hostname(), cmp.Or(parsed.Port(), port))
	if !ok {
		return URL{}, errBadOrigin
	}
	u.Origin, u.Host, u.User = u.Scheme+"://"+address, parsed.Host, parsed.User
	return u, nil
}

// bareAddress matches the start of a URL that has a port but no scheme.
var bareAddress = regexp.MustCompile(`^[^/?#]+:[0-9]+($|[/?#])`)

func withScheme(text string) string {
	if bareAddress.MatchString(text) {
		return "http://" + text
	}
	return text
}

// WithoutUser returns the URL less its credentials.
func (u URL) WithoutUser() string {
	return (&url.URL{Scheme: u.Scheme, Host: u.Host}).String() + u.Rest
}

// Address returns host:port in one spelling for all that mean the same.
func Address(text string) (string, error) {
	if strings.Contains(text, "%{") {
		return "", errors.New("it cannot hold %{...}, because it is what the plugin is granted")
	}
	host, port, err := net.SplitHostPort(strings.TrimSpace(text))
	address, ok := joinAddress(host, port)
	if err != nil || !ok || strings.ContainsAny(host, "/@ ") {
		return "", errBadAddress
	}
	return address, nil
}

func joinAddress(host, port string) (string, bool) {
	number, err := strconv.ParseUint(port, 10, 16)
	return net.JoinHostPort(strings.ToLower(host), strconv.Itoa(int(number))), err == nil && number > 0 && host != ""
}

func (s *Set) addPeer(kind abi.Grant, value string) (err error) {
	g := Grant{Kind: kind}
	if kind == abi.GrantTCP {
		g.Target, err = Address(value)
	} else {
		var u URL
		u, err = SplitURL(value)
		g.Target = u.Origin
	}
	if err == nil && !slices.Contains(s.Grants, g) {
		s.Grants = append(s.Grants, g)
	}
	return err
}

// Has reports whether anything of a kind is granted.
func (s *Set) Has(kind abi.Grant) bool {
	return slices.ContainsFunc(s.Grants, func(g Grant) bool { return g.Kind == kind })
}

// CheckPeer refuses an origin or address that is not granted.
func (s *Set) CheckPeer(kind abi.Grant, target string) error {
	if !slices.Contains(s.Grants, Grant{Kind: kind, Target: target}) {
		return fmt.Errorf("%s: %w", target, ErrDenied)
	}
	return nil
}
