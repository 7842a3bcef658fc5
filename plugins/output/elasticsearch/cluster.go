package elasticsearch

import (
	"bytes"
	"errors"
	"strings"

	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

// bulkPath asks for only what readAnswer looks at.
const bulkPath = "/_bulk?filter_path=errors,items.*.status,items.*.error.type,items.*.error.reason,items.*.error.caused_by.reason"

// cluster sends bulks to one host until that fails.
type cluster struct {
	hosts   []string
	current int
	request sdk.Request
	// trustsRefusals says that, in this call, the current host has given a bulk answer or the others have
	// been tried. Until then a 400 may be about the host, as with a wrong path or plain HTTP to a TLS port.
	trustsRefusals bool
	// hasWarned says that a lone host's URL has been logged with a failure.
	hasWarned bool
	// items is what the last answer said of each event: of none if it was no
	// matching bulk answer, and of the first few if it was cut short.
	items []item
}

func newCluster(hosts []string, compression sdk.Compression) (*cluster, error) {
	if len(hosts) == 0 {
		return nil, errors.New("hosts is empty")
	}
	c := &cluster{request: sdk.Request{Compression: compression, Headers: []sdk.Header{
		{Name: "Content-Type", Value: "application/x-ndjson"},
		{Name: "Accept", Value: "application/json"},
	}}}
	for _, host := range hosts {
		if strings.ContainsAny(host, "?#{") {
			return nil, errors.New("hosts may have a path, but no query, fragment or sprintf")
		}
		c.hosts = append(c.hosts, strings.TrimRight(strings.TrimSpace(host), "/"))
	}
	return c, nil
}

// bulk sends a body of count operations, trying each host once at most.
func (c *cluster) bulk(body *sdk.Body, count int) (response sdk.Response, err error) {
	c.request.Body = body
	var refusal sdk.Response
	refuser := -1
	for range c.hosts {
		host := c.hosts[c.current]
		c.request.URL = host + bulkPath
		response, err = sdk.HTTP(c.request)
		countAnswer(response, err)
		if err == nil && c.understood(response, count) {
			return response, nil
		}
		if err == nil && refuser < 0 && isRefusal(response) {
			refusal = response
			refuser = c.current
		}
		c.current = (c.current + 1) % len(c.hosts)
		c.trustsRefusals = false
		if len(c.hosts) > 1 {
			sdk.Log(sdk.LevelWarn, "moving from "+host+" to "+c.hosts[c.current]+": "+describeFailure(response, err))
		} else if !c.hasWarned && response.Status/100 == 4 {
			// Reasons blank any part of a path that may be a token, which would hide a mistyped prefix.
			sdk.Log(sdk.LevelWarn, "a bulk to "+host+"/_bulk got "+response.Reason())
			c.hasWarned = true
		}
		// The cluster may be at work on the bulk, and should next get a smaller one.
		if sdk.IsTimeout(err) {
			return response, err
		}
	}
	if refuser < 0 {
		return response, err
	}
	// No host does better, so the refusal may be about the events after all.
	c.current = refuser
	c.trustsRefusals = true
	return refusal, nil
}

// ask makes a request other than a bulk, of the first host that answers it without a failure of its own.
func (c *cluster) ask(method, path string, json []byte) (response sdk.Response, err error) {
	body := new(sdk.Body)
	body.Bytes(json)
	headers := []sdk.Header{{Name: "Content-Type", Value: "application/json"}}
	for range c.hosts {
		response, err = sdk.HTTP(sdk.Request{Method: method, URL: c.hosts[c.current] + path, Headers: headers, Body: body})
		if err == nil && response.Status < 500 {
			break
		}
		c.current = (c.current + 1) % len(c.hosts)
	}
	return response, err
}

func isRefusal(response sdk.Response) bool {
	return (response.Status == 400 || response.Status == 422) && !lacksHandler(response)
}

// lacksHandler reports whether the server says that it has no such path, whatever the events.
func lacksHandler(response sdk.Response) bool {
	return response.Status == 400 && bytes.HasPrefix(response.Body, []byte(`{"error":"no handler found for uri`))
}

func judgeResponse(response sdk.Response) sdk.Verdict {
	if lacksHandler(response) {
		return sdk.Stalled
	}
	return response.Verdict()
}

// understood reports whether the answer is about the bulk, so that another host would say the same.
func (c *cluster) understood(response sdk.Response, count int) bool {
	if !response.OK() {
		return response.Status == 413 || response.Status == 429 || c.trustsRefusals && isRefusal(response)
	}
	var whole bool
	c.items, whole = readAnswer(c.items[:0], response.Body, count)
	if !whole && !response.Truncated {
		c.items = c.items[:0]
	}
	c.trustsRefusals = len(c.items) > 0
	return len(c.items) > 0
}

func describeFailure(response sdk.Response, err error) string {
	if err != nil {
		return err.Error()
	}
	return response.Reason()
}
