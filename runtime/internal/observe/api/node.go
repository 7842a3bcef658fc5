package api

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/shirou/gopsutil/v4/host"

	"github.com/wasmpipe/wasmpipe/runtime/internal/config"
	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/problem"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline"
	"github.com/wasmpipe/wasmpipe/runtime/internal/version"
)

// logstashVersion is the release whose API this one has the shape of. Collectors refuse a version below 7.3.
const logstashVersion = "8.16.0"

// uuidOf has the form that collectors expect of an id.
func uuidOf(seed ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(seed, "\x00")))
	return fmt.Sprintf("%x-%x-%x-%x-%x", sum[:4], sum[4:6], sum[6:8], sum[8:10], sum[10:16])
}

// envelope returns the members that every answer about the node starts with.
func (s *Server) envelope() object {
	return object{
		"host": s.hostname, "name": s.hostname, "version": logstashVersion, "wasmpipe_version": version.Number, "http_address": s.address,
		"id": uuidOf(s.hostname, s.DataDir), "ephemeral_id": s.ephemeralID, "snapshot": false, "status": problem.StatusOf(s.node.Problems().Current()),
		"pipeline": object{
			"workers": cmp.Or(s.Flags.Workers, s.CPUs), "batch_size": cmp.Or(s.Flags.BatchSize, config.DefaultBatchSize),
			"batch_delay": cmp.Or(s.Flags.BatchDelay, new(config.DefaultBatchDelay)).Milliseconds(),
		},
	}
}

func (s *Server) root(w http.ResponseWriter, r *http.Request) {
	answer := s.envelope()
	answer["build_sha"], answer["build_date"] = version.Build()
	answer["build_snapshot"] = false
	reply(w, r, http.StatusOK, answer)
}

// sections are the parts of an answer, by name.
type sections map[string]func() any

// replyWith answers with the sections that the path names, or all, and with the one pipeline that it may name.
func (s *Server) replyWith(w http.ResponseWriter, r *http.Request, of func([]reading) sections) {
	id := r.PathValue("id")
	readings := s.read(id)
	answer, known := s.envelope(), of(readings)
	names := strings.FieldsFunc(r.PathValue("sections"), func(r rune) bool { return r == ',' })
	if id != "" {
		names = []string{"pipelines"}
	} else if len(names) == 0 {
		names = slices.Collect(maps.Keys(known))
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if known[name] == nil || id != "" && len(readings) == 0 {
			refuse(w, r, http.StatusNotFound, "Not Found")
			return
		}
		answer[name] = known[name]()
	}
	reply(w, r, http.StatusOK, answer)
}

func byName(readings []reading, describe func(reading) object) func() any {
	return func() any {
		pipelines := object{}
		for _, p := range readings {
			pipelines[p.Name] = describe(p)
		}
		return pipelines
	}
}

func (s *Server) nodeInfo(w http.ResponseWriter, r *http.Request) {
	s.replyWith(w, r, func(readings []reading) sections {
		return sections{
			"pipelines": byName(readings, func(p reading) object { return pipelineInfo(p, r.URL.Query().Get("graph") == "true") }),
			"os": func() any {
				kernel, _ := host.KernelVersion()
				return object{"name": runtime.GOOS, "arch": runtime.GOARCH, "version": kernel, "available_processors": s.CPUs}
			},
			"jvm": func() any {
				return object{
					"pid": os.Getpid(), "version": runtime.Version(), "vm_version": runtime.Version(), "vm_vendor": "Go", "vm_name": "Go runtime",
					"start_time_in_millis": started.UnixMilli(), "gc_collectors": []string{"Go"},
					"mem": object{"heap_init_in_bytes": 0, "heap_max_in_bytes": heapLimit(), "non_heap_init_in_bytes": 0, "non_heap_max_in_bytes": 0},
				}
			},
		}
	})
}

func pipelineInfo(p reading, withGraph bool) object {
	g := graphOf(p.source.Definition())
	info := object{
		"ephemeral_id": uuidOf(p.source.Generation()), "hash": g.hash(), "workers": p.Workers, "batch_size": p.BatchSize, "batch_delay": p.BatchDelay.Milliseconds(),
		"dead_letter_queue_enabled": true, "dead_letter_queue_path": p.source.DeadLetters().Dir(),
	}
	if withGraph {
		info["graph"] = object{"hash": g.hash(), "type": "lir", "version": "0.0.0", "graph": g}
	}
	return info
}

func (g *graph) hash() string {
	text, _ := json.Marshal(g) // it holds only text and flags
	return fmt.Sprintf("%x", sha256.Sum256(text))
}

func (s *Server) pipelineNamed(name string) *pipeline.Pipeline {
	for _, p := range s.node.Pipelines() {
		if p.Definition().Name == name {
			return p
		}
	}
	return nil
}
