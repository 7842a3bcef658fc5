// Command guest is the WASM module that holds every bundled plugin.
package main

import (
	"github.com/wasmpipe/wasmpipe/plugins/filter/aggregate"
	"github.com/wasmpipe/wasmpipe/plugins/filter/date"
	"github.com/wasmpipe/wasmpipe/plugins/filter/drop"
	"github.com/wasmpipe/wasmpipe/plugins/filter/grok"
	"github.com/wasmpipe/wasmpipe/plugins/filter/json"
	"github.com/wasmpipe/wasmpipe/plugins/filter/mutate"
	"github.com/wasmpipe/wasmpipe/plugins/filter/sleep"
	"github.com/wasmpipe/wasmpipe/plugins/output/elasticsearch"
	"github.com/wasmpipe/wasmpipe/plugins/output/file"
	"github.com/wasmpipe/wasmpipe/plugins/output/http"
	"github.com/wasmpipe/wasmpipe/plugins/output/kafka"
	"github.com/wasmpipe/wasmpipe/plugins/output/null"
	"github.com/wasmpipe/wasmpipe/plugins/output/stdout"
	"github.com/wasmpipe/wasmpipe/plugins/output/tcp"
)

// A module built as a library runs init, and never main.
func init() {
	aggregate.Register()
	date.Register()
	drop.Register()
	grok.Register()
	json.Register()
	mutate.Register()
	sleep.Register()

	elasticsearch.Register()
	file.Register()
	http.Register()
	kafka.Register()
	null.Register()
	stdout.Register()
	tcp.Register()
}

func main() {}
