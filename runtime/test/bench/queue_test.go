package bench

import (
	"fmt"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// The queue is in the temporary folder: point TMPDIR at the disk to measure.
func BenchmarkPersistedQueue(b *testing.B) {
	const lines = 2_000_000
	path := writeLines(b, lines, accessLine)
	memory := reading(b, path, "line", accessFilters+discard)
	persisted := reading(b, path, "line", `queue { type = "persisted" }`+accessFilters+discard)
	var inMemory, onDisk float64
	for b.Loop() {
		inMemory, onDisk = inMemory+measure(memory).seconds, onDisk+measure(persisted).seconds
	}
	b.ReportMetric(float64(lines*b.N)/onDisk, "events/s")
	b.ReportMetric(100*inMemory/onDisk, "%-of-memory")
}

func BenchmarkStartWithBacklog(b *testing.B) {
	const lineBytes, lines = 256, 1 << 30 / 256
	hcl := func(input, output string) string {
		return fmt.Sprintf("pipeline \"main\" {\nqueue {\ntype = \"persisted\"\nmax_bytes = \"2GiB\"\n}\ninput %s\noutput %s\n}\n", input, output)
	}
	p := app.Pipeline(b, hcl(fmt.Sprintf("\"generator\" {\nmessage = %q\ncount = %d\n}", strings.Repeat("x", lineBytes), lines),
		`"file" { path = "obstacle/out" }`))
	p.WriteFile("obstacle", "")
	filling := p.Start()
	filling.WaitUntil("the queue holds it all", func() bool { return filling.Stat("events.in") == fmt.Sprint(lines) })
	time.Sleep(time.Second)
	filling.Signal(syscall.SIGKILL)
	filling.Wait()

	p.WriteFile(filepath.Base(p.File), hcl(`"stdin" {}`, `"stdout" {}`))
	var total time.Duration
	for range b.N {
		started := time.Now()
		process := p.Start()
		process.WaitUntil("the first event", func() bool { return process.Stdout() != "" })
		total += time.Since(started)
		process.Signal(syscall.SIGKILL)
		process.Wait()
	}
	b.ReportMetric(total.Seconds()/float64(b.N), "s-to-first-event")
}
