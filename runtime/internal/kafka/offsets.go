package kafka

import (
	"context"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kgo"
)

// MaxAhead is how many messages a consumer may have read past its committed
// offsets, over all its partitions. A kill repeats no more than these.
const MaxAhead = 50_000

type partitionID struct {
	topic  string
	number int32
}

// assignment is one period of owning a partition. A partition that comes back gets
// a new one, so that a late acknowledgement from the earlier period cannot move its offset.
type assignment struct {
	id partitionID
	// pending is in the order of reading, and starts with the oldest chunk that is not safe.
	pending []*pendingChunk
	// position is the offset to commit: every message before it is safe.
	position kgo.EpochOffset
	// These count messages since the assignment began.
	read, safe, committed int
	// version counts the changes of position, and is 0 until there is one.
	version, committedVersion int
	// isRevoked says that nothing more is to be read.
	isRevoked bool
}

// pendingChunk is the messages of one chunk that was pushed to the pipeline.
type pendingChunk struct {
	// next is the offset that follows the chunk.
	next     kgo.EpochOffset
	messages int
	isSafe   bool
}

// checkpoint is an assignment's state at the moment that a commit began.
type checkpoint struct {
	assignment    *assignment
	position      kgo.EpochOffset
	safe, version int
}

// offsetTracker knows which offsets are safe to commit. It is safe for concurrent
// use, and its lock also guards the assignments.
type offsetTracker struct {
	// maxAhead bounds uncommitted.
	maxAhead int
	// commitNow asks for a commit ahead of the next periodic one.
	commitNow chan struct{}

	mu    sync.Mutex
	owned map[partitionID]*assignment
	// uncommitted counts the messages of owned that were read and not committed, and committable those of them that are safe.
	uncommitted, committable int
	// changed is closed at the next change. It is nil if no one waits.
	changed chan struct{}
}

func newOffsetTracker() *offsetTracker {
	return &offsetTracker{maxAhead: MaxAhead, owned: map[partitionID]*assignment{}, commitNow: make(chan struct{}, 1)}
}

func (t *offsetTracker) notifyAndUnlock() {
	if t.changed != nil {
		close(t.changed)
		t.changed = nil
	}
	t.mu.Unlock()
}

func (t *offsetTracker) requestCommit() {
	select {
	case t.commitNow <- struct{}{}:
	default:
	}
}

// await returns once ready, which runs under the lock, is true or ctx has ended.
func (t *offsetTracker) await(ctx context.Context, ready func() bool) {
	for ctx.Err() == nil {
		t.mu.Lock()
		if ready() {
			t.mu.Unlock()
			return
		}
		if t.changed == nil {
			t.changed = make(chan struct{})
		}
		changed := t.changed
		t.mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}

func (t *offsetTracker) isFull() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.uncommitted >= t.maxAhead
}

// awaitRoom returns how many more messages may be read, which is 0 only if ctx has ended.
func (t *offsetTracker) awaitRoom(ctx context.Context) (room int) {
	t.await(ctx, func() bool {
		room = t.maxAhead - t.uncommitted
		return room > 0
	})
	return room
}

func (t *offsetTracker) assign(partitions map[string][]int32) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for topic, numbers := range partitions {
		for _, number := range numbers {
			if id := (partitionID{topic, number}); t.owned[id] == nil {
				t.owned[id] = &assignment{id: id}
			}
		}
	}
}

// startAt gives a partition its first position to commit, unless it has one.
// It returns the partition's assignment, or nil if it is not owned.
func (t *offsetTracker) startAt(id partitionID, offset int64) *assignment {
	t.mu.Lock()
	defer t.mu.Unlock()
	a := t.owned[id]
	if a != nil && a.version == 0 {
		a.position = kgo.EpochOffset{Epoch: -1, Offset: offset}
		a.version++
	}
	return a
}

// addChunk notes a chunk that is about to be pushed. It returns nil if the partition is revoked.
func (t *offsetTracker) addChunk(a *assignment, next kgo.EpochOffset, messages int) *pendingChunk {
	t.mu.Lock()
	defer t.mu.Unlock()
	if a.isRevoked {
		return nil
	}
	chunk := &pendingChunk{next: next, messages: messages}
	a.pending = append(a.pending, chunk)
	a.read += messages
	t.uncommitted += messages
	return chunk
}

// acknowledge notes that a chunk is safe, and moves the position up to the oldest one that is not.
func (t *offsetTracker) acknowledge(a *assignment, chunk *pendingChunk) {
	t.mu.Lock()
	defer t.notifyAndUnlock()
	if t.owned[a.id] != a {
		return
	}
	chunk.isSafe = true
	for len(a.pending) > 0 && a.pending[0].isSafe {
		oldest := a.pending[0]
		a.pending = a.pending[1:]
		a.position = oldest.next
		a.version++
		a.safe += oldest.messages
		t.committable += oldest.messages
	}
	// Committing early keeps a fast reader from pausing at maxAhead.
	if t.committable >= t.maxAhead/4 {
		t.requestCommit()
	}
}

// checkpoints returns the safe positions that are not committed.
func (t *offsetTracker) checkpoints() (checkpoints []checkpoint) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, a := range t.owned {
		if a.version > a.committedVersion {
			checkpoints = append(checkpoints, checkpoint{a, a.position, a.safe, a.version})
		}
	}
	return checkpoints
}

// offsetsOf returns the positions of those checkpoints whose partitions are still owned.
func (t *offsetTracker) offsetsOf(checkpoints []checkpoint) map[string]map[int32]kgo.EpochOffset {
	t.mu.Lock()
	defer t.mu.Unlock()
	offsets := map[string]map[int32]kgo.EpochOffset{}
	for _, c := range checkpoints {
		if id := c.assignment.id; t.owned[id] == c.assignment {
			if offsets[id.topic] == nil {
				offsets[id.topic] = map[int32]kgo.EpochOffset{}
			}
			offsets[id.topic][id.number] = c.position
		}
	}
	return offsets
}

func (t *offsetTracker) noteCommitted(c checkpoint) {
	t.mu.Lock()
	defer t.notifyAndUnlock()
	if a := c.assignment; t.owned[a.id] == a {
		t.uncommitted -= c.safe - a.committed
		t.committable -= c.safe - a.committed
		a.committed = c.safe
		a.committedVersion = c.version
	}
}

// revoke stops the reading of partitions, and returns their assignments. They can be committed until remove.
func (t *offsetTracker) revoke(partitions map[string][]int32) (revoked []*assignment) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for topic, numbers := range partitions {
		for _, number := range numbers {
			if a := t.owned[partitionID{topic, number}]; a != nil {
				a.isRevoked = true
				revoked = append(revoked, a)
			}
		}
	}
	return revoked
}

// partitions returns all that are owned.
func (t *offsetTracker) partitions() map[string][]int32 {
	t.mu.Lock()
	defer t.mu.Unlock()
	all := map[string][]int32{}
	for id := range t.owned {
		all[id.topic] = append(all[id.topic], id.number)
	}
	return all
}

// awaitSafe returns once all that was read in the assignments is safe, or ctx has ended.
func (t *offsetTracker) awaitSafe(ctx context.Context, assignments []*assignment) {
	t.await(ctx, func() bool {
		return !slices.ContainsFunc(assignments, func(a *assignment) bool { return len(a.pending) > 0 })
	})
}

// remove ends revoked assignments, and returns how many of their messages the group will read again.
func (t *offsetTracker) remove(assignments []*assignment) (repeated int) {
	t.mu.Lock()
	defer t.notifyAndUnlock()
	for _, a := range assignments {
		if t.owned[a.id] == a {
			delete(t.owned, a.id)
			repeated += a.read - a.committed
			t.committable -= a.safe - a.committed
		}
	}
	t.uncommitted -= repeated
	return repeated
}
