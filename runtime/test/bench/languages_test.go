package bench

import (
	"fmt"
	"os"
	"regexp"
	"testing"
	"time"
)

var loadTime = regexp.MustCompile(`loaded in (\S+)`)

// BenchmarkLanguage needs the modules of make examples-all. Every event holds an address, and so is changed.
func BenchmarkLanguage(b *testing.B) {
	lines := madeUp(10*costLines, func(r request) string { return r.ip })
	for _, language := range []string{"go", "rust", "c", "assemblyscript"} {
		module := app.Path("bin/examples/mask_ip-" + language + ".wasm")
		b.Run(language, func(b *testing.B) {
			file, err := os.Stat(module)
			if err != nil {
				b.Skip("run make examples-all first")
			}
			p := app.Pipeline(b, "")
			p.Env = []string{"CACHE_DIRECTORY=" + b.TempDir()}
			var loads [2]time.Duration
			for i := range loads {
				if loads[i], err = time.ParseDuration(loadTime.FindStringSubmatch(p.Command("plugin", "verify", module).Want(0).Stdout)[1]); err != nil {
					b.Fatal(err)
				}
			}
			total := 0.0
			for b.Loop() {
				total += filterCost(b, "line", fmt.Sprintf("filter \"mask_ip\" {\nmodule = %q\nfield = \"message\"\n}", module), lines, "mask_ip")
			}
			b.ReportMetric(total/float64(b.N), "ns/event")
			b.ReportMetric(float64(file.Size())/1000, "kB")
			b.ReportMetric(loads[0].Seconds()*1000, "first-load-ms")
			b.ReportMetric(loads[1].Seconds()*1000, "cached-load-ms")
			b.ReportMetric(0, "ns/op")
		})
	}
}
