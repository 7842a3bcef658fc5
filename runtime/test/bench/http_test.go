package bench

import (
	"io"
	"net/http"
	"strings"
	"testing"
)

// One client posts one event at a time, and waits for each answer.
func BenchmarkSinglePosts(b *testing.B) {
	for _, queue := range []string{"memory", "persisted"} {
		b.Run(queue, func(b *testing.B) {
			hcl := "pipeline \"main\" {\nqueue { type = \"" + queue + "\" }\ninput \"http\" { address = \"127.0.0.1:0\" }\n" + accessFilters + discard + "\n}"
			url, line := "http://"+app.Pipeline(b, hcl).Start().Listening(), madeUp(1, accessLine)
			for b.Loop() {
				response, err := http.Post(url, "text/plain", strings.NewReader(line))
				if err != nil || response.StatusCode != http.StatusOK {
					b.Fatal(response, err)
				}
				_, _ = io.Copy(io.Discard, response.Body)
				response.Body.Close()
			}
			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "answers/s")
		})
	}
}
