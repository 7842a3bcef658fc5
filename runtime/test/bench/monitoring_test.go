package bench

import (
	"io"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/plugin"
	"github.com/wasmpipe/wasmpipe/runtime/test/internal/apptest"
)

// BenchmarkWatching compares a watched run's CPU time with that of a run without an API. Scrapes are ten a second.
func BenchmarkWatching(b *testing.B) {
	p := reading(b, writeLines(b, 1_000_000, accessLine), "line", accessFilters+discard)
	cpu := func(r apptest.Result) float64 {
		p.DataDir = b.TempDir() // or the file would count as read
		return (r.Want(0).State.UserTime() + r.State.SystemTime()).Seconds()
	}
	for name, routes := range map[string][]string{"scrapes": {"/metrics", "/_node/stats"}, "tap": {"/_tap?rate=100"}} {
		b.Run(name, func(b *testing.B) {
			var ratios []float64
			for b.Loop() {
				for range 5 {
					alone, process := cpu(p.Run("")), p.Start()
					go watch(process.API(), routes)
					ratios = append(ratios, cpu(process.Wait())/alone)
				}
			}
			slices.Sort(ratios)
			b.ReportMetric(ratios[len(ratios)/2], "x-cpu")
			b.ReportMetric(0, "ns/op")
		})
	}
}

// watch asks for the routes in turn until the process has gone.
func watch(address string, routes []string) {
	for i := 0; ; i++ {
		response, err := http.Get("http://" + address + routes[i%len(routes)])
		if err != nil {
			return
		}
		_, _ = io.Copy(io.Discard, response.Body)
		response.Body.Close()
		time.Sleep(100 * time.Millisecond)
	}
}

// BenchmarkCounting is what every batch pays at each plugin, API or not, with all CPUs contending.
func BenchmarkCounting(b *testing.B) {
	var stats plugin.Stats
	b.RunParallel(func(turns *testing.PB) {
		for turns.Next() {
			stats.Busy.Start()
			started := time.Now()
			stats.In.Add(1)
			stats.Out.Add(1)
			stats.Latency.Since(started)
			stats.Busy.Stop()
		}
	})
}
