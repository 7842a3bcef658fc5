package http

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/wasmpipe/wasmpipe/plugins/internal/filtertest"
)

func init() { Register() }

// serve echoes each request as text, but for a few paths.
func serve(t *testing.T) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header()["Date"] = nil
		switch body, _ := io.ReadAll(r.Body); r.URL.Path {
		case "/json":
			w.Header().Set("Content-Type", "application/json; charset=utf-8")
			fmt.Fprint(w, r.URL.Query().Get("text"))
		case "/missing":
			w.WriteHeader(http.StatusNotFound)
		default:
			fmt.Fprintln(w, r.Method, r.RequestURI, r.Header.Get("Content-Type"), r.Header.Get("X-Key"), string(body))
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestRequests(t *testing.T) {
	url := `target_headers = "[@metadata][h]"; remove_field = ["a"]; url = "` + serve(t)
	filtertest.Run(t, "http", []filtertest.Case{
		{"fields stay text", url + `/%{a}?x=1"; query = { "q r" = ["<%{a}>", 2] }; headers = { X-Key = "%{a}" }`, `{"a":"b/c&d"}`,
			`{"body":"GET /b%2Fc%26d?x=1&q%20r=%3Cb%2Fc%26d%3E&q%20r=2 text/plain b/c&d"}`},
		{"an object as the body", url + `/"; verb = "POST"; body_format = "json"; body = { k = ["%{a}", 1] }`, `{"a":"\",\""}`,
			`{"body":"POST / application/json  {\"k\":[\"\\\",\\\"\",1]}"}`},
		{"JSON as text", url + `/"; verb = "PUT"; body_format = "json"; body = "[%{a}]"`, `{"a":[1,2]} {"a":"1],[2"}`,
			`{"body":"PUT / application/json  [1,2]"} {"body":"PUT / application/json  [\"1],[2\"]"}`},
		{"a field as the body", url + `/"; verb = "PUT"; body_format = "json"; body = "%{a}"`, `{"a":{"b":1}}`, `{"body":"PUT / application/json  {\"b\":1}"}`},
		{"JSON answers", url + `/json?text=%{a}"`, `{"a":"[1]"} {"a":"["}`, `{"body":[1]} {"tags":["_jsonparsefailure"]}`},
		{"failures", url + `/%{a}"`, `{"a":"missing"} {}`, `{"a":"missing","tags":["_httprequestfailure"]} {"tags":["_httprequestfailure"]}`},
	})
}

func TestTargets(t *testing.T) {
	url := `url = "` + serve(t) + `/json?text=1"; `
	const headers = `{"content-length":"1","content-type":"application/json; charset=utf-8"}`
	filtertest.Run(t, "http", []filtertest.Case{
		{"classic", url, `{}`, `{"body":1,"headers":` + headers + `}`},
		{"ECS", url + `ecs_compatibility = "v1"; target_body = "b"`, `{}`, `{"b":1,"@metadata":{"filter":{"http":{"response":{"headers":` + headers + `}}}}}`},
	})
	filtertest.Refuses(t, "http", map[string]string{url + `ecs_compatibility = "v1"`: "target_body must be set"})
}
