package http

import (
	"bytes"
	"errors"
	"strings"

	"github.com/wasmpipe/wasmpipe/plugins/internal/spliced"
	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

// request is the options that make up a request, ready to be filled in.
type request struct {
	verb  string
	url   sdk.Column
	query spliced.Text
	body  spliced.Text
	// headers ends with the content type, unless the options have one. columns has the values of the others.
	headers []sdk.Header
	columns []sdk.Column

	text    []byte
	content sdk.Body
}

func newRequest(s *sdk.Setup, o *options) (r *request, err error) {
	r = &request{verb: o.Verb, url: s.Read(o.URL.For(sdk.ForURL))}
	contentType := "text/plain"
	if o.BodyFormat == "json" {
		contentType = "application/json"
	}
	namesType := false
	for _, header := range o.Headers {
		r.headers = append(r.headers, sdk.Header{Name: header.Key})
		r.columns = append(r.columns, s.Read(header.Value))
		if strings.EqualFold(header.Key, "content-type") {
			namesType = true
			contentType = header.Value.String()
		}
	}
	if !namesType {
		r.headers = append(r.headers, sdk.Header{Name: "Content-Type", Value: contentType})
	}
	if r.query, err = spliced.Read(s, queryTemplate(o.Query), spliced.Always(spliced.ForURL)); err != nil {
		return nil, errors.New("query: " + err.Error())
	}
	if r.body, err = spliced.Read(s, o.Body.String(), escapesFor(o.Body, contentType)); err != nil {
		return nil, errors.New("body: " + err.Error())
	}
	return r, nil
}

// queryTemplate percent-encodes all but the placeholders.
func queryTemplate(parameters sdk.Map[[]string]) string {
	var template []byte
	for _, parameter := range parameters {
		for _, value := range parameter.Value {
			template = appendEncoded(append(template, '&'), parameter.Key)
			template = appendEncoded(append(template, '='), value)
		}
	}
	return strings.TrimPrefix(string(template), "&")
}

func appendEncoded(dst []byte, template string) []byte {
	for template != "" {
		before, placeholder, after := spliced.Cut(template)
		dst = append(spliced.ForURL(dst, []byte(before)), placeholder...)
		template = after
	}
	return dst
}

func escapesFor(body sdk.Value, contentType string) func(string) spliced.Escape {
	template := strings.TrimSpace(body.String())
	before, _, after := spliced.Cut(template)
	switch {
	case before == "" && after == "":
		// The field is the whole body, and so has no structure to break out of.
		return spliced.Always(spliced.AsIs)
	case body.Kind != sdk.String || strings.Contains(contentType, "json"):
		return spliced.InJSON()
	case strings.Contains(contentType, "x-www-form-urlencoded"):
		return spliced.Always(spliced.ForURL)
	}
	return spliced.Always(spliced.AsIs)
}

// of returns an event's request, which lasts until the next call.
func (r *request) of(e sdk.Event) (sdk.Request, error) {
	url := e.Get(r.url)
	if url.Kind == sdk.Missing {
		return sdk.Request{}, errors.New("the event lacks a field of url")
	}
	for i, column := range r.columns {
		r.headers[i].Value = e.Get(column).String()
	}
	r.text = r.body.Append(r.text[:0], e)
	r.content.Reset()
	r.content.Bytes(r.text)

	separator := byte('?')
	if bytes.IndexByte(url.Data, '?') >= 0 {
		separator = '&'
	}
	r.text = r.query.Append(append(append(r.text[:0], url.Data...), separator), e)
	if len(r.text) == len(url.Data)+1 {
		r.text = r.text[:len(url.Data)]
	}
	return sdk.Request{Method: r.verb, URL: string(r.text), Headers: r.headers, Body: &r.content}, nil
}
