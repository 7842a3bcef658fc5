package elasticsearch

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"

	"github.com/wasmpipe/wasmpipe/plugins/internal/filtertest"
)

func init() { Register() }

// serve gives one hit that describes the request, but for a few indexes.
func serve(t *testing.T) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		query, _ := url.QueryUnescape(r.URL.RawQuery)
		answer, ok := map[string]string{
			"/two/_search":    `{"hits":{"total":{"value":9},"hits":[{"_id":"a","_source":{"u":{"n":1}}},{"_id":"b","_source":{}}]},"aggregations":{"top":{"value":3}}}`,
			"/none/_search":   `{"hits":{"total":0,"hits":[]}}`,
			"/broken/_search": `{"_shards":{"failures":[{"reason":"x"}]},"hits":{"hits":[]}}`,
			"/page/_search":   `<html>`,
		}[r.URL.Path]
		if !ok {
			answer = fmt.Sprintf(`{"hits":{"hits":[{"_source":{"asked":%q}}]}}`, r.URL.Path+" "+query+string(body))
		}
		fmt.Fprint(w, answer)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestSearches(t *testing.T) {
	t.Chdir(t.TempDir())
	filtertest.WriteFile(t, "body.json", "\uFEFF"+`{"size":%{n},"term":"x%{a}"}`+"\r\n")
	down := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) }))
	defer down.Close()
	host := serve(t)
	options := `hosts = "` + host + `"; remove_field = ["a", "n"]; `
	const failed = `"tags":["_elasticsearch_lookup_failure"]`
	filtertest.Run(t, "elasticsearch", []filtertest.Case{
		{"a field is one term", options + `query = "k:%{a}"; index = "logs-*"; fields = { asked = "r" }`, `{"a":"x OR *"}`,
			`{"r":"/logs-*/_search q=k:x\\ OR\\ \\*&size=1&sort=@timestamp:desc"}`},
		{"template", options + `query_template = "body.json"; fields = { asked = "r" }`, `{"n":2,"a":"\""}`, `{"r":"/_search {\"size\":2,\"term\":\"x\\\"\"}"}`},
		{"several hits", options + `query = "*"; index = "two"; target = "t"; fields = { "[u][n]" = "n" }; docinfo_fields = { _id = "[d][id]" }; aggregation_fields = { top = "top" }`,
			`{}`, `{"t":{"n":[1,null],"d":{"id":["a","b"]},"top":{"value":3}},"@metadata":{"total_hits":9}}`},
		{"no result", options + `query = "*"; index = "%{a}"; fields = { asked = "r" }`, `{"a":"none"} {"a":"broken"} {"a":"page"} {"a":"x,y"}`,
			`{"a":"none","@metadata":{"total_hits":0}} {"a":"broken",` + failed + `} {"a":"page",` + failed + `} {"a":"x,y",` + failed + `}`},
		{"the next host", fmt.Sprintf(`hosts = [%q, %q]; retry_on_failure = 1; query = "*"; enable_sort = false; fields = { asked = "r" }`, down.URL, host), `{}`, `{"r":"/_search q=*&size=1"}`},
	})
	filtertest.Refuses(t, "elasticsearch", map[string]string{options: "either query or query_template"})
}
