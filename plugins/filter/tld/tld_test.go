package tld

import (
	"testing"

	"github.com/wasmpipe/wasmpipe/plugins/internal/filtertest"
)

func init() { Register() }

func TestNames(t *testing.T) {
	filtertest.Run(t, "tld", []filtertest.Case{
		{"parts", `remove_field = ["message"]`, `{"message":" A.b.Example.COM. "} {"message":"kim.github.io"} {"message":"пример.рф"}`,
			`{"tld":{"tld":"com","sld":"example","trd":"a.b","domain":"example.com","subdomain":"a.b.example.com","top_level_domain":"com"}}
			{"tld":{"tld":"github.io","sld":"kim","trd":null,"domain":"kim.github.io","subdomain":null,"top_level_domain":"github.io"}}
			{"tld":{"tld":"рф","sld":"пример","trd":null,"domain":"пример.рф","subdomain":null,"top_level_domain":"рф"}}`},
		{"no domain", `source = "a"; add_tag = ["t"]`, `{} {"a":"co.uk"} {"a":"x.nosuchtld"} {"a":"10.0.0.1"} {"a":"http://a.com"} {"a":".a.com"} {"a":"a..com"}`,
			`{} {"a":"co.uk"} {"a":"x.nosuchtld"} {"a":"10.0.0.1"} {"a":"http://a.com"} {"a":".a.com"} {"a":"a..com"}`},
	})
}
