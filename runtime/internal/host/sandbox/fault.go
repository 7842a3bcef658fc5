package sandbox

import (
	"errors"
	"fmt"
	"strings"

	"github.com/ianlancetaylor/demangle"
	"github.com/tetratelabs/wazero/sys"

	"github.com/wasmpipe/wasmpipe/runtime/internal/host/rewrite"
)

// Cause says why a guest failed.
type Cause int

// The causes of a Fault.
const (
	Trap    Cause = iota // it ran an instruction that traps
	Timeout              // the call ran past its deadline
	Memory               // it trapped or exited in a call that was refused memory
	Stack                // its calls nested too deeply
	Exit                 // it called proc_exit
	Aborted              // the host panicked, or interrupted it
)

func (c Cause) String() string {
	return [...]string{"trap", "timeout", "memory", "stack", "exit", "aborted"}[c]
}

// Fault is the failure of a guest. Its instance is unusable afterwards.
type Fault struct {
	Cause   Cause
	Message string
	Stack   string // the innermost guest functions, one a line; may be empty
	Err     error  // what the host gave as the reason, if Cause is Aborted
}

func (f *Fault) Error() string { return f.Message }

func (f *Fault) Unwrap() error { return f.Err }

const (
	maxFrameName = 200

	// wazero tells traps, host panics and stack traces apart only in its error text.
	trapPrefix     = "wasm error: "
	panicSuffix    = " (recovered by wazero)"
	traceHeading   = "\nwasm stack trace:\n\t"
	nativeOverflow = "stack overflow"
)

func aborted(cause error) *Fault {
	return &Fault{Cause: Aborted, Message: fmt.Sprint(cause), Err: cause}
}

// newFault explains an error from wazero.
func newFault(err error, memory *linearMemory) *Fault {
	head, trace, _ := strings.Cut(err.Error(), traceHeading)
	var (
		fault Fault
		known *Fault
		exit  *sys.ExitError
	)
	switch {
	case errors.As(err, &known):
		fault = *known
	case errors.As(err, &exit):
		fault = Fault{Cause: Exit, Message: fmt.Sprintf("the guest exited with status %d", exit.ExitCode())}
	case strings.HasSuffix(head, panicSuffix):
		fault = *aborted(panicValue(err))
	case strings.HasSuffix(head, nativeOverflow):
		fault = Fault{Cause: Stack, Message: stackMessage}
	default:
		fault = Fault{Cause: Trap, Message: "the guest trapped: " + strings.Replace(head, trapPrefix, "", 1)}
	}
	if memory.refused && (fault.Cause == Trap || fault.Cause == Exit) {
		fault.Cause = Memory
		fault.Message = fmt.Sprintf("out of memory at the limit of %s (%s)", mebibytes(memory.limit), fault.Message)
	}
	fault.Stack = guestFrames(trace)
	return &fault
}

// panicValue takes wazero's wrapping off what a host function panicked with.
func panicValue(err error) error {
	for {
		head, _, wrapped := strings.Cut(err.Error(), panicSuffix+traceHeading)
		if !wrapped {
			return err
		}
		if err = errors.Unwrap(err); err == nil {
			return errors.New(head)
		}
	}
}

// guestFrames keeps the function names of wazero's trace, which has at most 30
// frames such as ".name(i32) i32", and then perhaps a Go trace.
func guestFrames(trace string) string {
	const maxFrames = 31 // with the line that says that more follow
	trace, _, _ = strings.Cut(trace, "\n\n")
	var names []string
	for frame := range strings.SplitSeq(trace, "\n\t") {
		if i := strings.LastIndex(frame, ") "); i >= 0 {
			frame = frame[:i]
		}
		if i := strings.LastIndexByte(frame, '('); i >= 0 {
			frame = strings.TrimPrefix(frame[:i], ".")
		}
		if frame == rewrite.RefuelName || frame == rewrite.GuardName || strings.HasPrefix(frame, rewrite.TickModule) {
			continue
		}
		frame = demangle.Filter(frame, demangle.NoParams, demangle.NoTemplateParams, demangle.MaxLength(10)) // Rust and C++; 2¹⁰ bytes
		names = append(names, strings.ToValidUTF8(frame[:min(len(frame), maxFrameName)], ""))
		if len(names) == maxFrames {
			break
		}
	}
	return strings.Join(names, "\n")
}

func mebibytes(n uint64) string { return fmt.Sprintf("%.5gMiB", float64(n)/(1<<20)) }
