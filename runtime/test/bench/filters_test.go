package bench

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/cli/reference"
	"github.com/wasmpipe/wasmpipe/runtime/test/internal/apptest"
)

// filterCost returns the nanoseconds that one worker spends in a pipeline's filters for each line, by its own stats.
func filterCost(b *testing.B, codec, filters, lines string, ids ...string) float64 {
	process := app.Pipeline(b, "pipeline \"main\" {\nworkers = 1\ninput \"stdin\" { codec = \""+codec+"\" }\n"+filters+"\noutput \"null\" {}\n}").Start()
	process.Send(lines)
	count := strings.Count(lines, "\n")
	process.WaitUntil("every line is filtered", func() bool { return process.Stat("events.filtered") == strconv.Itoa(count) })
	total := 0.0
	for _, id := range ids {
		millis, err := strconv.ParseFloat(process.Stat("plugins.filters."+id+".events.duration_in_millis"), 64)
		if err != nil {
			b.Fatal(err)
		}
		total += millis
	}
	process.Finish("").Want(0)
	return total * 1e6 / float64(count)
}

func reportFilterCost(b *testing.B, name, codec, filters, lines string, ids ...string) {
	b.Run(name, func(b *testing.B) {
		total := 0.0
		for b.Loop() {
			total += filterCost(b, codec, filters, lines, ids...)
		}
		b.ReportMetric(total/float64(b.N), "ns/event")
		b.ReportMetric(0, "ns/op")
	})
}

const costLines = 300_000

// Each filter runs as in the example on its reference page.
func BenchmarkFilter(b *testing.B) {
	examples, err := reference.Examples(app.Path("."), abi.Filter)
	if err != nil {
		b.Fatal(err)
	}
	lookups := apptest.Lookups(b)
	for _, example := range examples {
		count := costLines
		if example.Name == "http" || example.Name == "elasticsearch" {
			count /= 100
		}
		lines := strings.Repeat(example.In, count/strings.Count(example.In, "\n"))
		reportFilterCost(b, example.Name, "json_lines", lookups.Replace(example.HCL), lines, strings.TrimSuffix(example.Name, "-code"))
	}
}

func BenchmarkParser(b *testing.B) {
	access := madeUp(costLines, accessLine)
	reportFilterCost(b, "access/grok", "line", `filter "grok" { match = { message = "^%{COMBINEDAPACHELOG}$" } }`, access, "grok")
	reportFilterCost(b, "access/dissect", "line", `filter "dissect" { mapping = { message = `+strconv.Quote(
		`%{clientip} %{ident} %{auth} [%{timestamp}] "%{verb} %{request} HTTP/%{httpversion}" %{response} %{bytes} "%{referrer}" "%{agent}"`)+` } }`, access, "dissect")
	reportFilterCost(b, "ten-fields/kv", "line", `filter "kv" {}`, madeUp(costLines, func(r request) string {
		return fmt.Sprintf(`src=%s dst=192.0.2.10 proto=tcp port=443 action=allow status=%d bytes=%d zone=dmz rule="web in" at=%d`, r.ip, r.status, r.bytes, r.at.Unix())
	}), "kv")
	reportFilterCost(b, "ten-fields/csv", "line", `filter "csv" { columns = ["src", "dst", "proto", "port", "action", "status", "bytes", "zone", "rule", "at"] }`,
		madeUp(costLines, func(r request) string {
			return fmt.Sprintf(`%s,192.0.2.10,tcp,443,allow,%d,%d,dmz,"web, in",%d`, r.ip, r.status, r.bytes, r.at.Unix())
		}), "csv")
}
