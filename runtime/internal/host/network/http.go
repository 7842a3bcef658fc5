package network

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/host/grant"
	"github.com/wasmpipe/wasmpipe/runtime/internal/security"
)

const (
	maxRedirects = 5
	// maxRetryAfter keeps one wrong header from stopping a pipeline for days.
	maxRetryAfter = 5 * time.Minute
	// minToken is the shortest part of a URL that is taken for a token.
	minToken = 8
	// minSecretInSuccess keeps a password such as "1" from garbling the answers that a guest must parse.
	minSecretInSuccess = 4
)

// Response is a server's answer, with secrets blanked out.
type Response struct {
	Status int
	// Headers has names in lower case, and the values of one name joined by commas.
	Headers   []Header
	Body      []byte
	Truncated bool
	// RetryAfter is how long a server that failed the request asks to be left alone.
	RetryAfter time.Duration
}

// Send makes the request, and reads the response. It may be called once.
func (p *Prepared) Send(ctx context.Context) (*Response, error) {
	limited, cancel := context.WithTimeout(ctx, p.asked.Timeout)
	defer cancel()
	var connected atomic.Bool
	var writes bodyWrites
	defer p.releaseBody(&writes)
	response, err := p.follow(httptrace.WithClientTrace(limited, &httptrace.ClientTrace{
		GetConn: func(string) { connected.Store(false) },
		GotConn: func(httptrace.GotConnInfo) {
			connected.Store(true)
			writes.Add(1)
		},
		WroteRequest: func(httptrace.WroteRequestInfo) { writes.Add(-1) },
	}))
	switch {
	case err == nil:
		return response, nil
	case ctx.Err() != nil:
		return nil, interrupted(ctx, p.origin)
	case limited.Err() != nil && connected.Load():
		return nil, fmt.Errorf("%s: %w after %v (request_timeout)", p.origin, ErrTimeout, p.asked.Timeout)
	case limited.Err() != nil:
		return nil, Unreachable{fmt.Errorf("%s: no connection within %v (request_timeout)", p.origin, p.asked.Timeout)}
	}
	// The error may quote what the server sent.
	err = errors.New(p.origin + ": " + p.failureRedactor().Text(err.Error()))
	if !connected.Load() {
		return nil, Unreachable{err}
	}
	return nil, err
}

func (p *Prepared) follow(ctx context.Context) (*Response, error) {
	for target, redirects := p.url, 0; ; redirects++ {
		request, err := http.NewRequestWithContext(ctx, p.asked.Method, target.String(), bytes.NewReader(p.asked.Body))
		if err != nil {
			return nil, errors.New("the URL is not valid")
		}
		request.Header = p.header
		raw, err := p.roundTrip(request)
		if err != nil {
			return nil, err
		}
		response, err := p.read(raw)
		raw.Body.Close()
		target = p.redirect(raw)
		if err != nil || target == nil || p.isObject || redirects == maxRedirects {
			return response, err
		}
	}
}

// redirect returns where to send the very same request next, or nil.
func (p *Prepared) redirect(r *http.Response) *url.URL {
	switch r.StatusCode {
	case http.StatusTemporaryRedirect, http.StatusPermanentRedirect:
	case http.StatusMovedPermanently, http.StatusFound, http.StatusSeeOther:
		// These ask for a GET, whose success would say nothing about a body.
		if len(p.asked.Body) > 0 || p.asked.Method != http.MethodGet && p.asked.Method != http.MethodHead {
			return nil
		}
	default:
		return nil
	}
	location, err := r.Location()
	if err != nil {
		return nil
	}
	location.User = nil
	if next, err := grant.SplitURL(location.String()); err != nil || next.Origin != p.origin {
		return nil
	}
	return location
}

func (p *Prepared) read(raw *http.Response) (*Response, error) {
	body, err := io.ReadAll(io.LimitReader(raw.Body, int64(p.asked.MaxResponse)+1))
	// After a 2xx status the server has the events, even if the body of its response breaks off.
	if err != nil && raw.StatusCode >= http.StatusMultipleChoices {
		return nil, fmt.Errorf("reading the response (HTTP %d): %w", raw.StatusCode, err)
	}
	if p.client.signer != nil {
		p.client.signer.learnFrom(raw, body)
	}
	r := &Response{Status: raw.StatusCode, Truncated: err != nil || len(body) > p.asked.MaxResponse}
	redactor := p.redactor.AtLeast(minSecretInSuccess)
	if r.Status >= http.StatusMultipleChoices {
		redactor = p.failureRedactor()
		r.RetryAfter = retryAfter(raw.Header, time.Now())
	}
	r.Body = redactor.Bytes(body)
	// A guest may have to parse a success, in which a password such as "index" can occur by chance.
	if r.Status < http.StatusMultipleChoices && !bytes.Equal(r.Body, body) && isJSON(body, r.Truncated) {
		r.Body = redactor.JSON(body)
	}
	if r.Truncated {
		r.Body = r.Body[:max(len(r.Body)-1-redactor.Longest(), 0)]
	}
	r.Body = r.Body[:min(len(r.Body), p.asked.MaxResponse)]
	for name, values := range raw.Header {
		// A session cookie gives the same access as the credentials, so the guest must not see it.
		if name == "Set-Cookie" && (len(p.client.credentials[p.origin]) > 0 || p.client.signer != nil) {
			continue
		}
		r.Headers = append(r.Headers, Header{strings.ToLower(name), redactor.Text(strings.Join(values, ", "))})
	}
	return r, nil
}

func isJSON(body []byte, truncated bool) bool {
	if !truncated {
		return json.Valid(body)
	}
	return errors.Is(json.NewDecoder(bytes.NewReader(body)).Decode(new(json.RawMessage)), io.ErrUnexpectedEOF)
}

// failureRedactor also blanks what may be a token in this request, because
// error pages quote requests, and end up in logs and dead letters.
func (p *Prepared) failureRedactor() security.Redactor {
	// Work grows with the number of secrets, and a guest chooses these.
	const maxParts = 32
	candidates := []string{security.Credential(p.header.Get("Authorization")), p.url.EscapedPath(), p.url.Path, p.url.RawQuery}
	candidates = append(candidates, strings.Split(p.url.Path, "/")...)
	for _, values := range p.url.Query() {
		candidates = append(candidates, values...)
	}
	var tokens []string
	for _, candidate := range candidates {
		if len(candidate) >= minToken && len(tokens) < maxParts {
			tokens = append(tokens, candidate)
		}
	}
	return p.redactor.With(tokens...)
}

func retryAfter(header http.Header, now time.Time) time.Duration {
	text := header.Get("Retry-After")
	// A number that is too large parses to the largest.
	if seconds, err := strconv.ParseUint(text, 10, 32); err == nil || errors.Is(err, strconv.ErrRange) {
		return min(time.Duration(seconds)*time.Second, maxRetryAfter)
	}
	until, err := http.ParseTime(text)
	if err != nil {
		return 0
	}
	// The date is by the server's clock, which may differ from ours.
	if sent, err := http.ParseTime(header.Get("Date")); err == nil {
		now = sent
	}
	return min(max(until.Sub(now), 0), maxRetryAfter)
}
