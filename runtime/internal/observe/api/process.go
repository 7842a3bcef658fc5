package api

import (
	"math"
	"runtime"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/shirou/gopsutil/v4/load"
	"github.com/shirou/gopsutil/v4/mem"
	"github.com/shirou/gopsutil/v4/process"

	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/monitor"
)

var started = time.Now()

// peak is the highest value that a request has seen.
type peak struct{ atomic.Int64 }

func (p *peak) with(n int64) int64 {
	for {
		if old := p.Load(); old >= n || p.CompareAndSwap(old, n) {
			return max(old, n)
		}
	}
}

// heapLimit returns GOMEMLIMIT, or else the machine's memory.
func heapLimit() int64 {
	limit := debug.SetMemoryLimit(-1)
	if machine, err := mem.VirtualMemory(); err == nil && limit == math.MaxInt64 {
		return int64(machine.Total)
	}
	return limit
}

func memoryClass(name string) int64 {
	return int64(monitor.Runtime("/memory/classes/" + name + ":bytes"))
}

// runtimeStats puts Go's figures where collectors look for the JVM's. Go has one generation, which stands for the old.
func (s *Server) runtimeStats() object {
	used, limit := memoryClass("heap/objects"), heapLimit()
	committed := used + memoryClass("heap/unused") + memoryClass("heap/free")
	other := memoryClass("total") - memoryClass("heap/released") - committed
	var gc debug.GCStats
	debug.ReadGCStats(&gc)
	threads := int64(runtime.NumGoroutine())
	pool := func(used, peak, committed, limit int64) object {
		return object{"used_in_bytes": used, "peak_used_in_bytes": peak, "committed_in_bytes": committed, "max_in_bytes": limit, "peak_max_in_bytes": limit}
	}
	return object{
		"uptime_in_millis": time.Since(started).Milliseconds(),
		"threads":          object{"count": threads, "peak_count": s.peakThreads.with(threads)},
		"mem": object{
			"heap_used_percent": 100 * used / max(limit, 1), "heap_used_in_bytes": used, "heap_committed_in_bytes": committed, "heap_max_in_bytes": limit,
			"non_heap_used_in_bytes": other, "non_heap_committed_in_bytes": other,
			"pools": object{"young": pool(0, 0, 0, 0), "survivor": pool(0, 0, 0, 0), "old": pool(used, s.peakHeap.with(used), committed, limit)},
		},
		"gc": object{"collectors": object{
			"young": object{"collection_count": 0, "collection_time_in_millis": 0},
			"old":   object{"collection_count": gc.NumGC, "collection_time_in_millis": gc.PauseTotal.Milliseconds()},
		}},
	}
}

// processStats leaves out what the system cannot tell.
func (s *Server) processStats(readings []reading) object {
	self, cpu := monitor.Self(), object{"total_in_millis": monitor.CPUTime().Milliseconds()}
	stats := object{"cpu": cpu}
	if len(readings) > 0 {
		v := readings[0].windows["current"]
		cpu["percent"] = min(int(100*v.Concurrency(v.CPU))/s.CPUs, 100)
	}
	if average, err := load.Avg(); err == nil {
		cpu["load_average"] = object{"1m": average.Load1, "5m": average.Load5, "15m": average.Load15}
	}
	if memory, err := self.MemoryInfo(); err == nil {
		stats["mem"] = object{"total_virtual_in_bytes": memory.VMS, "resident_in_bytes": memory.RSS}
	}
	if open, err := self.NumFDs(); err == nil {
		stats["open_file_descriptors"], stats["peak_open_file_descriptors"] = open, s.peakFiles.with(int64(open))
	}
	limits, _ := self.Rlimit()
	for _, limit := range limits {
		if limit.Resource == process.RLIMIT_NOFILE {
			stats["max_file_descriptors"] = min(limit.Soft, math.MaxInt64)
		}
	}
	return stats
}
