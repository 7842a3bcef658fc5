package network

import (
	"net/url"
	"testing"
)

func TestShownURLKeepsWordsAndBlanksTokens(t *testing.T) {
	client := new(Client)
	client.redactor = client.redactor.With("sesame")
	for path, want := range map[string]string{
		"/elasticsearch/_bulk?key=k":       "/elasticsearch/_bulk",
		"/services/T0123ABCD/x7Kq9mZ2pL4w": "/services/***/***",
		"/hooks/two-words":                 "/hooks/***",
		"/v2/sesame":                       "/v2/***",
	} {
		p := &Prepared{client: client, origin: "http://search:9200"}
		var err error
		if p.url, err = url.Parse(p.origin + path); err != nil {
			t.Fatal(err)
		}
		if got := p.ShownURL(); got != p.origin+want {
			t.Errorf("%s is shown as %s, want %s", path, got, want)
		}
	}
}
