package host

import (
	"errors"
	"fmt"
	"strings"

	"github.com/rs/zerolog"

	"github.com/wasmpipe/wasmpipe/runtime/internal/host/sandbox"
)

// maxPrinted bounds what one call may print.
const maxPrinted = 16 << 10

// printed holds a guest's output until its call ends, so that a panic's
// message can be logged with the fault that follows it.
type printed struct {
	lines         []string
	size, omitted int
}

func (p *printed) add(line []byte) {
	p.size += len(line) + 1
	if p.size > maxPrinted {
		p.omitted++
	} else if len(line) > 0 {
		p.lines = append(p.lines, string(line))
	}
}

func (p *printed) take() []string {
	lines := p.lines
	if p.omitted > 0 {
		lines = append(lines, fmt.Sprintf("(%d more lines)", p.omitted))
	}
	*p = printed{}
	return lines
}

func (p *printed) logTo(log *zerolog.Logger) {
	if p.size > 0 {
		for _, line := range p.take() {
			log.Info().Msg(line)
		}
	}
}

// fault is a guest's failure, with what it printed in that call.
type fault struct {
	err    error
	output []string
}

// Error includes the line in which the guest printed its panic, if any, since the host sees a panic only as a trap.
func (f *fault) Error() string {
	for _, line := range f.output {
		if strings.Contains(line, "panic") || strings.HasPrefix(line, "fatal error") {
			return f.err.Error() + " (" + line + ")"
		}
	}
	return f.err.Error()
}

func (f *fault) Unwrap() error { return f.err }

// Details returns the guest's stack and output, for the log.
func (f *fault) Details() (stack, output string) {
	if cause, ok := errors.AsType[*sandbox.Fault](f.err); ok {
		stack = cause.Stack
	}
	return stack, strings.Join(f.output, "\n")
}

// withDetails adds a fault's stack and output to its text, for where no pipeline is there to log them.
func withDetails(err error) error {
	f, ok := errors.AsType[*fault](err)
	if !ok {
		return err
	}
	stack, output := f.Details()
	return fmt.Errorf("%w%s%s", err, indented("its stack:", stack), indented("it printed:", output))
}

func indented(heading, lines string) string {
	if lines == "" {
		return ""
	}
	return "\n  " + heading + "\n    " + strings.ReplaceAll(lines, "\n", "\n    ")
}
