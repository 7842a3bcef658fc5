package tail

import (
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
)

const savePeriod = time.Second

// saver is what carries over from one save to the next. One goroutine at a time saves.
type saver struct {
	// settledCost is that of the steps that are settled and not yet saved.
	settledCost int
	// syncErr is final: the outputs have lost events, which the next start reads again.
	syncErr error
}

// startSaving saves in the background, so that reading does not wait for the disk, nor saving for a stalled output.
func (t *Tailer) startSaving() {
	stop := make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() {
		ticker := time.NewTicker(savePeriod)
		defer ticker.Stop()
		for {
			select {
			case <-stop:
				return
			case <-ticker.C:
			case <-t.progress.saveWanted:
			}
			err := t.save()
			switch {
			case t.saver.syncErr != nil:
				t.progress.fail(err)
				return
			case err != nil:
				t.Problems.Raise(offsetsUnsaved, err.Error())
			default:
				t.Problems.Clear(offsetsUnsaved)
			}
		}
	})
	t.stopSaving = sync.OnceFunc(func() {
		close(stop)
		running.Wait()
	})
}

func (t *Tailer) save() error {
	if t.saver.syncErr != nil {
		return t.saver.syncErr
	}
	t.mu.Lock()
	t.saver.settledCost += t.progress.settle()
	if t.saver.settledCost == 0 && !t.dirty {
		t.mu.Unlock()
		return nil
	}
	entries := t.snapshot()
	t.dirty = false
	t.snapshots++
	number := t.snapshots
	t.mu.Unlock()

	if err := t.sink.SyncOutputs(); err != nil {
		err = fmt.Errorf("syncing the outputs, before saving offsets: %w", err)
		if errors.Is(err, record.ErrOutputLost) {
			t.saver.syncErr = err
		}
		t.mu.Lock()
		defer t.mu.Unlock()
		t.dirty = true
		return err
	}
	err := t.store.Save(entries)
	t.mu.Lock()
	defer t.mu.Unlock()
	if err != nil {
		t.dirty = true
		return err
	}
	t.savedSnapshot = number
	t.progress.saved(t.saver.settledCost)
	t.saver.settledCost = 0
	return nil
}

// awaitSaves returns once isEnough reports true, which it asks after each save, or when the context has ended.
func (t *Tailer) awaitSaves(isEnough func() bool) error {
	for t.ctx.Err() == nil {
		if err := t.progress.failure(); err != nil || isEnough() {
			return err
		}
		t.mu.Unlock()
		select {
		case <-t.ctx.Done():
		case <-t.progress.saveDone:
		}
		t.mu.Lock()
	}
	return nil
}

// awaitRoom returns when the window allows another read, or the context has ended.
func (t *Tailer) awaitRoom() error {
	if !t.progress.hasRoom() {
		defer t.sink.Hurry()()
	}
	return t.awaitSaves(t.progress.hasRoom)
}

func (t *Tailer) isRecorded(s *stream) bool { return s.firstSnapshot <= t.savedSnapshot }

// recordNewFiles waits until s is in the saved offsets. Without that, a run after a
// kill could not follow its file to a new name. One save serves all the files in the queue.
func (t *Tailer) recordNewFiles(s *stream) error {
	if err := t.prepareQueued(func(*file) bool { return true }); err != nil {
		return err
	}
	signal(t.progress.saveWanted)
	return t.awaitSaves(func() bool { return t.isRecorded(s) })
}
