package bench

import (
	"strconv"
	"syscall"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/test/internal/apptest"
)

// usage is what runs took, from start to exit.
type usage struct{ seconds, cpuSeconds, peakMB float64 }

func (u *usage) add(run usage) {
	u.seconds, u.cpuSeconds, u.peakMB = u.seconds+run.seconds, u.cpuSeconds+run.cpuSeconds, max(u.peakMB, run.peakMB)
}

// measure runs a pipeline to its end. It polls for the peak of memory, on Linux
// only, since the figure that comes with the exit status can be this process's own.
func measure(p *apptest.Pipeline, flags ...string) (u usage) {
	started, process := time.Now(), p.Start(flags...)
	exited, peak := make(chan struct{}), make(chan float64)
	go func() {
		for megabytes := 0.0; ; {
			megabytes = max(megabytes, float64(process.PeakMemory())/(1<<20))
			select {
			case <-exited:
				peak <- megabytes
				return
			case <-time.After(10 * time.Millisecond):
			}
		}
	}()
	state := process.Finish("").Want(0).State
	u.seconds, u.cpuSeconds = time.Since(started).Seconds(), (state.UserTime() + state.SystemTime()).Seconds()
	close(exited)
	u.peakMB = <-peak
	return u
}

// measureUntil is measure for a pipeline that does not end by itself.
func measureUntil(p *apptest.Pipeline, events int) usage {
	started := time.Now()
	process := p.Start()
	for process.Stat("events.out") != strconv.Itoa(events) {
		time.Sleep(10 * time.Millisecond)
	}
	return stopAndMeasure(process, started)
}

// stopAndMeasure leaves the stop out of the seconds, but not out of the CPU time.
func stopAndMeasure(process *apptest.Process, started time.Time) (u usage) {
	u.seconds = time.Since(started).Seconds()
	u.peakMB = float64(process.PeakMemory()) / (1 << 20)
	process.Signal(syscall.SIGTERM)
	state := process.Wait().Want(0).State
	u.cpuSeconds = (state.UserTime() + state.SystemTime()).Seconds()
	return u
}
