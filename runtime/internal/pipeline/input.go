package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/problem"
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

	// predecessors must close before this input opens.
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

// Claims returns what the input holds that no other can hold at the same time.
func (in *Input) Claims() []record.Claim {
	if claimant, ok := in.Source.(record.Claimant); ok {
		return claimant.Claims()
	}
	return nil
}

// WaitFor makes the input wait to open until old, which a reload is taking out, has closed, if they have a claim in common.
func (in *Input) WaitFor(old *Input) {
	held := old.Claims()
	if !old.IsClosed() && slices.ContainsFunc(in.Claims(), func(c record.Claim) bool { return slices.Contains(held, c) }) {
		in.predecessors = append(in.predecessors, old)
	}
}

// IsClosed reports whether the input has ended and every chunk of it is done.
func (in *Input) IsClosed() bool {
	select {
	case <-in.closed:
		return true
	default:
		return false
	}
}

// openInputs opens those that wait for no other. If one fails, it leaves none open.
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
		p.closingInputs.Go(func() { p.runAndClose(in) })
	}
}

func (p *Pipeline) runAndClose(in *Input) {
	defer close(in.closed)
	if err := p.runInput(in); err != nil && !errors.Is(err, record.ErrAbandoned) {
		p.fail(fmt.Errorf("input %q: %w", in.ID, err))
	}
	p.inputEnded()
	p.awaitChunks(in)
	if !in.isOpen {
		return
	}
	err := in.Source.Close()
	if in.retired.Err() == nil {
		if err != nil {
			p.fail(fmt.Errorf("closing input %q: %w", in.ID, err))
		}
		return
	}
	// A full disk must not turn a reload into the end of the pipeline.
	if err != nil {
		p.env.Log.Warn().Err(err).Str("plugin", in.ID).Msg("An input that a reload ended could not save its position, so some of its events may be read again")
	}
	p.problemsOf(in).ClearAll()
}

func (p *Pipeline) awaitChunks(in *Input) {
	if in.retired.Err() != nil {
		// The input that replaces this one may be waiting for it to close.
		defer p.queue.Urgency().Begin()()
	}
	in.unfinished.Wait()
}

func (p *Pipeline) runInput(in *Input) error {
	ctx, cancel := context.WithCancel(in.retired)
	defer cancel()
	defer context.AfterFunc(p.stop, cancel)()
	for _, old := range in.predecessors {
		// Even if this input is retired meanwhile, since the one that replaces it waits only for it.
		<-old.closed
	}
	in.predecessors = nil
	if !in.isOpen && !p.openLate(ctx, in) {
		return nil
	}
	return in.Source.Run(ctx, sink{p, in})
}

// openLate opens an input that had to wait for another. The reload can no longer fail, so it tries until ctx ends.
func (p *Pipeline) openLate(ctx context.Context, in *Input) bool {
	problems := p.problemsOf(in)
	defer problems.Clear(inputNotOpen)
	for {
		err := in.Source.Open()
		if err == nil {
			in.isOpen = true
			return true
		}
		problems.Raise(inputNotOpen, err.Error())
		if !retry.Sleep(ctx, reopenDelay, nil) {
			return false
		}
	}
}

func (p *Pipeline) problemsOf(in *Input) problem.Reporter {
	return p.env.Problems.For(p.Definition().Name, in.ID, p.env.Log.With().Str("plugin", in.ID).Logger())
}

// addLiveInput keeps the queue open until inputEnded. It reports false if it is too late for that.
func (p *Pipeline) addLiveInput() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.liveInputs == 0 {
		return false
	}
	p.liveInputs++
	return true
}

func (p *Pipeline) inputEnded() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.liveInputs--
	if p.liveInputs == 0 {
		p.intake.EndInput()
	}
}
