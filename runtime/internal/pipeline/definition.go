// Package pipeline runs events from inputs through a queue to workers, which
// take each batch through every filter and every output and then acknowledge it.
// It knows nothing of WASM or HCL.
package pipeline

import (
	"fmt"
	"strings"
	"time"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event/decorate"
	"github.com/wasmpipe/wasmpipe/runtime/internal/plugin"
)

// Definition is what a pipeline is made of.
type Definition struct {
	Name string
	// Workers is 0 if it was not set.
	Workers    int
	BatchSize  int
	BatchDelay time.Duration
	// MustKeepOrder is ordered = true. One worker always keeps order.
	MustKeepOrder bool
	Persisted     bool
	QueueMaxBytes int64
	// QueueMaxEvents, if above zero, bounds a persisted queue, or lowers a memory queue's batch for each worker.
	QueueMaxEvents int
	// SweepPeriod, if above zero, is how often dead letters whose retries ran out are offered again.
	SweepPeriod time.Duration
	Inputs      []*Input
	Steps       []Step
}

// Step is a stage or, if that is nil, a switch.
type Step struct {
	Stage *Stage
	Cases []Case
}

// Case is a branch of a switch. A nil When takes everything.
type Case struct {
	When  Condition
	Steps []Step
}

// Condition makes evaluators, each for one goroutine.
type Condition interface {
	NewEvaluator(onMismatch func(detail string)) func(*event.Event) bool
}

// OnError says what becomes of an event that a plugin fails on.
type OnError string

// The values of on_error.
const (
	ErrorDeadLetter OnError = "dead_letter"
	ErrorTag        OnError = "tag"
	ErrorDrop       OnError = "drop"
)

// Stage is a filter or output in its place in a pipeline.
type Stage struct {
	ID, Name    string
	Kind        abi.PluginKind
	Plugin      plugin.Plugin
	When        Condition
	Decorations *decorate.Decorations
	OnError     OnError
	Retry       plugin.RetryState
	Stats       *plugin.Stats
}

// Stages returns every stage, depth first.
func (d *Definition) Stages() []*Stage { return appendStages(nil, d.Steps) }

func appendStages(stages []*Stage, steps []Step) []*Stage {
	for _, step := range steps {
		if step.Stage != nil {
			stages = append(stages, step.Stage)
		}
		for _, c := range step.Cases {
			stages = appendStages(stages, c.Steps)
		}
	}
	return stages
}

// Staffing is how many workers a pipeline gets, and why.
type Staffing struct {
	Workers int
	// Notice, if not empty, is worth a line in the log.
	Notice string
	// Unsafe lists the ids of the plugins that are not threadsafe.
	Unsafe []string
}

// Staff decides the number of workers.
func (d *Definition) Staff(cpus int) (Staffing, error) {
	s := Staffing{Workers: d.Workers}
	for _, stage := range d.Stages() {
		if !stage.Plugin.Traits().Threadsafe {
			s.Unsafe = append(s.Unsafe, stage.ID)
		}
	}
	switch unsafe := strings.Join(s.Unsafe, ", "); {
	case d.Workers == 0 && unsafe == "":
		s.Workers = cpus
	case d.Workers == 0:
		s.Workers = 1
		s.Notice = "Defaulting pipeline worker threads to 1 because these plugins are not threadsafe: " + unsafe
	case d.Workers > 1 && unsafe != "":
		s.Notice = fmt.Sprintf("Manual override: %d workers will take turns on the one instance of each plugin that is not threadsafe: %s",
			d.Workers, unsafe)
	}
	if d.MustKeepOrder && s.Workers > 1 {
		return s, fmt.Errorf("ordered = true requires the use of a single pipeline worker, but pipeline %q has %d; set workers = 1",
			d.Name, s.Workers)
	}
	return s, nil
}
