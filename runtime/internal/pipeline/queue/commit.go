package queue

import (
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/storage/seglog"
)

// commitDelay lets entries gather for one sync while nobody is waiting for it.
const commitDelay = 5 * time.Millisecond

// commit writes and syncs entries in groups, until the input has ended.
func (q *Persisted) commit() {
	defer q.update(func() { q.commitsEnded = true })
	var group []entry
	for {
		group = q.takeGroup(group[:0])
		if len(group) == 0 {
			return
		}
		q.commitGroup(group)
	}
}

// takeGroup waits for entries to commit, and returns none once the input has
// ended. The group after this one is gathered in the empty slice that it is given.
func (q *Persisted) takeGroup(empty []entry) []entry {
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.nextGroup) == 0 && !q.inputEnded {
		q.changed.Wait()
	}
	if !q.commitNow && !q.inputEnded {
		timer := time.AfterFunc(commitDelay, func() {
			q.update(func() { q.commitNow = len(q.nextGroup) > 0 })
		})
		defer timer.Stop()
	}
	for !q.commitNow && !q.inputEnded {
		q.changed.Wait()
	}
	group := q.nextGroup
	q.nextGroup = empty
	q.commitNow = false
	return group
}

// commitGroup treats a failing disk as backpressure: it keeps trying until the queue is abandoned.
func (q *Persisted) commitGroup(group []entry) {
	for {
		stored, err := q.store(group)
		q.acknowledge(group[:stored], nil)
		group = group[stored:]
		if err == nil {
			q.settings.Problems.Clear(cannotWrite)
			return
		}
		q.settings.Problems.Raise(cannotWrite, err.Error())
		if q.isAbandoned() {
			q.countUnwritten(group, -1)
			q.acknowledge(group, err)
			return
		}
		q.requestCheckpoint() // which may free space
		pauseBeforeRetry(q.abandoned)
	}
}

// store returns how many of the entries, from the first, are durable, and why if that is not all.
func (q *Persisted) store(entries []entry) (stored int, err error) {
	var first seglog.Pos
	for ; stored < len(entries); stored++ {
		e := &entries[stored]
		var at seglog.Pos
		at, err = q.log.Append(*e.data, uint32(e.events))
		if err != nil {
			break
		}
		if stored == 0 {
			first = at
		}
		q.countUnwritten(entries[stored:stored+1], -1)
	}
	if stored == 0 {
		return 0, err
	}
	if syncErr := q.log.Sync(first); syncErr != nil {
		q.countUnwritten(entries[:stored], +1) // the log has discarded them
		return 0, syncErr
	}
	return stored, err
}

// countUnwritten adds entries to the unwritten totals, or with a sign of -1 takes them off.
func (q *Persisted) countUnwritten(entries []entry, sign int64) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for i := range entries {
		q.unwrittenBytes += sign * entries[i].storedBytes()
		q.unwrittenEvents += sign * int64(entries[i].events)
	}
}

// acknowledge tells the entries' chunks that they are durable or, with an error, that they never will be.
func (q *Persisted) acknowledge(entries []entry, err error) {
	q.update(func() {
		q.commits++
		q.hasReadAll = false
		for _, e := range entries {
			q.unsyncedBytes -= len(*e.data)
			if err != nil && !e.replayable {
				q.lostEvents += int64(e.events)
			}
		}
	})
	for _, e := range entries {
		e.ack.finishPiece(err)
		if cap(*e.data) <= 2*maxEntryBytes {
			q.buffers.Put(e.data)
		}
	}
}
