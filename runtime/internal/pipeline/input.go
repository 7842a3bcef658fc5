package pipeline

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/retry"
)

const reopenDelay = time.Second

// Input is an input and its counters. It runs once.
type Input struct {
	ID, Name string
	Source   record.Input
	Stats    *InputStats
	// Fingerprint is equal for inputs that are configured alike.
	Fingerprint string
	// Claim, if not empty, names something that only one input can have at a time, such as a port.
	Claim string

	predecessors []*Input
	isOpen       bool
	// retired ends when a reload has taken the input out.
	retired context.Context
	retire  context.CancelCauseFunc
	// unfinished counts the chunks that are not done.
	unfinished sync.WaitGroup
	closed     chan struct{}
}

// NewInput returns an input that is not open.
func NewInput(id, name string, source record.Input, stats *InputStats) *Input {
	in := &Input{ID: id, Name: name, Source: source, Stats: stats, closed: make(chan struct{})}
	in.retired, in.retire = context.WithCancelCause(context.Background())
	return in
}

// Succeed makes the input wait to open until old, which a reload is taking out, has closed.
func (in *Input) Succeed(old *Input) { in.predecessors = append(in.predecessors, old) }

// IsClosed reports whether the input has ended and every chunk of it is done.
func (in *Input) IsClosed() bool {
	select {
	case <-in.closed:
		return true
	default:
		return false
	}
}

// openInputs opens those that wait for no other, or none of them.
func openInputs(inputs []*Input) error {
	for i, in := range inputs {
		if len(in.predecessors) > 0 || in.IsClosed() {
			continue
		}
		if err := in.Source.Open(); err != nil {
			discardInputs(inputs[:i])
			return fmt.Errorf("input %q: %w", in.ID, err)
		}
		in.isOpen = true
	}
	return nil
}

func discardInputs(inputs []*Input) {
	for _, in := range inputs {
		if in.isOpen && !in.IsClosed() {
			_ = in.Source.Close() // it has read nothing, so it has nothing to save
		}
	}
}

// startInputs needs the pipeline's lock.
func (p *Pipeline) startInputs(inputs []*Input) {
	for _, in := range inputs {
		if !slices.Contains(p.inputStats, in.Stats) {
			p.inputStats = append(p.inputStats, in.Stats)
		}
		if in.IsClosed() {
			continue // it ended before a reload started the pipeline again
		}
		p.liveInputs++
		p.closingInputs.Go(func() {
			defer close(in.closed)
			if err := p.runInput(in); err != nil {
				p.fail(fmt.Errorf("input %q: %w", in.ID, err))
			}
			p.inputEnded()
			if in.unfinished.Wait(); !in.isOpen {
				return
			}
			if err := in.Source.Close(); err != nil {
				p.fail(fmt.Errorf("closing input %q: %w", in.ID, err))
			}
		})
	}
}

func (p *Pipeline) runInput(in *Input) error {
	ctx, cancel := context.WithCancel(in.retired)
	defer cancel()
	defer context.AfterFunc(p.stop, cancel)()
	for _, old := range in.predecessors {
		// Even if this one is retired meanwhile, since its own successor waits only for it.
		<-old.closed
	}
	in.predecessors = nil
	for !in.isOpen {
		err := in.Source.Open()
		if in.isOpen = err == nil; in.isOpen {
			break
		}
		p.env.Log.Error().Err(err).Str("plugin", in.ID).Msg("Cannot open a reloaded input; trying again")
		if !retry.Sleep(ctx, reopenDelay, nil) {
			return nil
		}
	}
	return in.Source.Run(ctx, sink{p, in})
}

func (p *Pipeline) inputEnded() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.liveInputs--; p.liveInputs == 0 {
		p.intake.EndInput()
	}
}
