// Command extra is the WASM module of the filters that few pipelines use.
package main

import (
	dedot "github.com/wasmpipe/wasmpipe/plugins/filter/de_dot"
	jsonencode "github.com/wasmpipe/wasmpipe/plugins/filter/json_encode"
	"github.com/wasmpipe/wasmpipe/plugins/filter/metrics"
	"github.com/wasmpipe/wasmpipe/plugins/filter/xml"
)

func init() {
	dedot.Register()
	jsonencode.Register()
	metrics.Register()
	xml.Register()
}

func main() {}
