// Command core is the WASM module of the plugins that most pipelines use. Whatever is added here slows every start.
package main

import (
	"github.com/wasmpipe/wasmpipe/plugins/filter/aggregate"
	"github.com/wasmpipe/wasmpipe/plugins/filter/cidr"
	"github.com/wasmpipe/wasmpipe/plugins/filter/clone"
	"github.com/wasmpipe/wasmpipe/plugins/filter/compute"
	"github.com/wasmpipe/wasmpipe/plugins/filter/date"
	"github.com/wasmpipe/wasmpipe/plugins/filter/dedupe"
	"github.com/wasmpipe/wasmpipe/plugins/filter/dissect"
	"github.com/wasmpipe/wasmpipe/plugins/filter/drop"
	"github.com/wasmpipe/wasmpipe/plugins/filter/fingerprint"
	"github.com/wasmpipe/wasmpipe/plugins/filter/grok"
	"github.com/wasmpipe/wasmpipe/plugins/filter/json"
	"github.com/wasmpipe/wasmpipe/plugins/filter/mutate"
	"github.com/wasmpipe/wasmpipe/plugins/filter/prune"
	"github.com/wasmpipe/wasmpipe/plugins/filter/sample"
	"github.com/wasmpipe/wasmpipe/plugins/filter/sleep"
	"github.com/wasmpipe/wasmpipe/plugins/filter/split"
	syslogpri "github.com/wasmpipe/wasmpipe/plugins/filter/syslog_pri"
	"github.com/wasmpipe/wasmpipe/plugins/filter/throttle"
	"github.com/wasmpipe/wasmpipe/plugins/filter/translate"
	"github.com/wasmpipe/wasmpipe/plugins/filter/truncate"
	"github.com/wasmpipe/wasmpipe/plugins/filter/urldecode"
	"github.com/wasmpipe/wasmpipe/plugins/filter/uuid"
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
	cidr.Register()
	clone.Register()
	compute.Register()
	date.Register()
	dedupe.Register()
	dissect.Register()
	drop.Register()
	fingerprint.Register()
	grok.Register()
	json.Register()
	mutate.Register()
	prune.Register()
	sample.Register()
	sleep.Register()
	split.Register()
	syslogpri.Register()
	throttle.Register()
	translate.Register()
	truncate.Register()
	urldecode.Register()
	uuid.Register()

	elasticsearch.Register()
	file.Register()
	http.Register()
	kafka.Register()
	null.Register()
	stdout.Register()
	tcp.Register()
}

func main() {}
