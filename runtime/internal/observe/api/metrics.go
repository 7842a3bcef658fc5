package api

import (
	"bytes"
	"fmt"
	"maps"
	"net/http"
	"runtime"
	"slices"
	"strings"

	"github.com/VictoriaMetrics/metrics"

	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/meter"
	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/monitor"
	"github.com/wasmpipe/wasmpipe/runtime/internal/version"
)

// exposition gathers samples by family. It writes their HELP lines, which the library leaves empty.
type exposition map[string]*bytes.Buffer

func (x exposition) family(name, kind, help string) *bytes.Buffer {
	if x[name] == nil {
		x[name] = bytes.NewBufferString(fmt.Sprintf("# HELP %s %s\n# TYPE %[1]s %[3]s\n", name, help, kind))
	}
	return x[name]
}

// series are the samples that share some labels.
type series struct {
	exposition
	labels string
}

var labelEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

func (s series) with(name, value string) series {
	s.labels = strings.TrimPrefix(s.labels+","+name+`="`+labelEscapes.Replace(value)+`"`, ",")
	return s
}

func (s series) named(name string) string { return strings.TrimSuffix(name+"{"+s.labels+"}", "{}") }

func (s series) count(name string, value int64, help string) {
	metrics.WriteCounterUint64(s.family(name, "counter", help), s.named(name), uint64(value))
}

func (s series) seconds(name string, value interface{ Seconds() float64 }, help string) {
	metrics.WriteCounterFloat64(s.family(name, "counter", help), s.named(name), value.Seconds())
}

func (s series) gauge(name string, value int64, help string) {
	metrics.WriteGaugeUint64(s.family(name, "gauge", help), s.named(name), uint64(max(value, 0)))
}

func (s series) flag(name string, isSet bool, help string) {
	s.gauge(name, map[bool]int64{true: 1}[isSet], help)
}

func (s series) histogram(name string, h *meter.Histogram, help string) {
	h.WritePrometheus(s.family(name, "histogram", help), name, s.labels)
}

func (s *Server) metrics(w http.ResponseWriter, _ *http.Request) {
	all := series{exposition: exposition{}}
	all.process()
	all.problems(s.node.Problems())
	reloads := s.node.Reloads()
	for result, count := range [...]int{reloads.Successes, reloads.Failures} {
		all.with("result", [...]string{"success", "failure"}[result]).count("wasmpipe_reloads_total", int64(count), "Reloads.")
	}
	for _, p := range s.node.Pipelines() {
		now := monitor.Take(p)
		own := all.with("pipeline", now.Name)
		own.pipeline(now)
		own.histogram("wasmpipe_pipeline_batch_duration_seconds", &p.Stats.Latency, "Time from taking a batch to acknowledging it.")
		for _, in := range now.Inputs {
			own.with("plugin", in.ID).with("name", in.Name).input(&in)
		}
		for _, stage := range now.Stages {
			own.with("plugin", stage.ID).with("name", stage.Name).with("kind", string(stage.Kind)).stage(&stage)
		}
	}
	w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	for _, name := range slices.Sorted(maps.Keys(all.exposition)) {
		_, _ = all.exposition[name].WriteTo(w) // only a scraper that has gone makes this fail
	}
}

func (s series) process() {
	s.with("version", version.Number).gauge("wasmpipe_build_info", 1, "Always 1.")
	s.seconds("process_cpu_seconds_total", monitor.CPUTime(), "User and system CPU time.")
	s.gauge("process_start_time_seconds", started.Unix(), "When the process started, since 1970.")
	s.gauge("go_goroutines", int64(runtime.NumGoroutine()), "Goroutines that exist.")
	s.gauge("go_memstats_heap_alloc_bytes", memoryClass("heap/objects"), "Heap in use.")
	if memory, err := monitor.Self().MemoryInfo(); err == nil {
		s.gauge("process_resident_memory_bytes", int64(memory.RSS), "Resident memory, guests included.")
	}
	if open, err := monitor.Self().NumFDs(); err == nil {
		s.gauge("process_open_fds", int64(open), "Open file descriptors.")
	}
}

func (s series) pipeline(p *monitor.Snapshot) {
	s.count("wasmpipe_pipeline_events_in_total", p.In, "Events admitted to the queue.")
	s.count("wasmpipe_pipeline_events_filtered_total", p.Filtered, "Events of finished batches, as read.")
	s.count("wasmpipe_pipeline_events_out_total", p.Out, "Events of finished batches, as they left the filters.")
	s.count("wasmpipe_pipeline_events_dead_lettered_total", p.DeadLettered, "Events written to the dead-letter queue.")
	s.count("wasmpipe_pipeline_condition_mismatches_total", p.Mismatches, "Times that a when met a value of another type.")
	s.seconds("wasmpipe_pipeline_busy_seconds_total", p.Busy, "Workers' time on batches.")
	s.seconds("wasmpipe_pipeline_queue_push_seconds_total", p.Pushing, "Inputs' time on handing over events.")
	s.gauge("wasmpipe_pipeline_workers", int64(p.Workers), "Effective workers.")
	s.gauge("wasmpipe_queue_events", p.Queue.Events, "Events in the queue.")
	s.gauge("wasmpipe_queue_capacity_events", p.Queue.MaxEvents, "Most events in the queue, or 0 for no limit.")
	s.gauge("wasmpipe_queue_bytes", p.Queue.Bytes, "Size of the queue.")
	s.gauge("wasmpipe_queue_capacity_bytes", p.Queue.MaxBytes, "Largest size of the queue.")
	s.gauge("wasmpipe_dead_letter_queue_events", p.Letters.Letters, "Dead letters held.")
	s.gauge("wasmpipe_dead_letter_queue_bytes", p.Letters.Bytes, "Size of the dead letters held.")
	s.gauge("wasmpipe_dead_letter_queue_capacity_bytes", p.Letters.MaxBytes, "Largest size of the dead-letter queue.")
	s.count("wasmpipe_dead_letter_queue_dropped_total", p.Letters.Dropped, "Dead letters dropped to make room.")
}

func (s series) input(in *monitor.Input) {
	s.count("wasmpipe_input_events_out_total", in.Out, "Events that the input put in the queue.")
	s.count("wasmpipe_input_events_truncated_total", in.Truncated, "Events cut at the input's size limit.")
	s.seconds("wasmpipe_input_queue_push_seconds_total", in.Pushing, "The input's time on handing over events.")
}

func (s series) stage(p *monitor.Stage) {
	s.count("wasmpipe_plugin_events_in_total", p.In, "Events given to the plugin.")
	s.count("wasmpipe_plugin_events_out_total", p.Out, "Events that it passed on or delivered.")
	s.count("wasmpipe_plugin_events_emitted_total", p.Emitted, "Events that it added.")
	s.count("wasmpipe_plugin_events_dropped_total", p.Dropped, "Events that it dropped.")
	s.count("wasmpipe_plugin_events_failed_total", p.Failed, "Events that it could not work on.")
	s.count("wasmpipe_plugin_events_dead_lettered_total", p.DeadLettered, "Events that became dead letters there.")
	s.count("wasmpipe_plugin_events_lost_with_state_total", p.LostHeld, "Events that it held when it lost its state.")
	s.count("wasmpipe_plugin_retries_total", p.Retries, "Retries of a batch.")
	s.count("wasmpipe_plugin_faults_total", p.Faults, "Traps, time-outs and other faults that cost an instance.")
	s.count("wasmpipe_plugin_timeouts_total", p.Timeouts, "Faults in which it ran out of time.")
	s.seconds("wasmpipe_plugin_busy_seconds_total", p.Busy, "Workers' time in the plugin, or that of a buffer's senders.")
	s.seconds("wasmpipe_plugin_waiting_seconds_total", p.Waiting, "The part of its busy time spent asleep or on I/O.")
	s.seconds("wasmpipe_plugin_backoff_seconds_total", p.BackingOff, "The part of its busy time spent waiting after failures.")
	s.seconds("wasmpipe_plugin_turn_wait_seconds_total", p.Queueing, "Workers' wait for a plugin that is not threadsafe.")
	s.gauge("wasmpipe_plugin_memory_bytes", p.Memory, "Memory of its instances, which plugins of one module may share.")
	s.flag("wasmpipe_plugin_failing", p.Unhealthy || p.LastFailure != "", "1 while it fails whole batches, or since an output's last failure to deliver.")
	s.histogram("wasmpipe_plugin_batch_duration_seconds", &p.Live.Latency, "Time that a batch spends in the plugin.")
	if b := p.Buffer; b != nil {
		s.gauge("wasmpipe_buffer_events", b.Events, "Events in the output's buffer.")
		s.gauge("wasmpipe_buffer_bytes", b.Bytes, "Size of the output's buffer.")
		s.gauge("wasmpipe_buffer_capacity_bytes", b.MaxBytes, "Largest size of the output's buffer.")
		s.gauge("wasmpipe_buffer_senders", int64(b.Senders), "Effective senders.")
		s.seconds("wasmpipe_buffer_push_seconds_total", p.Buffering, "Workers' time on putting events in the buffer.")
	}
	counters := p.Live.Counters.Values()
	for _, name := range slices.Sorted(maps.Keys(counters)) {
		s.with("counter", name).count("wasmpipe_plugin_custom_total", counters[name], "A guest's own counter.")
	}
}
