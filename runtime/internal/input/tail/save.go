package tail

import (
	"cmp"
	"fmt"
	"sync"
	"time"

	"github.com/rs/zerolog"
)

const savePeriod = time.Second

// saver is what carries over from one save to the next. One goroutine at a time saves.
type saver struct {
	// owed is the cost of the steps that are settled and not yet saved.
	owed int
	// syncErr is final: a later sync could succeed without what this one lost.
	syncErr error
}

// startSaving saves in the background, so that reading does not wait for the disk, nor saving for a stalled output.
func (t *Tailer) startSaving() {
	stop := make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() {
		log := t.Log.Sample(&zerolog.BurstSampler{Burst: 1, Period: time.Minute})
		ticker := time.NewTicker(savePeriod)
		defer ticker.Stop()
		for {
			select {
			case <-stop:
				return
			case <-ticker.C:
			case <-t.ledger.worthSaving:
			}
			if err := t.save(); t.saver.syncErr != nil {
				t.ledger.fail(err)
				return
			} else if err != nil {
				log.Error().Err(err).Msg("Cannot save the offsets; trying again, and reading pauses if this lasts")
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
	t.saver.owed += t.ledger.settle()
	if t.saver.owed == 0 && !t.dirty {
		t.mu.Unlock()
		return nil
	}
	entries := t.snapshot()
	t.dirty = false
	t.mu.Unlock()

	if err := t.sink.SyncOutputs(); err != nil {
		t.saver.syncErr = fmt.Errorf("syncing the outputs, before saving offsets: %w", err)
		return t.saver.syncErr
	}
	if err := t.store.save(entries); err != nil {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.dirty = true
		return err
	}
	t.ledger.saved(t.saver.owed)
	t.saver.owed = 0
	return nil
}

func (t *Tailer) snapshot() []entry {
	entries := make([]entry, 0, len(t.files)+len(t.orphans))
	for _, f := range t.files {
		if f.tentative {
			continue
		}
		e := newEntry(f.place, f.stream)
		e.Size, e.Stray = f.size, f.stray
		e.Complete = f.caughtUp && f.failure == "" && (f.stream == nil || f.stream.safe.offset == f.stream.print.Length)
		entries = append(entries, e)
	}
	for s := range t.orphans {
		e := newEntry(s.place, s)
		e.Lost, e.Truncated = s.lost, s.truncated
		entries = append(entries, e)
	}
	return entries
}

func newEntry(p place, s *stream) entry {
	e := entry{Path: p.path, Device: p.id.device, Inode: p.id.inode, Modified: p.modified}
	if p.home != p.path {
		e.Home = p.home
	}
	if p.at != p.home {
		e.At = p.at
	}
	if s != nil {
		// A copy can be shorter than what was read of its original.
		e.Offset, e.Codec = min(s.safe.offset, s.print.Length), s.safe.codec
		e.fingerprint, e.Rotated = s.print, s.rotated
	}
	return e
}

func (t *Tailer) restore(entries []entry) {
	for _, e := range entries {
		p := place{id: fileID{e.Device, e.Inode}, path: e.Path, home: cmp.Or(e.Home, e.Path), at: cmp.Or(e.At, e.Home, e.Path), modified: e.Modified}
		from := mark{e.Offset, e.Codec}
		s := &stream{place: p, print: e.fingerprint, pushed: from, safe: from, rotated: e.Rotated, lost: e.Lost, truncated: e.Truncated}
		isSelected := t.Selects(e.Path)
		if !e.Lost.IsZero() {
			if t.orphans[s] = true; isSelected {
				t.searchBeside(p)
			}
			continue
		}
		f := t.track(p)
		f.size, f.stray, f.caughtUp, f.dormant = e.Size, e.Stray, e.Complete, !isSelected
		if e.Length > 0 || e.Complete && e.Size > 0 {
			f.stream, s.file = s, f
		} else {
			f.foundIn++ // it has yet to be compared with the others
		}
	}
}
