//go:build integration

package e2e

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func TestAHundredReloadsUnderTCPLoad(t *testing.T) {
	t.Parallel()
	const reloads, senders = 100, 3
	hcl := func(version int) string {
		return listeningHCL("tcp", `codec = "json_lines"`, fmt.Sprintf(`
			filter "grok" { match = { text = "%%{WORD:word} v%d|%%{WORD:word}" } }
			filter "mutate" { replace = { version = "%[1]d" } }
			output "file" {
				path = "out.log"
				codec "line" { format = "%%{n} %%{version}" }
			}`, version))
	}
	p := app.Pipeline(t, hcl(0))
	process := p.Start()
	var sent atomic.Int64
	var isOver atomic.Bool
	var sending sync.WaitGroup
	for range senders {
		c := dial(t, "tcp", process.Listening())
		sending.Go(func() {
			for ; !isOver.Load(); time.Sleep(2 * time.Millisecond) {
				var lines []byte
				for range 20 {
					lines = fmt.Appendf(lines, "{\"n\":%d,\"text\":\"hello\"}\n", sent.Add(1))
				}
				if _, err := c.Write(lines); err != nil {
					t.Errorf("a connection was dropped: %v", err)
					return
				}
			}
		})
	}
	process.WaitForLog("Pipeline started")
	var early int64
	for version := 1; version <= reloads; version++ {
		if reload(p, process, hcl(version), "Reloaded"); version == reloads/4 {
			early = process.PeakMemory()
		}
	}
	late := process.PeakMemory()
	isOver.Store(true)
	sending.Wait()
	process.WaitUntil("every event", func() bool { return process.Stat("events.out") == fmt.Sprint(sent.Load()) })
	terminate(process)

	numbers, versions := map[string]bool{}, map[string]bool{}
	for line := range strings.Lines(p.ReadFile("out.log")) {
		n, version, _ := strings.Cut(line, " ")
		numbers[n], versions[version] = true, true
	}
	t.Logf("%d events under %d versions; peak memory %d MB after a quarter of the reloads, %d MB after all", len(numbers), len(versions), early>>20, late>>20)
	if int64(len(numbers)) != sent.Load() || len(versions) < reloads/4 || late > early+20<<20 {
		t.Errorf("want all %d events, under many versions, and flat memory", sent.Load())
	}
}
