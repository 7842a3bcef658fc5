// Package regex matches Ruby (Oniguruma) regular expressions against UTF-8
// text by backtracking, within a budget of steps.
//
// A pattern is parsed into a tree (parse.go), compiled into a graph of
// instructions (compile.go), tuned by what may follow each instruction
// (optimize.go, table.go) and run (exec.go) at each start that the search
// (matcher.go) cannot rule out. A search that takes long starts again, and
// remembers where it has failed (memo.go).
//
// A byte that is not valid UTF-8 is one character, U+FFFD.
package regex

import (
	"fmt"
	"strings"
	"sync"
)

// MaxPatternBytes is the size of the longest pattern that Compile accepts.
const MaxPatternBytes = 256 << 10

const (
	maxNesting      = 250
	maxRepeat       = 100_000
	maxInstructions = 100_000
	maxClassRanges  = 1_000_000 // over all the classes of a pattern
)

// Options change how a pattern is read.
type Options struct {
	// DotAll lets the dot match a line feed, as (?m) does.
	DotAll bool
	// NamedOnly keeps plain (...) groups from capturing, unless the pattern
	// holds a numbered back-reference.
	NamedOnly bool
}

// Regexp is a pattern that has been checked. It is immutable, so goroutines may share it.
type Regexp struct {
	names []string
	size  int
	// compiled is made at the first search, since a large pipeline has hundreds of patterns that its events never reach.
	compiled func() *machine
}

// machine is a compiled pattern.
type machine struct {
	names   []string
	program []*inst // by id
	entry   *inst
	slots   int     // two per group, then the scratch slots
	table   []int32 // the moves of opTable
	plan    searchPlan
	// columns says where in a row of the table each byte's move is.
	columns [256]uint8
	// unsureStarts are the slots of the starts that backtracking leaves behind. Such a start counts only if its group has an end.
	unsureStarts []int32

	// memoized is the same pattern with its failures remembered, compiled on first use.
	memoized func() *machine
	memoRows int
}

// Error says why a pattern was refused.
type Error struct {
	Reason string
	Offset int    // in bytes from the start of the pattern
	Near   string // the text from Offset on, shortened
}

func (e *Error) Error() string {
	return fmt.Sprintf("%s at offset %d, near `%s`", e.Reason, e.Offset, e.Near)
}

func errorAt(pattern string, offset int, format string, args ...any) *Error {
	near := pattern[offset:min(len(pattern), offset+24)]
	return &Error{Reason: fmt.Sprintf(format, args...), Offset: offset, Near: strings.ToValidUTF8(near, "")}
}

// Compile reads a pattern in Ruby's syntax. A refusal is an *Error.
func Compile(pattern string, o Options) (*Regexp, error) {
	if len(pattern) > MaxPatternBytes {
		return nil, errorAt(pattern, 0, "pattern is longer than %d bytes", MaxPatternBytes)
	}
	pattern = strings.Clone(pattern) // it is kept, and may be a view of an event
	t, err := parse(pattern, o)
	if err != nil {
		return nil, err
	}
	untuned, ok := compile(t)
	if !ok {
		return nil, errorAt(pattern, 0, "pattern needs more than %d instructions once its repeats are written out", maxInstructions)
	}
	const bytesPerInstruction = 256
	size := bytesPerInstruction*len(untuned.program) + 4*rowWidth*min(len(untuned.program), maxTableRows)
	return &Regexp{t.names, size, sync.OnceValue(func() *machine { return compileTuned(pattern, o) })}, nil
}

// compileTuned takes a pattern that Compile has accepted.
func compileTuned(pattern string, o Options) *machine {
	t, _ := parse(pattern, o)
	re, _ := compile(t)
	analyze(re.program)
	re.plan = planSearch(t, re)
	tuneRuns(re.program)
	optimize(re.program, re.spareSlot())
	buildTable(re)
	prune(re)
	re.memoized = sync.OnceValue(func() *machine { return compileMemoized(pattern, o, re.plan) })
	return re
}

// GroupNames lists the groups in the order they open. Index 0 is the whole
// match, and an unnamed group is "". The caller must not change the slice.
func (re *Regexp) GroupNames() []string { return re.names }

// Size returns roughly the bytes that the pattern keeps once it is used.
func (re *Regexp) Size() int { return re.size }

// spareSlot takes the writes of instructions that have no position to record,
// which is cheaper than asking whether they have.
func (re *machine) spareSlot() int32 { return int32(2 * len(re.names)) }

// DefaultBudget allows a few milliseconds of backtracking, plus enough for
// work that grows in line with the subject.
func DefaultBudget(subjectLen int) int { return 1_000_000 + 64*subjectLen }

// Quote returns a pattern that matches text literally, also inside a class or
// under (?x).
func Quote(text string) string {
	var b strings.Builder
	for _, r := range text {
		switch {
		case r < ' ':
			fmt.Fprintf(&b, `\x%02X`, r)
		case strings.ContainsRune(`\.+*?()|[]{}^$#&- `, r):
			b.WriteByte('\\')
			b.WriteRune(r)
		default:
			b.WriteRune(r)
		}
	}
	return b.String()
}
