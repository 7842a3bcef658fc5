package bench

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
)

// A file goes to an Elasticsearch that answers after 20 ms: without a buffer, and with each kind.
func BenchmarkBuffer(b *testing.B) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var body bytes.Buffer
		body.Grow(int(r.ContentLength) + bytes.MinRead)
		_, _ = body.ReadFrom(r.Body)
		items := strings.Repeat(`,{"index":{"status":201}}`, bytes.Count(body.Bytes(), []byte("\n"))/2)
		time.Sleep(20 * time.Millisecond)
		_, _ = io.WriteString(w, `{"errors":false,"items":[`+items[1:]+"]}")
	}))
	defer server.Close()
	run := func(events int, buffer string) (perSecond, megabytes float64) {
		p := reading(b, writeLines(b, events, accessLine), "line", fmt.Sprintf("output \"elasticsearch\" {\nhosts = [%q]\n%s\n}", server.URL, buffer))
		started := time.Now()
		process := p.Start()
		var peak int64
		process.WaitUntil("the end", func() bool {
			peak = max(peak, process.PeakMemory())
			return strings.Contains(process.Stderr(), "Pipeline finished")
		})
		process.Wait().Want(0)
		return float64(events) / time.Since(started).Seconds(), float64(peak) / 1e6
	}
	for b.Loop() {
		plain, _ := run(50_000, "")
		b.ReportMetric(plain, "none-events/s")
		for _, kind := range []string{"memory", "persisted"} {
			rate, megabytes := run(1_000_000, fmt.Sprintf("buffer { type = %q }", kind))
			b.ReportMetric(rate/plain, kind+"-ratio")
			b.ReportMetric(megabytes, kind+"-MB")
		}
	}
}
