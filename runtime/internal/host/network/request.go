package network

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/host/grant"
	"github.com/wasmpipe/wasmpipe/runtime/internal/security"
	"github.com/wasmpipe/wasmpipe/runtime/internal/version"
)

// MaxHeadBytes bounds a request's URL and headers together.
const MaxHeadBytes = 64 << 10

// Header is one header of a request.
type Header struct{ Name, Value string }

// Request is what a guest asks for. None of it is trusted.
type Request struct {
	Method, URL string
	Headers     []Header
	Body        []byte
	// GivesBody says that the caller has no more use for Body, so that it need not be copied.
	GivesBody   bool
	Compression abi.Compression
	Timeout     time.Duration
	// MaxResponse is where a response's body is cut, after decompression.
	MaxResponse int
}

// Prepared is a request that has passed the checks. It aliases only a body that it was given.
type Prepared struct {
	client *Client
	asked  Request
	origin string
	url    *url.URL
	header http.Header
	// isObject says that the request stores an object in the granted bucket.
	isObject bool
	// redactor is the client's, and once the request is signed also knows what it was signed with.
	redactor security.Redactor
}

// Prepare does the part of a request that takes CPU, and no waiting. Its error is a Refusal.
func (c *Client) Prepare(r Request) (*Prepared, error) {
	p := &Prepared{client: c, asked: r, redactor: c.redactor}
	if err := p.check(); err != nil {
		return nil, Refusal{err}
	}
	compress, err := compressor(r.Compression)
	if err != nil {
		return nil, Refusal{err}
	}
	if len(r.Body) == 0 {
		p.asked.Body = nil
		return p, nil
	}
	if compress == nil {
		// The transport may go on reading a body after the response has come.
		if !r.GivesBody {
			p.asked.Body = append(EmptyBody(), r.Body...)
		}
		return p, nil
	}
	p.asked.Body = compress(EmptyBody(), r.Body)
	// An empty header says that the body is a compressed file, which the server should store as it is.
	if slices.Equal(p.header["Content-Encoding"], []string{""}) {
		p.header.Del("Content-Encoding")
	} else {
		p.header.Set("Content-Encoding", string(r.Compression))
	}
	return p, nil
}

func (p *Prepared) check() error {
	r := &p.asked
	if err := p.resolveURL(); err != nil {
		return err
	}
	r.Method = strings.ToUpper(r.Method)
	// CONNECT would open a tunnel, and TRACE would echo the credentials to the guest.
	if !abi.IsHeaderName(r.Method) || r.Method == http.MethodConnect || r.Method == http.MethodTrace {
		return fmt.Errorf("the method %.20q is not allowed", r.Method)
	}

	p.header = http.Header{}
	size := len(r.URL)
	for _, h := range r.Headers {
		size += len(h.Name) + len(h.Value)
		if !abi.IsHeaderName(h.Name) {
			return fmt.Errorf("%.40q is not the name of a header", h.Name)
		}
		if !abi.IsTransportHeader(h.Name) {
			p.header.Add(h.Name, strings.Map(spaceForControl, h.Value))
		}
	}
	if size > MaxHeadBytes {
		return fmt.Errorf("the URL and headers take more than the limit of %d bytes", MaxHeadBytes)
	}
	if p.header["User-Agent"] == nil {
		p.header.Set("User-Agent", "wasmpipe/"+version.Number)
	}
	maps.Copy(p.header, p.client.credentials[p.origin])
	return nil
}

// resolveURL finds where the request goes, if that is granted.
func (p *Prepared) resolveURL() (err error) {
	text := p.asked.URL
	p.isObject = strings.HasPrefix(text, objectScheme)
	if p.isObject {
		if text, err = objectURL(p.client.grants.Bucket, &p.asked); err != nil {
			return err
		}
	}
	target, err := grant.SplitURL(text)
	if err != nil {
		return fmt.Errorf("the URL: %w", err)
	}
	p.origin = target.Origin
	if !p.isObject {
		if err := p.client.grants.CheckPeer(abi.GrantHTTP, p.origin); err != nil {
			return err
		}
	}
	p.url, err = requestURL(target)
	return err
}

func spaceForControl(r rune) rune {
	if r < ' ' && r != '\t' || r == 0x7f {
		return ' '
	}
	return r
}

// requestURL keeps every escape as it is. Given a path with a character that
// needs escaping, net/url would spell it anew, and turn a field's %2F into a slash.
func requestURL(target grant.URL) (*url.URL, error) {
	rest, _, _ := strings.Cut(target.Rest, "#")
	var escaped []byte
	for i, c := range []byte(rest) {
		isEscape := c == '%' && i+2 < len(rest) && strings.Trim(rest[i+1:i+3], "0123456789abcdefABCDEF") == ""
		if c > ' ' && c <= '~' && strings.IndexByte("\"%<>\\^`{|}", c) < 0 || isEscape {
			escaped = append(escaped, c)
		} else {
			escaped = fmt.Appendf(escaped, "%%%02X", c)
		}
	}
	target.Rest = string(escaped)
	u, err := url.Parse(target.WithoutUser())
	if err != nil {
		return nil, errors.New("the URL is not valid")
	}
	for segment := range strings.SplitSeq(u.EscapedPath(), "/") {
		// Servers step to the parent folder for these, however they are escaped.
		if name, _ := url.PathUnescape(segment); name != segment && (name == "." || name == "..") {
			return nil, fmt.Errorf("a field would make %q a part of the URL's path", name)
		}
	}
	return u, nil
}
