// Command destinations is the WASM module of the outputs for particular services.
package main

import (
	"github.com/wasmpipe/wasmpipe/plugins/output/loki"
	"github.com/wasmpipe/wasmpipe/plugins/output/otlp"
	"github.com/wasmpipe/wasmpipe/plugins/output/s3"
	splunkhec "github.com/wasmpipe/wasmpipe/plugins/output/splunk_hec"
)

func init() {
	loki.Register()
	otlp.Register()
	s3.Register()
	splunkhec.Register()
}

func main() {}
