package journal

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/problem"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
	"github.com/wasmpipe/wasmpipe/runtime/internal/storage/datadir"
)

const (
	savePeriod = time.Second
	// window is how many bytes of events may be read past the saved cursor, and so what a kill can repeat.
	window = 16 << 20
)

// progress saves the furthest place before which every event is safe.
type progress struct {
	store    *datadir.Checkpoint[place]
	sink     record.Sink
	problems problem.Reporter
	// fail ends the reading.
	fail                 func(error)
	saveWanted, saveDone chan struct{}
	stop                 chan struct{}
	saving               sync.WaitGroup

	mu sync.Mutex
	// steps are not yet saved, oldest first.
	steps   []*step
	unsaved int
}

// step is a chunk of events, and the place that is reached once they are safe.
type step struct {
	to     place
	size   int
	isDone bool
}

// startProgress saves in the background, so that reading does not wait for the disk, nor saving for a stalled output.
func startProgress(store *datadir.Checkpoint[place], sink record.Sink, problems problem.Reporter, fail func(error)) *progress {
	p := &progress{
		store: store, sink: sink, problems: problems, fail: fail,
		saveWanted: make(chan struct{}, 1), saveDone: make(chan struct{}, 1), stop: make(chan struct{}),
	}
	p.saving.Go(p.keepSaving)
	return p
}

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// begin returns the Done function of a chunk.
func (p *progress) begin(to place, size int) func(error) {
	s := &step{to: to, size: size}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.steps = append(p.steps, s)
	p.unsaved += size
	return func(err error) {
		if err != nil {
			p.fail(err)
			return
		}
		p.mu.Lock()
		defer p.mu.Unlock()
		s.isDone = true
		if p.unsaved >= window/2 {
			signal(p.saveWanted)
		}
	}
}

// pass moves on over entries that gave no events.
func (p *progress) pass(to place) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.steps) == 0 {
		p.steps = append(p.steps, &step{isDone: true})
	}
	p.steps[len(p.steps)-1].to = to
}

// saveNow returns once a place that no event precedes is saved, or ctx has ended.
func (p *progress) saveNow(ctx context.Context, to place) {
	p.pass(to)
	signal(p.saveWanted)
	select {
	case <-ctx.Done():
	case <-p.saveDone:
	}
}

func (p *progress) hasRoom() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.unsaved < window
}

// awaitRoom returns when the window allows more, or ctx has ended.
func (p *progress) awaitRoom(ctx context.Context) {
	if p.hasRoom() {
		return
	}
	defer p.sink.Hurry()()
	for !p.hasRoom() && ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case <-p.saveDone:
		}
	}
}

func (p *progress) keepSaving() {
	ticker := time.NewTicker(savePeriod)
	defer ticker.Stop()
	for {
		select {
		case <-p.stop:
			return
		case <-ticker.C:
		case <-p.saveWanted:
		}
		switch err := p.save(); {
		case errors.Is(err, record.ErrOutputLost):
			p.fail(err)
			return
		case err != nil:
			p.problems.Raise(cursorUnsaved, err.Error())
		default:
			p.problems.Clear(cursorUnsaved)
		}
	}
}

// takeDone removes the leading steps that are done, and returns them as one, or nil.
func (p *progress) takeDone() (taken *step) {
	p.mu.Lock()
	defer p.mu.Unlock()
	size := 0
	for len(p.steps) > 0 && p.steps[0].isDone {
		size += p.steps[0].size
		taken = &step{to: p.steps[0].to, size: size, isDone: true}
		p.steps = p.steps[1:]
	}
	return taken
}

func (p *progress) save() error {
	done := p.takeDone()
	if done == nil {
		return nil
	}
	err := p.sink.SyncOutputs()
	if err != nil {
		err = fmt.Errorf("syncing the outputs, before saving the cursor: %w", err)
	} else {
		err = p.store.Save(done.to)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if err != nil {
		p.steps = append([]*step{done}, p.steps...)
		return err
	}
	p.unsaved -= done.size
	signal(p.saveDone)
	return nil
}

// close saves for the last time.
func (p *progress) close() error {
	close(p.stop)
	p.saving.Wait()
	return p.save()
}
