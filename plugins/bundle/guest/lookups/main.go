// Command lookups is the WASM module of the filters that add what a database or a server knows.
package main

import (
	"github.com/wasmpipe/wasmpipe/plugins/filter/dns"
	"github.com/wasmpipe/wasmpipe/plugins/filter/elasticsearch"
	"github.com/wasmpipe/wasmpipe/plugins/filter/geoip"
	"github.com/wasmpipe/wasmpipe/plugins/filter/http"
	"github.com/wasmpipe/wasmpipe/plugins/filter/tld"
	"github.com/wasmpipe/wasmpipe/plugins/filter/useragent"
)

func init() {
	dns.Register()
	elasticsearch.Register()
	geoip.Register()
	http.Register()
	tld.Register()
	useragent.Register()
}

func main() {}
