package pipelinetest

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/config"
	"github.com/wasmpipe/wasmpipe/runtime/internal/host/network"
)

const origin = "http://127.0.0.1"

// stubbed returns a client that is granted origin, and is answered from some http blocks that start on line 2.
func stubbed(t *testing.T, blocks string) (*Network, *network.Client) {
	t.Helper()
	c, err := loadTest(t, blocks)
	if err != nil {
		t.Fatal(err)
	}
	n := new(Network)
	n.start(c.Tests[0].HTTP)
	// There is no way to a server, so a request that was wrongly passed on would panic.
	settings := network.Settings{Intercept: func(r *http.Request, _ http.RoundTripper) (*http.Response, error) { return n.Intercept(r, nil) }}
	if err := settings.Grants.Add(abi.GrantHTTP, origin); err != nil {
		t.Fatal(err)
	}
	client, err := network.New(settings)
	if err != nil {
		t.Fatal(err)
	}
	return n, client
}

func loadTest(t *testing.T, blocks string) (*config.Config, error) {
	t.Helper()
	file := filepath.Join(t.TempDir(), "p.hcl")
	text := "test \"t\" {\n" + blocks + "\ninput = []\nexpect = []\n}\npipeline \"main\" {\ninput \"stdin\" {}\noutput \"null\" {}\n}"
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return config.LoadWithTests(config.Request{Paths: []string{file}}, config.Schemas{
		Inputs: []abi.Plugin{{Name: "stdin"}},
		Manifest: func(_, _ string) (*abi.Manifest, error) {
			return &abi.Manifest{Plugins: []abi.Plugin{{Name: "null", Kind: abi.Output}}}, nil
		},
	}, false)
}

func send(t *testing.T, client *network.Client, r network.Request) (*network.Response, error) {
	t.Helper()
	r.Timeout = time.Minute
	r.MaxResponse = 1 << 20
	prepared, err := client.Prepare(r)
	if err != nil {
		return nil, err
	}
	return prepared.Send(t.Context())
}

func TestWhatAStubMatches(t *testing.T) {
	for _, test := range []struct {
		url, more, method, path, body string
		matches                       bool
	}{
		{url: "", path: "/", matches: true},
		{url: ":80/a b?x=1&y=a+b", path: "/a%20b?y=a%20b&x=1", matches: true},
		{url: "/é?q=50%", path: "/é?q=50%", matches: true},
		{url: "/a/b", path: "/a%2Fb"},
		{url: "/a", path: "/a/"},
		{url: "/a", path: "/a?x=1"},
		{url: "/a?x=1&x=2", path: "/a?x=2&x=1"},
		{url: ":8080/a", path: "/a"},
		{more: `method = "put"`, method: "PUT", matches: true},
		{more: `method = "put"`, method: "POST"},
		{more: `request_body = "a=1"`, body: "a=1", matches: true},
		{more: `request_body = "a=1"`, body: "a=12"},
		{more: `request_body = ""`, body: "a"},
		{more: `request_body = { a = [1, null], b = "x" }`, body: `{"b": "x", "a": [1.0, null]}`, matches: true},
		{more: `request_body = { a = 1 }`, body: `{"a":1,"b":2}`},
		{more: `request_body = { a = null }`, body: `{"b":null}`},
		{more: `request_body = { a = 1 }`, body: `a`},
	} {
		for _, compression := range []abi.Compression{"none", "gzip", "zstd", "snappy"} {
			n, client := stubbed(t, fmt.Sprintf("http {\nurl = %q\n%s\n}", origin+test.url, test.more))
			_, err := send(t, client, network.Request{Method: cmp.Or(test.method, "POST"), URL: origin + test.path, Body: []byte(test.body), Compression: compression})
			if (err == nil) != test.matches || (len(n.failures()) == 0) != test.matches {
				t.Errorf("%+v: got %v and %q", test, err, n.failures())
			}
		}
	}
}

func TestStubsForOneRequestAnswerInTurn(t *testing.T) {
	_, client := stubbed(t, `http {
		url    = "http://127.0.0.1/old"
		status = 307
		headers = { Location = "/new" }
	}
	http {
		url    = "http://127.0.0.1/new"
		status = 503
		body   = "busy"
	}
	http {
		url  = "http://127.0.0.1/new"
		body = { b = 1.50, a = true }
	}`)
	const found = `200 {"b":1.50,"a":true} [{content-type application/json}]`
	for _, want := range []string{"503 busy []", found, found} {
		r, err := send(t, client, network.Request{Method: "GET", URL: origin + "/old"})
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprintf("%d %s %v", r.Status, r.Body, r.Headers); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAnUnmatchedRequestIsNamedOnce(t *testing.T) {
	n, client := stubbed(t, "http {\nurl = \"http://127.0.0.1/a\"\nmethod = \"POST\"\nrequest_body = \"x\"\n}")
	for range 2 {
		for _, r := range []network.Request{
			{Method: "GET", URL: origin + "/b?ip=1&api_key=hush"}, {Method: "GET", URL: origin + "/a"}, {Method: "POST", URL: origin + "/a", Body: []byte("y")},
		} {
			if _, err := send(t, client, r); err == nil {
				t.Errorf("%+v was answered", r)
			}
		}
	}
	want := []string{
		"no http block matches GET http://127.0.0.1/b?ip=1&api_key=***; add one, or pass --allow-network",
		"no http block matches GET http://127.0.0.1/a; the one on line 2 has another method",
		`no http block matches POST http://127.0.0.1/a with the body "y"; the one on line 2 has another request_body`,
	}
	if got := n.failures(); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	n.start(nil)
	if got := n.failures(); len(got) > 0 {
		t.Errorf("the next test starts with %q", got)
	}
}

func TestAStubGrantsNothing(t *testing.T) {
	_, client := stubbed(t, `http { url = "https://127.0.0.1/" }`)
	if _, err := send(t, client, network.Request{Method: "GET", URL: "https://127.0.0.1/"}); !errors.As(err, new(network.Refusal)) {
		t.Errorf("got %v", err)
	}
}

func TestWrongStubsAreRefused(t *testing.T) {
	for block, want := range map[string]string{
		`http {}`:                "needs url",
		`http { url = "/path" }`: "a whole URL",
		"http {\nurl = \"http://a\"\nstatus = 99\n}":               "from 200 to 599",
		"http {\nurl = \"http://a\"\nheaders = { \"a b\" = 1 }\n}": "not the name of a header",
		"http {\nurl = \"http://a\"\nheader = {}\n}":               `did you mean "headers"?`,
	} {
		if _, err := loadTest(t, block); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", block, err, want)
		}
	}
}
