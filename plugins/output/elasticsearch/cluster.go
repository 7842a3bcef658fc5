package elasticsearch

import (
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
	// items is what the last answer said of each event: of none if it was no
	// matching bulk answer, and of the first few if it was cut short.
	items []item
}

func newCluster(hosts []string, gzip bool) (*cluster, error) {
	if len(hosts) == 0 {
		return nil, errors.New("hosts is empty")
	}
	c := &cluster{request: sdk.Request{Gzip: gzip, Headers: []sdk.Header{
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
	for range c.hosts {
		host := c.hosts[c.current]
		c.request.URL = host + bulkPath
		if response, err = sdk.HTTP(c.request); err == nil && c.understood(response, count) {
			break
		}
		c.current = (c.current + 1) % len(c.hosts)
		if len(c.hosts) > 1 {
			sdk.Log(sdk.LevelWarn, "moving from "+host+" to "+c.hosts[c.current]+": "+describeFailure(response, err))
		}
		// The cluster may be at work on the bulk, and should next get a smaller one.
		if sdk.IsTimeout(err) {
			break
		}
	}
	return response, err
}

// understood reports whether the answer is about the bulk, so that another host would say the same.
func (c *cluster) understood(response sdk.Response, count int) bool {
	if !response.OK() {
		return response.Status == 400 || response.Status == 413 || response.Status == 422 || response.Status == 429
	}
	var whole bool
	c.items, whole = readAnswer(c.items[:0], response.Body, count)
	if !whole && !response.Truncated {
		c.items = c.items[:0]
	}
	return len(c.items) > 0
}

func describeFailure(response sdk.Response, err error) string {
	if err != nil {
		return err.Error()
	}
	return response.Reason()
}
