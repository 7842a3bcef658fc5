package monitor

import (
	"os"
	"runtime/metrics"
	"time"

	"github.com/shirou/gopsutil/v4/process"
)

// Self returns this process, for questions to the system. Where it cannot answer one, the figure is zero.
func Self() *process.Process { return &process.Process{Pid: int32(os.Getpid())} }

// CPUTime returns the process's user and system time.
func CPUTime() time.Duration {
	times, err := Self().Times()
	if err != nil {
		return 0
	}
	return time.Duration((times.User + times.System) * float64(time.Second))
}

// Runtime returns a figure of package runtime/metrics, which unlike ReadMemStats does not stop the world.
func Runtime(name string) float64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	if sample[0].Value.Kind() == metrics.KindFloat64 {
		return sample[0].Value.Float64()
	}
	return float64(sample[0].Value.Uint64())
}
