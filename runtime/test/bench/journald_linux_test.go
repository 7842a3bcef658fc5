package bench

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

const (
	journalRemote  = "/lib/systemd/systemd-journal-remote"
	journalEntries = 200_000
)

// serviceFields are what journald adds to each line that a service prints.
const serviceFields = `_BOOT_ID=5d1c7e0a9b3f4c62a8e47f10b2c9d356
_MACHINE_ID=0f6a2b9c4d8e41739a5c6e7f8091b2d4
_HOSTNAME=web-1
_TRANSPORT=stdout
PRIORITY=6
SYSLOG_FACILITY=3
SYSLOG_IDENTIFIER=checkout
_PID=812
_UID=998
_GID=998
_COMM=checkout
_EXE=/usr/bin/checkout
_CMDLINE=/usr/bin/checkout --port 8080
_CAP_EFFECTIVE=0
_SYSTEMD_CGROUP=/system.slice/checkout.service
_SYSTEMD_UNIT=checkout.service
_SYSTEMD_SLICE=system.slice
`

// writeJournal returns a folder of real journal files, whose messages are access lines.
func writeJournal(b *testing.B) string {
	for _, program := range []string{"journalctl", journalRemote} {
		if _, err := exec.LookPath(program); err != nil {
			b.Skipf("install systemd and systemd-journal-remote: %v", err)
		}
	}
	micros := 0
	entries := madeUp(journalEntries, func(r request) string {
		micros++
		return fmt.Sprintf("__REALTIME_TIMESTAMP=%d\n__MONOTONIC_TIMESTAMP=%d\n%sMESSAGE=%s\n", r.at.UnixMicro()+int64(micros), micros, serviceFields, accessLine(r))
	})
	dir := b.TempDir()
	cmd := exec.Command(journalRemote, "--output="+filepath.Join(dir, "remote.journal"), "-")
	cmd.Stdin = strings.NewReader(entries)
	if out, err := cmd.CombinedOutput(); err != nil {
		b.Fatalf("writing the journal: %v\n%s", err, out)
	}
	return dir
}

// The input reads a backlog, in turn with a journalctl that only exports it. The CPU time includes that of the input's journalctl, and the memory does not.
func BenchmarkJournald(b *testing.B) {
	dir := writeJournal(b)
	for _, job := range [][2]string{{"null", `output "null" {}`}, {"json", discard}} {
		b.Run(job[0], func(b *testing.B) {
			var total usage
			var alone time.Duration
			for b.Loop() {
				started := time.Now()
				if err := exec.Command("journalctl", "--directory="+dir, "--all", "--output=export").Run(); err != nil {
					b.Fatal(err)
				}
				alone += time.Since(started)
				p := app.Pipeline(b, fmt.Sprintf("pipeline \"main\" {\nworkers = 2\ninput \"journald\" { directory = %q }\n%s\n}", dir, job[1]))
				app.Command(b, "check", p.File).Want(0)
				total.add(measureUntil(p, journalEntries))
			}
			events := float64(journalEntries * b.N)
			b.ReportMetric(events/total.seconds, "events/s")
			b.ReportMetric(100*alone.Seconds()/total.seconds, "%-of-journalctl")
			b.ReportMetric(1e9*total.cpuSeconds/events, "cpu-ns/event")
			b.ReportMetric(total.peakMB, "peak-MB")
		})
	}
}
