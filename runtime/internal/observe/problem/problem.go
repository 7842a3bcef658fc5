// Package problem keeps the one list of what is wrong with a process now. Whoever
// finds a problem or loses something reports it here, which logs it, counts it,
// and shows it in health and in the closing summary.
package problem

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rs/zerolog"
)

// LossShownFor is how long a loss stays on the list after it last happened.
const LossShownFor = 15 * time.Minute

// Kind describes one sort of problem.
type Kind struct {
	// Code is a name in lower case, such as "udp_datagrams_dropped". It is public: health and metrics show it.
	Code string
	// Summary says what is wrong, as a clause in lower case.
	Summary string
	// Advice says what to do about it.
	Advice string
	// Unit is what a loss is counted in, such as "events" or "files". It is empty for a problem that is no loss.
	Unit string
	// IsRed says that the pipeline has come to a halt. Any other problem is yellow.
	IsRed bool
	// IsQuiet keeps a lasting problem out of the log, where its finder writes lines of its own or there is no need of any.
	IsQuiet bool
}

// Problem is one kind of problem at one place.
type Problem struct {
	Kind
	// Pipeline is empty for the process as a whole, and Plugin for a pipeline as a whole.
	Pipeline, Plugin string
	// Cause is the latest detail. It may quote configuration or events.
	Cause string
	// Since is when the problem came on the list, and Last when it was last reported.
	Since, Last time.Time
	// Lost is the total since the process started, in the kind's Unit.
	Lost int64
}

type key struct{ pipeline, plugin, code string }

// List is a process's problems. Its zero value is empty, and it is safe for concurrent use.
type List struct {
	mu      sync.Mutex
	entries map[key]*entry
}

type entry struct {
	Problem
	// isRaised is set from Raise until Clear.
	isRaised bool
}

func (e *entry) isCurrent(now time.Time) bool {
	return e.isRaised || e.Lost > 0 && now.Sub(e.Last) < LossShownFor
}

// Current returns the problems that have not been cleared and the recent losses, oldest first.
func (l *List) Current() []Problem {
	now := time.Now()
	return l.collect(func(e *entry) bool { return e.isCurrent(now) })
}

// Losses returns every loss since the process started, oldest first.
func (l *List) Losses() []Problem {
	return l.collect(func(e *entry) bool { return e.Lost > 0 })
}

func (l *List) collect(wanted func(*entry) bool) (problems []Problem) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, e := range l.entries {
		if wanted(e) {
			problems = append(problems, e.Problem)
		}
	}
	slices.SortFunc(problems, func(a, b Problem) int {
		return cmp.Or(a.Since.Compare(b.Since), cmp.Compare(a.Pipeline, b.Pipeline), cmp.Compare(a.Plugin, b.Plugin), cmp.Compare(a.Code, b.Code))
	})
	return problems
}

// Reporter reports the problems of one place. It is safe for concurrent use, and its zero value discards them.
type Reporter struct {
	list             *List
	pipeline, plugin string
	log              zerolog.Logger
}

// For returns the reporter of a plugin, or of a pipeline if plugin is empty. It writes to log.
func (l *List) For(pipeline, plugin string, log zerolog.Logger) Reporter {
	return Reporter{list: l, pipeline: pipeline, plugin: plugin, log: log}
}

// Raise puts a problem on the list until Clear. It logs the problem unless it is there already.
func (r Reporter) Raise(kind Kind, cause string) {
	if r.record(kind, cause, func(e *entry) { e.isRaised = true }) && !kind.IsQuiet {
		r.log.Warn().Str("problem", kind.Code).Str("cause", cause).Msg(kind.sentence())
	}
}

// Lose counts what was dropped, skipped or found missing. It logs the loss unless it is on the list already, and reports whether it did.
func (r Reporter) Lose(kind Kind, count int64, cause string) (isLogged bool) {
	isLogged = count > 0 && r.record(kind, cause, func(e *entry) { e.Lost += count })
	if isLogged {
		r.log.Warn().Str("problem", kind.Code).Int64(kind.Unit, count).Str("cause", cause).Msg(kind.sentence())
	}
	return isLogged
}

func (k Kind) sentence() string {
	return strings.ToUpper(k.Summary[:1]) + k.Summary[1:] + "; " + k.Advice
}

// record applies change to the problem's entry, and reports whether the problem is new on the list.
func (r Reporter) record(kind Kind, cause string, change func(*entry)) (isNew bool) {
	if r.list == nil {
		return false
	}
	r.list.mu.Lock()
	defer r.list.mu.Unlock()
	if r.list.entries == nil {
		r.list.entries = map[key]*entry{}
	}
	at := key{r.pipeline, r.plugin, kind.Code}
	e := r.list.entries[at]
	if e == nil {
		e = &entry{Problem: Problem{Pipeline: r.pipeline, Plugin: r.plugin}}
		r.list.entries[at] = e
	}
	now := time.Now()
	isNew = !e.isCurrent(now)
	if isNew {
		e.Since = now
	}
	e.Kind = kind // one code may come with different advice
	e.Last = now
	e.Cause = strings.Clone(cause)
	change(e)
	return isNew
}

// Clear ends a problem that was raised. It is cheap if there is none.
func (r Reporter) Clear(kind Kind) {
	if r.list == nil {
		return
	}
	r.list.mu.Lock()
	defer r.list.mu.Unlock()
	e := r.list.entries[key{r.pipeline, r.plugin, kind.Code}]
	if e == nil || !e.isRaised {
		return
	}
	e.isRaised = false
	if !kind.IsQuiet {
		r.log.Info().Str("problem", kind.Code).Msg("A problem is over")
	}
}

// ClearAll ends all that was raised at the reporter's place, for when a reload takes it out.
func (r Reporter) ClearAll() {
	if r.list != nil {
		r.list.clearWhere(func(at key) bool { return at.pipeline == r.pipeline && at.plugin == r.plugin })
	}
}

// ClearPipeline ends all that was raised anywhere in a pipeline, for when a reload has removed it.
func (l *List) ClearPipeline(name string) {
	l.clearWhere(func(at key) bool { return at.pipeline == name })
}

func (l *List) clearWhere(isOver func(key) bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for at, e := range l.entries {
		if isOver(at) {
			e.isRaised = false
		}
	}
}
