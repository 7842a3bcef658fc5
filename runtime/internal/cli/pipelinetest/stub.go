package pipelinetest

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/config"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
)

// stub is the http blocks that ask for the same request. They answer in turn, and the last keeps answering.
type stub struct {
	method, url string
	body        event.Value
	answers     []*config.HTTPStub
	turn        int
}

func newStubs(blocks []config.HTTPStub) (stubs []*stub) {
	byRequest := map[[3]string]*stub{}
	for i := range blocks {
		block := &blocks[i]
		address := normalURL(block.URL)
		key := [3]string{block.Method, address, show(block.RequestBody)}
		if byRequest[key] == nil {
			byRequest[key] = &stub{method: block.Method, url: address, body: block.RequestBody}
			stubs = append(stubs, byRequest[key])
		}
		byRequest[key].answers = append(byRequest[key].answers, block)
	}
	return stubs
}

func (s *stub) next() *config.HTTPStub {
	answer := s.answers[s.turn]
	s.turn = min(s.turn+1, len(s.answers)-1)
	return answer
}

func (s *stub) matches(r request) bool {
	return s.url == r.url && s.matchesMethod(r) && s.matchesBody(r)
}

func (s *stub) matchesMethod(r request) bool { return s.method == "" || s.method == r.method }

func (s *stub) matchesBody(r request) bool {
	switch {
	case !s.body.Exists():
		return true
	case s.body.Kind() == abi.String:
		return s.body.Text() == r.body
	}
	sent, ok := event.NewArena().ParseJSON(r.body)
	return ok && isSameJSON(s.body, sent)
}

// isSameJSON ignores the order of keys and the spelling of numbers.
func isSameJSON(want, got event.Value) bool {
	if !want.IsContainer() {
		return isSameScalar(nil, want, got)
	}
	if want.Kind() != got.Kind() || want.Len() != got.Len() {
		return false
	}
	if want.Kind() == abi.Array {
		for i := range want.Len() {
			if !isSameJSON(want.Index(i), got.Index(i)) {
				return false
			}
		}
		return true
	}
	for key, member := range want.All() {
		if !isSameJSON(member, got.Get(key)) {
			return false
		}
	}
	return true
}

// request is what a stub is matched against.
type request struct {
	method string
	// url is as normalURL gives it, and sentURL as the filter wrote it.
	url, sentURL string
	body         string
}

// readRequest leaves the body of sent unread, so that it can still go to a server.
func readRequest(sent *http.Request) (request, error) {
	r := request{method: sent.Method, url: normalURL(sent.URL), sentURL: sent.URL.String()}
	if sent.ContentLength == 0 {
		return r, nil
	}
	body, err := sent.GetBody()
	if err != nil {
		return r, err
	}
	text, err := decompress(body, abi.Compression(sent.Header.Get("Content-Encoding")))
	if err != nil {
		return r, fmt.Errorf("the request's body: %w", err)
	}
	r.body = string(text)
	return r, nil
}

func decompress(body io.Reader, encoding abi.Compression) (_ []byte, err error) {
	// A guest may have compressed the body itself, so its size is not bounded yet.
	const maxBodyBytes = 64 << 20
	switch encoding {
	case abi.CompressionGzip:
		body, err = gzip.NewReader(body)
	case abi.CompressionZstd:
		// With a concurrency of 1 it starts no goroutine, and so need not be closed.
		body, err = zstd.NewReader(body, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxBodyBytes))
	}
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(body, maxBodyBytes))
	if err != nil || encoding != abi.CompressionSnappy {
		return data, err
	}
	if size, _ := snappy.DecodedLen(data); size > maxBodyBytes {
		return nil, snappy.ErrTooLarge
	}
	return snappy.Decode(nil, data)
}

// secretParameter finds a query's values whose names suggest a credential.
var secretParameter = regexp.MustCompile(`(?i)([?&][^=&]*(?:password|passwd|secret|token|key|auth|signature|sig)=)[^&]*`)

// String names the request in a failure, which may end up in a CI log.
func (r request) String() string {
	text := r.method + " " + secretParameter.ReplaceAllString(r.sentURL, "${1}***")
	if r.body != "" {
		text += fmt.Sprintf(" with the body %.200q", r.body)
	}
	return text
}

// normalURL is equal for URLs that differ only in the host's letter case, a
// default port, the escaping of characters, or the order of a query's names.
func normalURL(u *url.URL) string {
	defaultPort := ":80"
	if u.Scheme == "https" {
		defaultPort = ":443"
	}
	host := strings.TrimSuffix(strings.ToLower(u.Host), defaultPort)

	// Each part is unescaped alone, since an escaped / or & is no separator.
	segments := strings.Split(strings.TrimPrefix(u.EscapedPath(), "/"), "/")
	for i, segment := range segments {
		segments[i] = unescaped(url.PathUnescape, segment)
	}
	var parameters [][2]string
	for parameter := range strings.SplitSeq(u.RawQuery, "&") {
		name, value, _ := strings.Cut(parameter, "=")
		parameters = append(parameters, [2]string{unescaped(url.QueryUnescape, name), unescaped(url.QueryUnescape, value)})
	}
	slices.SortStableFunc(parameters, func(a, b [2]string) int { return strings.Compare(a[0], b[0]) })
	return fmt.Sprintf("%s %s %q %q", u.Scheme, host, segments, parameters)
}

// unescaped returns text itself if it has a % that starts no escape.
func unescaped(unescape func(string) (string, error), text string) string {
	if plain, err := unescape(text); err == nil {
		return plain
	}
	return text
}
