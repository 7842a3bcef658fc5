package tail

import "time"

// nextScan spaces scans by what they cost, so that idling takes the same small share of a CPU for any number of files.
func (t *Tailer) nextScan() time.Time {
	effort := time.Duration(t.effort)
	switch {
	case t.stale:
		return t.scanned.Add(10*time.Millisecond + effort*20*time.Microsecond)
	case t.watcher.isComplete() && len(t.searches) == 0:
		return t.scanned.Add(min(500*time.Millisecond+effort*time.Millisecond, time.Minute))
	}
	return t.scanned.Add(min(250*time.Millisecond+effort*250*time.Microsecond, time.Minute))
}

func (t *Tailer) idle() error {
	until := t.nextScan()
	if len(t.waiting) > 0 && t.nextWake.Before(until) {
		until = t.nextWake
	}
	timer := time.NewTimer(time.Until(until))
	defer timer.Stop()
	t.mu.Unlock()
	isRejudged := false
	select {
	case <-t.ctx.Done():
	case <-timer.C:
	case <-t.watcher.ready:
	case <-t.Rejudge:
		isRejudged = true
	}
	t.mu.Lock()
	if isRejudged {
		t.rejudge()
	}
	return t.progress.failure()
}

func (t *Tailer) takeNotices() {
	select {
	case <-t.Rejudge:
		t.rejudge()
	default:
	}
	written, rearranged := t.watcher.take()
	t.stale = t.stale || rearranged
	for path := range written {
		if f := t.located[path]; f != nil {
			t.enqueue(f)
		}
	}
}

func (t *Tailer) enqueue(f *file) {
	if !f.queued && !f.unselected {
		f.queued = true
		t.queue = append(t.queue, f)
	}
}

func (t *Tailer) dequeue() *file {
	f := t.queue[0]
	f.queued = false
	t.queue[0] = nil
	t.queue = t.queue[1:]
	return f
}

// wakeAt gives f a turn at that time or sooner.
func (t *Tailer) wakeAt(f *file, at time.Time) {
	if sooner, ok := t.waiting[f]; ok && sooner.Before(at) {
		return
	}
	if len(t.waiting) == 0 || at.Before(t.nextWake) {
		t.nextWake = at
	}
	t.waiting[f] = at
}

func (t *Tailer) wakeDue(now time.Time) {
	// Waking a little late gathers the files that are due into one pass over all that wait.
	const slack = 20 * time.Millisecond
	if len(t.waiting) == 0 || now.Before(t.nextWake) {
		return
	}
	t.nextWake = now.Add(time.Hour)
	for f, at := range t.waiting {
		if !at.After(now) {
			delete(t.waiting, f)
			t.enqueue(f)
		} else if late := at.Add(slack); late.Before(t.nextWake) {
			t.nextWake = late
		}
	}
}
