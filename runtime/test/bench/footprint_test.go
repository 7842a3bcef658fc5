package bench

import (
	"flag"
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/test/internal/apptest"
)

var soakTime = flag.Duration("soak", 30*time.Second, "how long BenchmarkSoak runs")

// Each run reads one line, so its time is an upper bound on the time to the first event.
func BenchmarkStart(b *testing.B) {
	p := reading(b, writeLines(b, 1, accessLine), "line", accessFilters+discard)
	for _, cache := range []string{"warm", "cold"} {
		b.Run(cache, func(b *testing.B) {
			var total usage
			for b.Loop() {
				if cache == "cold" {
					p.Env = []string{"CACHE_DIRECTORY=" + b.TempDir()}
				}
				total.add(measure(p))
			}
			b.ReportMetric(total.seconds/float64(b.N), "s")
			b.ReportMetric(total.peakMB, "peak-MB")
		})
	}
}

// procFields returns the words of a file that Linux keeps on a process.
func procFields(b *testing.B, process *apptest.Process, name string) []string {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", process.PID(), name))
	if err != nil {
		b.Skip("this needs Linux's /proc:", err)
	}
	return strings.Fields(string(text))
}

func number(text string) float64 {
	n, _ := strconv.ParseFloat(text, 64)
	return n
}

const statefulFilter = "filter \"aggregate\" {\ntask_id = \"%{clientip}\"\ncount = \"requests\"\nmax_tasks = 1000\n}\n"

func BenchmarkIdle(b *testing.B) {
	const period, ticksPerSecond = 20 * time.Second, 100
	p := app.Pipeline(b, "pipeline \"main\" {\nworkers = 2\ninput \"file\" { path = \"*.log\" }\ninput \"tcp\" { address = \"127.0.0.1:0\" }\n"+
		accessFilters+statefulFilter+discard+"\n}")
	p.WriteFile("in.log", madeUp(1000, accessLine))
	process := p.Start("--watch")
	process.WaitUntil("the file is read", func() bool { return process.Stat("events.filtered") == "1000" })
	ticks := func() float64 {
		stat := procFields(b, process, "stat")
		return number(stat[13]) + number(stat[14])
	}
	before := ticks()
	for b.Loop() {
		time.Sleep(period)
	}
	b.ReportMetric(100*(ticks()-before)/ticksPerSecond/(period.Seconds()*float64(b.N)), "%-cpu")
}

// Guests' memory is part of the process's, so one figure covers both.
func BenchmarkSoak(b *testing.B) {
	custom := fmt.Sprintf("filter \"mask_ip\" {\nmodule = %q\nfield = \"clientip\"\n}\n", app.Module(b, "examples/filters/mask_ip/go"))
	process := app.Pipeline(b, "pipeline \"main\" {\nworkers = 2\ninput \"stdin\" {}\n"+accessFilters+custom+statefulFilter+discard+"\n}").Start()
	lines := madeUp(50_000, accessLine)
	for b.Loop() {
		for _, part := range []string{"first", "second", "last"} {
			peak := 0.0
			for end := time.Now().Add(*soakTime / 3); time.Now().Before(end); {
				process.Send(lines)
				peak = max(peak, number(procFields(b, process, "statm")[1])*float64(os.Getpagesize())/(1<<20))
			}
			b.ReportMetric(peak, "MB-"+part+"-third")
		}
	}
	b.ReportMetric(number(process.Stat("events.filtered")), "events")
	process.Signal(syscall.SIGTERM)
	process.Wait().Want(0)
}
