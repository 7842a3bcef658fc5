package config

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/config/syntax"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
)

// HTTPStub is an http block of a test: a request that a filter may make, and the answer to it.
type HTTPStub struct {
	Range Range
	// Method is in upper case, or "" for any.
	Method string
	URL    *url.URL
	// RequestBody is missing for any body. Text must match exactly, and any other value as JSON.
	RequestBody event.Value

	Status int
	Header http.Header
	Body   string
}

func (l *loader) httpStub(block *syntax.Block) HTTPStub {
	l.noLabel(block)
	b := l.open(block.Body, "http")
	stub := HTTPStub{
		Range:       block.Range,
		Method:      strings.ToUpper(b.text("method", "")),
		URL:         b.stubURL(block),
		RequestBody: b.setting("request_body", abi.TypeAny),
		Status:      b.integer("status", http.StatusOK, http.StatusOK, 599),
		Header:      http.Header{},
	}
	for name, values := range b.setting("headers", abi.MapOf(abi.ListOf(abi.TypeString))).All() {
		if !abi.IsHeaderName(name) {
			b.errorf(b.placeOf("headers"), "headers: %q is not the name of a header", name)
		}
		for _, value := range texts(values) {
			stub.Header.Add(name, value)
		}
	}
	if body := b.setting("body", abi.TypeAny); body.Kind() == abi.String {
		stub.Body = body.Text()
	} else if body.Exists() {
		stub.Body = string(body.AppendJSON(nil))
		if stub.Header.Get("Content-Type") == "" {
			stub.Header.Set("Content-Type", "application/json")
		}
	}
	b.close()
	return stub
}

func (b *body) stubURL(block *syntax.Block) *url.URL {
	text, ok := b.value(rule{name: "url", kind: abi.TypeString})
	if !ok {
		return nil
	}
	if !text.Exists() {
		b.errorf(block.Range, `an http block needs url = "https://..."`)
		return nil
	}
	parsed, err := url.Parse(text.Text())
	if err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		b.errorf(b.placeOf("url"), `url must be a whole URL, such as "https://example.org/path?key=value"`)
	}
	return parsed
}
