package bench

import (
	"fmt"
	"strings"
	"testing"

	"github.com/wasmpipe/wasmpipe/runtime/test/internal/apptest"
)

const workloadLines = 1_000_000

func jsonLine(r request) string {
	return fmt.Sprintf(`{"time":%q,"severity":%q,"client":%q,"url":%q,"status":%d,"size":%d,"agent":%q}`,
		r.at.Format("2006-01-02T15:04:05"), []string{"info", "debug", "warn"}[r.bytes%3], r.ip, r.path, r.status, r.bytes, r.agent)
}

const jsonFilters = `
	filter "drop" { when = event.severity == "debug" }
	filter "mutate" {
		rename       = { client = "clientip" }
		remove_field = ["agent"]
		add_field    = { site = "shop" }
	}
`

func reportWorkload(b *testing.B, p *apptest.Pipeline) {
	var total usage
	for b.Loop() {
		total.add(measure(p))
	}
	lines := float64(workloadLines * b.N)
	b.ReportMetric(lines/total.seconds, "lines/s")
	b.ReportMetric(1e9*total.cpuSeconds/lines, "cpu-ns/line")
	b.ReportMetric(total.peakMB, "peak-MB")
}

func BenchmarkWorkload(b *testing.B) {
	access, json := writeLines(b, workloadLines, accessLine), writeLines(b, workloadLines, jsonLine)
	custom := fmt.Sprintf("filter \"mask_ip\" {\nmodule = %q\nfield = \"client\"\n}\n", app.Module(b, "examples/filters/mask_ip/go"))
	for _, w := range []struct{ name, path, codec, body string }{
		{"access", access, "line", accessFilters + discard},
		{"json", json, "json_lines", jsonFilters + discard},
		{"custom", json, "json_lines", custom + discard},
		{"read-lines", access, "line", `output "null" {}`},
		{"read-and-write-lines", access, "line", discard},
		{"read-json", json, "json_lines", `output "null" {}`},
		{"read-and-write-json", json, "json_lines", discard},
	} {
		b.Run(w.name, func(b *testing.B) { reportWorkload(b, reading(b, w.path, w.codec, w.body)) })
	}
}

// reportRatio runs two pipelines in turn, and reports how many times as long and as large the second is.
func reportRatio(b *testing.B, first, second func() usage) {
	var one, other usage
	for b.Loop() {
		one.add(first())
		other.add(second())
	}
	b.ReportMetric(other.seconds/one.seconds, "x-time")
	b.ReportMetric(other.peakMB/one.peakMB, "x-memory")
}

func BenchmarkOneWorkerAgainstTwo(b *testing.B) {
	p := reading(b, writeLines(b, 2*workloadLines, accessLine), "line", accessFilters+discard)
	reportRatio(b, func() usage { return measure(p, "-w", "2") }, func() usage { return measure(p, "-w", "1") })
}

func BenchmarkBatchSize(b *testing.B) {
	p := reading(b, writeLines(b, workloadLines, jsonLine), "json_lines", jsonFilters+discard)
	for _, size := range []string{"1", "25", "500", "5000"} {
		b.Run(size+"-against-125", func(b *testing.B) {
			reportRatio(b, func() usage { return measure(p) }, func() usage { return measure(p, "-b", size) })
		})
	}
}

func BenchmarkTenTimes(b *testing.B) {
	wide := func(fields, length int) func(request) string {
		return func(r request) string {
			var line strings.Builder
			fmt.Fprintf(&line, `{"severity":"info","client":%q`, r.ip)
			for n := range fields {
				fmt.Fprintf(&line, `,"field_%d":"%0*d"`, n, length, r.bytes)
			}
			return line.String() + "}"
		}
	}
	for _, c := range []struct {
		name          string
		lines         [2]int
		small, larger func(request) string
	}{
		{"input", [2]int{500_000, 5_000_000}, wide(5, 10), wide(5, 10)},
		{"length", [2]int{500_000, 500_000}, wide(5, 20), wide(5, 370)},
		{"fields", [2]int{500_000, 500_000}, wide(8, 5), wide(98, 5)},
	} {
		b.Run(c.name, func(b *testing.B) {
			small := reading(b, writeLines(b, c.lines[0], c.small), "json_lines", jsonFilters+discard)
			larger := reading(b, writeLines(b, c.lines[1], c.larger), "json_lines", jsonFilters+discard)
			reportRatio(b, func() usage { return measure(small) }, func() usage { return measure(larger) })
		})
	}
}

func BenchmarkFurtherMutate(b *testing.B) {
	const workers, further = 2, 19
	path := writeLines(b, workloadLines, jsonLine)
	chain := func(length int) *apptest.Pipeline {
		body := fmt.Sprintf("workers = %d\n", workers)
		for n := range length {
			body += fmt.Sprintf("filter \"mutate\" { replace = { step = \"%d\" } }\n", n)
		}
		return reading(b, path, "json_lines", body+discard)
	}
	short, long := chain(1), chain(1+further)
	var one, many usage
	for b.Loop() {
		one.add(measure(short))
		many.add(measure(long))
	}
	b.ReportMetric(1e9*(many.cpuSeconds-one.cpuSeconds)/float64(further*workloadLines*b.N), "cpu-ns/event")
	b.ReportMetric((many.peakMB-one.peakMB)/(further*workers), "MB/worker")
}

func BenchmarkHardGrok(b *testing.B) {
	var patterns []string
	for n := range 19 {
		patterns = append(patterns, fmt.Sprintf(`"%%{WORD:unit} step %d failed for %%{IP:peer} after %%{NUMBER:ms}"`, n))
	}
	list := `filter "grok" { match = { message = [` + strings.Join(patterns, ", ") + `, "%{COMBINEDAPACHELOG}"] } }`
	const combined = `filter "grok" { match = { message = "%{COMBINEDAPACHELOG}" } }`
	reportFilterCost(b, "other-format", "line", combined, madeUp(costLines, jsonLine), "grok")
	reportFilterCost(b, "cut-short", "line", combined, madeUp(costLines, func(r request) string { return accessLine(r)[:110] }), "grok")
	reportFilterCost(b, "last-of-20", "line", list, madeUp(costLines, accessLine), "grok")
	reportFilterCost(b, "pathological", "line", `filter "grok" { match = { message = "(a+)+\\1?$" } }`, strings.Repeat(strings.Repeat("a", 100)+"!\n", 250), "grok")
}
