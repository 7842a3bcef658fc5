package expression

import (
	"strconv"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/plugin"
	"github.com/wasmpipe/wasmpipe/runtime/internal/text/regex"
)

// The limits of one evaluation of a condition or a constant. Those of a plugin's option are the plugin's.
const (
	maxBytes = 64 << 20
	maxWork  = 500_000_000
)

// The cost of one element of a list or map, in bytes and in work.
const elementBytes, elementWork = 64, 50

// state is what one evaluator may change.
type state struct {
	plugin.Allowance
	onFailure func(detail string)
	// failure is the first of the current evaluation.
	failure string
	// trying counts the calls of try() and can() that are under way. Failures within them are not reported.
	trying int
	// site names the call that is running, for its failures.
	site string

	arena *event.Arena
	// made is the bytes, and work the steps, that the current evaluation has used.
	made, work int
	matcher    regex.Matcher
	// locals are the variables of loops, and stack has the arguments of calls.
	locals, stack []event.Value
	// scratch is for a function to build its text in.
	scratch []byte
}

func newState(locals int, allowance plugin.Allowance) *state {
	return &state{Allowance: allowance, onFailure: func(string) {}, locals: make([]event.Value, locals)}
}

// overLimit is what a limited state panics with.
type overLimit struct{}

// newLimitedState returns a state for withinLimits.
func newLimitedState(locals int, now func() time.Time) *state {
	s := newState(locals, plugin.Allowance{Now: now, MaxBytes: maxBytes, Exhausted: func() { panic(overLimit{}) }})
	s.Spend = func(work int) {
		s.work += work
		if s.work > maxWork {
			panic(overLimit{})
		}
	}
	return s
}

// withinLimits runs one evaluation, which fails if it needs too much.
func (s *state) withinLimits(arena *event.Arena, evaluate func()) {
	defer func() {
		switch cause := recover(); cause {
		case nil:
		case overLimit{}:
			s.trying = 0
			s.fail(s.site + ": the expression needs too much time or memory")
		default:
			panic(cause)
		}
	}()
	s.begin(arena)
	evaluate()
}

func (s *state) begin(arena *event.Arena) {
	s.arena = arena
	s.failure = ""
	s.trying = 0
	s.made = 0
	s.work = 0
	s.stack = s.stack[:0]
}

// fail reports a failure, and returns the null that takes the place of the result.
func (s *state) fail(detail string) event.Value {
	if s.failure == "" {
		s.failure = detail
	}
	if s.trying == 0 {
		s.onFailure(detail)
	}
	return event.Null()
}

// refuse is fail for the call that is running.
func (s *state) refuse(why string) event.Value { return s.fail(s.site + ": " + why) }

// mismatch reports operands that did not fit, unless one is null, since a field
// that some events lack is ordinary. An empty detail says that they need not fit.
func (s *state) mismatch(detail string, a, b event.Value) {
	if a.Exists() && b.Exists() && detail != "" {
		s.fail(detail)
	}
}

// afford comes before making something of that size.
func (s *state) afford(bytes int) {
	if bytes > s.MaxBytes-s.made {
		s.Exhausted()
	}
	s.made += bytes
	s.Spend(bytes)
}

// weigh charges for going through all of a value.
func (s *state) weigh(v event.Value) {
	size, _ := v.Measure(s.MaxBytes)
	s.Spend(size)
}

// weighInLoop is weigh for the plain tests, which are metered only in an expression that may repeat them.
func (s *state) weighInLoop(v event.Value) {
	if len(s.locals) > 0 {
		s.weigh(v)
	}
}

// element returns a value as it goes into a list or map. It counts in full, although it is not
// copied: otherwise a short expression could make a value that takes years to write out.
func (s *state) element(v event.Value) event.Value {
	if !v.Exists() {
		v = event.Null()
	}
	size, _ := v.Measure(s.MaxBytes)
	s.afford(size + elementBytes)
	return v
}

func (s *state) append(list, item event.Value) event.Value {
	return s.arena.Append(list, s.element(item))
}

func (s *state) put(object event.Value, key string, member event.Value) event.Value {
	s.afford(len(key))
	return s.arena.Put(object, key, s.element(member))
}

// copy moves what was built on s.scratch[:0] to the arena.
func (s *state) copy(built []byte) string {
	const keptScratch = 64 << 10
	if cap(built) <= keptScratch {
		s.scratch = built
	}
	s.afford(len(built))
	return s.arena.Copy(built)
}

func (s *state) text(built []byte) event.Value { return event.String(s.copy(built)) }

// number is text for the spelling of a number. An empty one is null.
func (s *state) number(spelling []byte) event.Value {
	if len(spelling) == 0 {
		return event.Null()
	}
	return event.Number(s.copy(spelling))
}

func (s *state) integer(n int64) event.Value {
	return s.number(strconv.AppendInt(s.scratch[:0], n, 10))
}

// own returns text that the standard library made.
func (s *state) own(text string) event.Value {
	s.afford(len(text))
	return event.String(text)
}
