package elasticsearch

import (
	"bytes"
	"errors"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/wasmpipe/wasmpipe/plugins/internal/lookup"
	"github.com/wasmpipe/wasmpipe/plugins/internal/spliced"
	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

// search asks one host until that fails.
type search struct {
	*options
	current int
	index   spliced.Text
	// query is the body if there is a QueryTemplate, and otherwise the query string.
	query   spliced.Text
	request sdk.Request
}

func newSearch(s *sdk.Setup, o *options) (_ *search, err error) {
	if len(o.Hosts) == 0 {
		return nil, errors.New("hosts is empty")
	}
	for i, host := range o.Hosts {
		if strings.ContainsAny(host, "?#{") {
			return nil, errors.New("hosts may have a path, but no query, fragment or sprintf")
		}
		o.Hosts[i] = strings.TrimRight(host, "/")
	}
	q := &search{options: o, request: sdk.Request{Method: "GET", Body: new(sdk.Body), Headers: []sdk.Header{{Name: "Accept", Value: "application/json"}}}}
	for _, header := range o.Headers {
		q.request.Headers = append(q.request.Headers, sdk.Header{Name: header.Key, Value: header.Value})
	}
	if q.index, err = spliced.Read(s, o.Index, spliced.Always(escapeIndex)); err != nil {
		return nil, errors.New("index: " + err.Error())
	}
	switch {
	case (o.Query == "") == (o.QueryTemplate == ""):
		return nil, errors.New("set either query or query_template")
	case o.Query != "":
		if q.query, err = spliced.Read(s, o.Query, spliced.Always(escapeTerm)); err != nil {
			return nil, errors.New("query: " + err.Error())
		}
	default:
		if err = q.readTemplate(s); err != nil {
			return nil, errors.New("query_template: " + err.Error())
		}
	}
	return q, nil
}

func (q *search) readTemplate(s *sdk.Setup) error {
	data, err := sdk.ReadFile(q.QueryTemplate)
	if err != nil {
		return err
	}
	template := strings.TrimSpace(strings.TrimPrefix(string(data), "\uFEFF"))
	if template == "" {
		return errors.New("the file is empty")
	}
	q.request.Method = "POST"
	q.request.Headers = append(q.request.Headers, sdk.Header{Name: "Content-Type", Value: "application/json"})
	q.query, err = spliced.Read(s, template, spliced.InJSON())
	return err
}

// escapeTerm keeps a field's text one term of a query string.
func escapeTerm(dst, text []byte) []byte {
	if word := string(text); word == "AND" || word == "OR" || word == "NOT" || word == "TO" {
		dst = append(dst, '\\')
	}
	for _, c := range string(text) {
		if strings.ContainsRune(`+-=&|<>!(){}[]^"~*?:\/`, c) || unicode.IsSpace(c) {
			dst = append(dst, '\\')
		}
		dst = utf8.AppendRune(dst, c)
	}
	return dst
}

// escapeIndex keeps a field from naming further indexes. No index can have a number sign in its name.
func escapeIndex(dst, text []byte) []byte {
	if len(text) == 0 || string(text) == "_all" || bytes.ContainsAny(text, ",*:<") {
		return append(dst, '#')
	}
	return append(dst, text...)
}

// run returns the server's answer for an event.
func (q *search) run(e sdk.Event) (answer sdk.Value, err error) {
	index := q.index.Append(nil, e)
	if bytes.IndexByte(index, '#') >= 0 {
		return answer, errors.New("a field of index is empty, or would name several indexes")
	}
	var path []byte
	if len(index) > 0 {
		path = spliced.ForURL([]byte("/"), index)
	}
	path = append(path, "/_search"...)
	query := q.query.Append(nil, e)
	if q.QueryTemplate != "" {
		q.request.Body.Reset()
		q.request.Body.Bytes(query)
	} else {
		path = spliced.ForURL(append(path, "?q="...), query)
		path = strconv.AppendInt(append(path, "&size="...), int64(q.ResultSize), 10)
		if q.EnableSort {
			path = spliced.ForURL(append(path, "&sort="...), []byte(q.Sort))
		}
	}
	response, err := q.send(string(path))
	if err = lookup.Check(response, err); err != nil {
		return answer, err
	}
	return parseAnswer(response.Body)
}

func (q *search) send(path string) (response sdk.Response, err error) {
	for range 1 + max(q.Retries, 0) {
		q.request.URL = q.Hosts[q.current] + path
		response, err = sdk.HTTP(q.request)
		if err == nil && !slices.Contains(q.RetryStatuses, response.Status) {
			break
		}
		q.current = (q.current + 1) % len(q.Hosts)
	}
	return response, err
}

func parseAnswer(body []byte) (sdk.Value, error) {
	answer, err := sdk.ParseDocument("json", body)
	if err != nil || answer.Get("hits").Kind != sdk.Object {
		return answer, errors.New("the response is not that of a search")
	}
	if failures := answer.Get("_shards").Get("failures"); failures.Exists() {
		return answer, errors.New("some shards failed: " + failures.String())
	}
	return answer, nil
}
