package pipeline

import (
	"sync/atomic"
	"time"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event/decorate"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/queue"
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
	// PromisesOrder is ordered = true, or "auto" with one worker written out. A buffer then has one sender.
	PromisesOrder bool
	// BypassesBuffers has the workers deliver to every output themselves, and leaves what buffers hold on disk alone.
	BypassesBuffers bool
	Persisted       bool
	QueueMaxBytes   int64
	// QueueMaxEvents, if above zero, bounds a persisted queue, or lowers a memory queue's batch for each worker.
	QueueMaxEvents int
	// SweepPeriod, if above zero, is how often dead letters whose retries ran out are offered again.
	SweepPeriod time.Duration
	Inputs      []*Input
	Steps       []Step
	// Sources is replaced by a reload that only moves or respells what is written.
	Sources *atomic.Pointer[Sources]
}

// Sources says how the blocks of a pipeline are written. It is immutable.
type Sources struct {
	// Version is different for each reading of the files.
	Version string
	// ByID has each plugin and case.
	ByID map[string]Source
}

// Source is the place of a plugin or case.
type Source struct {
	File string
	Line int
	// When is its condition as it is written, less any secret, or "".
	When string
}

// Step is a stage or, if that is nil, a switch.
type Step struct {
	Stage *Stage
	Cases []Case
	// Unmatched counts the events that no case takes. It is nil if the last case takes everything.
	Unmatched *CaseStats
}

// Case is a branch of a switch. A nil When takes everything.
type Case struct {
	When  Condition
	Steps []Step
	Stats *CaseStats
}

// Condition makes evaluators, each for one goroutine.
type Condition interface {
	NewEvaluator(onMismatch func(detail string)) func(*event.Event) bool
	// Screen returns a field and a test of it alone, or nils. An evaluator need not see an event that fails the test.
	Screen() (event.Path, func(*event.Event) bool)
	// Canonical is equal for conditions that are written alike.
	Canonical() string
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
	ID, Name string
	// Key stays with the block through reloads and restarts, where an id that was
	// made up can pass to another block. Dead letters find their plugin by it.
	Key  string
	Kind abi.PluginKind
	// Fingerprint is equal for stages whose plugins are configured alike, and have the same When.
	Fingerprint string
	// Plugin may be the very one of the running definition. If it is not threadsafe, it then keeps its instance.
	Plugin      plugin.Plugin
	When        Condition
	Decorations *decorate.Decorations
	OnError     OnError
	Retry       plugin.RetryState
	Stats       *plugin.Stats
	// Buffer is nil unless the stage is an output that has one.
	Buffer *BufferSettings
}

// BufferSettings are those of an output's buffer.
type BufferSettings struct {
	queue.BufferLimits
	Persisted bool
	WhenFull  WhenFull
}

// WhenFull says what becomes of events that find no room in a buffer.
type WhenFull string

// The values of when_full.
const (
	FullBlock      WhenFull = "block"
	FullDeadLetter WhenFull = "dead_letter"
	FullDropOldest WhenFull = "drop_oldest"
)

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
