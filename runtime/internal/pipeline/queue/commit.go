package queue

import (
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/storage/seglog"
)

const (
	// commitDelay lets entries gather for one sync while nobody is waiting for it.
	commitDelay = 5 * time.Millisecond
	retryDelay  = 200 * time.Millisecond
)

// commit writes and syncs entries in groups, until the inputs have ended.
func (q *Persisted) commit() {
	defer q.change(func() { q.committerDone = true })
	var group []entry
	for {
		if group = q.nextGroup(group[:0]); len(group) == 0 {
			return
		}
		for rest := group; len(rest) > 0; {
			stored, err := q.store(rest)
			q.finish(rest[:stored], nil)
			if rest = rest[stored:]; err != nil && !q.awaitDisk(err) {
				q.finish(rest, err)
				break
			}
		}
	}
}

// nextGroup waits for entries, and gives spare in exchange for them.
func (q *Persisted) nextGroup(spare []entry) []entry {
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.unsynced) == 0 && !q.inputsEnded {
		q.changed.Wait()
	}
	if !q.hurry && !q.inputsEnded {
		defer time.AfterFunc(commitDelay, func() { q.change(func() { q.hurry = len(q.unsynced) > 0 }) }).Stop()
	}
	for !q.hurry && !q.inputsEnded {
		q.changed.Wait()
	}
	group := q.unsynced
	q.unsynced, q.hurry = spare, false
	return group
}

// store returns how many of the entries, from the first, are durable.
func (q *Persisted) store(entries []entry) (stored int, err error) {
	var first seglog.Pos
	for ; stored < len(entries); stored++ {
		e := &entries[stored]
		var at seglog.Pos
		if at, err = q.log.Append(*e.data, uint32(e.events)); err != nil {
			break
		}
		if stored == 0 {
			first = at
		}
		q.countWaiting(entries[stored:stored+1], -1)
	}
	if stored == 0 {
		return 0, err
	}
	if syncErr := q.log.Sync(first); syncErr != nil {
		q.countWaiting(entries[:stored], 1)
		return 0, syncErr
	}
	return stored, err
}

func (q *Persisted) countWaiting(entries []entry, sign int64) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for i := range entries {
		q.waitingBytes += sign * entries[i].size()
		q.waitingEvents += sign * int64(entries[i].events)
	}
}

// finish acknowledges entries, or with an error gives up on them.
func (q *Persisted) finish(entries []entry, err error) {
	if err != nil {
		q.countWaiting(entries, -1)
	}
	q.change(func() {
		q.commits++
		for _, e := range entries {
			if q.unsyncedBytes -= len(*e.data); err != nil && !e.replayable {
				q.lost += int64(e.events)
			}
		}
	})
	for _, e := range entries {
		e.receipt.finish(err)
		if cap(*e.data) <= 2*maxEntryBytes {
			q.buffers.Put(e.data)
		}
	}
}

// awaitDisk treats a failing disk as backpressure. It reports false if there is no time left for that.
func (q *Persisted) awaitDisk(cause error) bool {
	q.sampled.Error().Err(cause).Msg("Cannot write to the persisted queue; the inputs wait until that works")
	q.requestCheckpoint() // which may free space
	q.mu.Lock()
	abandoned := q.abandoned
	q.mu.Unlock()
	if !abandoned {
		time.Sleep(retryDelay)
	}
	return !abandoned
}
