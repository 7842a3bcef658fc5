package meter

import (
	"io"
	"strings"
	"sync"
	"time"

	"github.com/VictoriaMetrics/metrics"
)

// Histogram counts durations, in seconds. It is safe for concurrent use.
type Histogram struct {
	once   sync.Once
	set    *metrics.Set
	counts *metrics.PrometheusHistogram
}

// The library fixes a series' name when it is made, and only the writer knows the real one.
const standInName, standInLabels = "NAME", `LABELS=""`

func (h *Histogram) open() {
	h.set = metrics.NewSet()
	h.counts = h.set.NewPrometheusHistogramExt(standInName+"{"+standInLabels+"}",
		[]float64{0.00001, 0.00003, 0.0001, 0.0003, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100})
}

// Since counts the time from start to now.
func (h *Histogram) Since(start time.Time) {
	h.once.Do(h.open)
	h.counts.UpdateDuration(start)
}

// WritePrometheus writes the buckets, sum and count.
func (h *Histogram) WritePrometheus(w io.Writer, name, labels string) {
	h.once.Do(h.open)
	var text strings.Builder
	h.set.WritePrometheus(&text)
	_, _ = strings.NewReplacer(standInName, name, standInLabels, labels).WriteString(w, text.String()) // only a scraper that has gone makes this fail
}
