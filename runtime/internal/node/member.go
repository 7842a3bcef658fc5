package node

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/node/assemble"
	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/health"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/retry"
	"github.com/wasmpipe/wasmpipe/runtime/internal/storage/dlq"
)

// member is one pipeline of the node.
type member struct {
	*pipeline.Pipeline
	name    string
	letters *dlq.Queue
	// assembled is what it runs now. Only a reload changes it.
	assembled *assemble.Pipeline
	started   time.Time
	// giveUp ends its draining.
	giveUp       context.CancelCauseFunc
	finished     chan struct{}
	isSummarised atomic.Bool
	// hasOrphans says that the last look found a persisted buffer with events and no output.
	hasOrphans atomic.Bool
}

func (m *member) isFinished() bool {
	select {
	case <-m.finished:
		return true
	default:
		return false
	}
}

func (n *Node) letterOptions(assembled *assemble.Pipeline) dlq.Options {
	c := assembled.Config
	return dlq.Options{MaxBytes: c.DeadLetters.MaxBytes, DropOldest: c.DeadLetters.DropOldest, Problems: n.Problems().For(c.Name, "", assembled.Log)}
}

// open returns a member that must be started or discarded.
func (n *Node) open(assembled *assemble.Pipeline) (*member, error) {
	m := &member{name: assembled.Config.Name, assembled: assembled, finished: make(chan struct{})}
	err := n.openPipeline(m)

	switch {
	case errors.Is(err, dlq.ErrLocked):
		return nil, fmt.Errorf("pipeline %q: %w; give each process its own --data-dir", m.name, err)
	case err != nil:
		return nil, fmt.Errorf("pipeline %q: %w", m.name, err)
	}
	return m, nil
}

func (n *Node) openPipeline(m *member) (err error) {
	assembled := m.assembled
	state := n.assembler.State
	m.letters, err = dlq.Open(state.DeadLetters(m.name), n.letterOptions(assembled), assembled.Log)
	if err != nil {
		return err
	}
	m.Pipeline, err = pipeline.Open(assembled.Definition, pipeline.Environment{
		Log: assembled.Log, CPUs: n.assembler.CPUs, Now: time.Now, DeadLetters: m.letters, Problems: n.Problems(),
		QueueDir: state.Queue(m.name), BuffersDir: state.Buffers(m.name),
		SyncOutputs: n.assembler.Host.OutputSyncer(m.name), SaveKeys: assembled.Keys.Save,
	})
	if err != nil {
		return errors.Join(err, m.letters.Close())
	}
	return nil
}

func (m *member) discard() error { return errors.Join(m.Discard(), m.letters.Close()) }

// commitKeys puts the keys of a pipeline's blocks in force. A pipeline that stores nothing leaves nothing on disk.
func (n *Node) commitKeys(assembled *assemble.Pipeline) {
	assembled.Keys.Commit()
	_, missing := os.Stat(n.assembler.State.Pipeline(assembled.Config.Name))
	if missing != nil && !slices.ContainsFunc(assembled.Definition.Inputs, savesState) {
		return
	}
	if err := assembled.Keys.Save(); err != nil {
		assembled.Log.Error().Err(err).Msg("Cannot write to the data folder")
	}
}

func savesState(in *pipeline.Input) bool {
	return slices.ContainsFunc(in.Claims(), func(c record.Claim) bool { return c.Kind == record.SavedState })
}

// start needs a hold on the node.
func (n *Node) start(m *member) {
	n.hold()
	d := m.Definition()
	n.commitKeys(m.assembled)
	abandon, giveUp := context.WithCancelCause(n.deadline.giveUp)
	m.giveUp = giveUp
	m.started = time.Now()
	n.reportOrphans(m)
	outcome := m.Start(abandon)
	n.log.Info().Str("pipeline", m.name).Int("workers", m.WorkerPlan().Workers).Int("batch_size", d.BatchSize).Msg("Pipeline started")
	go n.supervise(abandon, m, outcome)
}

// supervise sees a pipeline through to its end.
func (n *Node) supervise(abandon context.Context, m *member, outcome <-chan error) {
	defer n.release()
	defer m.giveUp(nil)
	defer context.AfterFunc(n.deadline.stop, m.Stop)()
	defer context.AfterFunc(abandon, func() {
		n.log.Warn().Str("pipeline", m.name).Msg("Giving up draining; what its source cannot replay goes to the dead-letter queue")
	})()

	running, finish := context.WithCancel(context.Background())
	var beside sync.WaitGroup
	beside.Go(func() { n.serveRequests(running, m.Pipeline) })
	beside.Go(func() { n.watchOrphans(running, m) })
	beside.Go(func() { n.limitDraining(running, m) })
	beside.Go(func() { health.Watch(running, m.Pipeline, n.Problems(), n.log) })
	err := <-outcome
	finish()
	beside.Wait()
	n.finish(m, errors.Join(err, m.letters.Close()))
	n.logSummary(m)
	n.reportStrays()
}

// limitDraining gives the time-out to a pipeline that stops alone, because a reload has removed it or its input has failed.
func (n *Node) limitDraining(running context.Context, m *member) {
	select {
	case <-running.Done():
	case <-m.Stopping():
		if retry.Sleep(running, n.deadline.drainTime(), nil) {
			m.giveUp(errStopping)
		}
	}
}

func (n *Node) finish(m *member, err error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if slices.Contains(n.removed, m) {
		n.Problems().ClearPipeline(m.name)
	} else if !n.IsStopping() {
		n.Problems().For(m.name, "", n.log).Raise(pipelineFinished, "its inputs have ended")
	}
	close(m.finished)
	n.assembler.Bus.SetSender(m, nil)
	n.removed = slices.DeleteFunc(n.removed, (*member).isFinished)
	if err != nil {
		n.failures = append(n.failures, fmt.Errorf("pipeline %q: %w", m.name, err))
		n.deadline.beginStop()
	}
}
