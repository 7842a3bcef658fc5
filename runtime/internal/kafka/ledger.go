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

// tenure is one spell of owning a partition. If the partition comes back it
// gets a new one, so that chunks from before cannot move its offset.
type tenure struct {
	id partitionID
	// pending is in the order of reading, from the oldest span that is not safe.
	pending []*span
	// position is where to read on from: all before it is safe.
	position kgo.EpochOffset
	// Counts of messages since the tenure began.
	read, safe, committed int
	// moves counts the changes of position, and savedMoves those that are committed.
	moves, savedMoves int
	// isLeaving says that nothing more is to be read.
	isLeaving bool
}

// span is the messages of one chunk.
type span struct {
	next     kgo.EpochOffset
	messages int
	isSafe   bool
}

// mark is a tenure's state as it is being committed.
type mark struct {
	tenure      *tenure
	position    kgo.EpochOffset
	safe, moves int
}

// ledger knows which offsets are safe. It is safe for concurrent use, and guards its tenures.
type ledger struct {
	mu    sync.Mutex
	owned map[partitionID]*tenure
	// ahead counts the messages of owned that are read and not committed, and ripe those of them that are safe.
	ahead, ripe int
	// changed, if anyone waits, is closed at the next change.
	changed chan struct{}
	// due asks for a commit before the reader has to wait for one.
	due chan struct{}
}

func newLedger() *ledger {
	return &ledger{owned: map[partitionID]*tenure{}, due: make(chan struct{}, 1)}
}

func (l *ledger) unlockChanged() {
	if l.changed != nil {
		close(l.changed)
		l.changed = nil
	}
	l.mu.Unlock()
}

// await returns once ready, which runs under the lock, is true or ctx has ended.
func (l *ledger) await(ctx context.Context, ready func() bool) {
	for ctx.Err() == nil {
		l.mu.Lock()
		if ready() {
			l.mu.Unlock()
			return
		}
		if l.changed == nil {
			l.changed = make(chan struct{})
		}
		changed := l.changed
		l.mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}

// awaitRoom returns how many more messages may be read, which is 0 only if ctx has ended.
func (l *ledger) awaitRoom(ctx context.Context) (room int) {
	l.await(ctx, func() bool {
		room = MaxAhead - l.ahead
		return room > 0
	})
	return room
}

func (l *ledger) assign(partitions map[string][]int32) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for topic, numbers := range partitions {
		for _, number := range numbers {
			if id := (partitionID{topic, number}); l.owned[id] == nil {
				l.owned[id] = &tenure{id: id}
			}
		}
	}
}

// claim returns the tenure that a message just polled belongs to, or nil.
func (l *ledger) claim(first *kgo.Record) *tenure {
	l.mu.Lock()
	defer l.mu.Unlock()
	t := l.owned[partitionID{first.Topic, first.Partition}]
	if t != nil && t.moves == 0 {
		// Without a commit, a group that starts at the end would skip this message after a kill.
		t.position, t.moves = kgo.EpochOffset{Epoch: -1, Offset: first.Offset}, 1
	}
	return t
}

// begin notes a chunk that is about to be pushed. It returns nil if the partition is leaving.
func (l *ledger) begin(t *tenure, next kgo.EpochOffset, messages int) *span {
	l.mu.Lock()
	defer l.mu.Unlock()
	if t.isLeaving {
		return nil
	}
	s := &span{next: next, messages: messages}
	t.pending = append(t.pending, s)
	t.read += messages
	l.ahead += messages
	return s
}

// finish notes that a chunk is safe.
func (l *ledger) finish(t *tenure, s *span) {
	l.mu.Lock()
	defer l.unlockChanged()
	s.isSafe = true
	for ; l.owned[t.id] == t && len(t.pending) > 0 && t.pending[0].isSafe; t.pending = t.pending[1:] {
		oldest := t.pending[0]
		t.position = oldest.next
		t.moves++
		t.safe += oldest.messages
		l.ripe += oldest.messages
	}
	if l.ripe >= MaxAhead/4 {
		select {
		case l.due <- struct{}{}:
		default:
		}
	}
}

// marks returns the safe positions that are not committed.
func (l *ledger) marks() (marks []mark) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, t := range l.owned {
		if t.moves > t.savedMoves {
			marks = append(marks, mark{t, t.position, t.safe, t.moves})
		}
	}
	return marks
}

// offsets returns the positions of those marks whose partitions are still owned.
func (l *ledger) offsets(marks []mark) map[string]map[int32]kgo.EpochOffset {
	l.mu.Lock()
	defer l.mu.Unlock()
	offsets := map[string]map[int32]kgo.EpochOffset{}
	for _, m := range marks {
		if id := m.tenure.id; l.owned[id] == m.tenure {
			if offsets[id.topic] == nil {
				offsets[id.topic] = map[int32]kgo.EpochOffset{}
			}
			offsets[id.topic][id.number] = m.position
		}
	}
	return offsets
}

// saved notes that a mark is committed.
func (l *ledger) saved(m mark) {
	l.mu.Lock()
	defer l.unlockChanged()
	if t := m.tenure; l.owned[t.id] == t {
		l.ahead -= m.safe - t.committed
		l.ripe -= m.safe - t.committed
		t.committed, t.savedMoves = m.safe, m.moves
	}
}

// leave stops the reading of partitions, and returns their tenures.
func (l *ledger) leave(partitions map[string][]int32) (leaving []*tenure) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for topic, numbers := range partitions {
		for _, number := range numbers {
			if t := l.owned[partitionID{topic, number}]; t != nil {
				t.isLeaving = true
				leaving = append(leaving, t)
			}
		}
	}
	return leaving
}

// partitions returns all that are owned.
func (l *ledger) partitions() map[string][]int32 {
	l.mu.Lock()
	defer l.mu.Unlock()
	all := map[string][]int32{}
	for id := range l.owned {
		all[id.topic] = append(all[id.topic], id.number)
	}
	return all
}

// awaitSafe returns once all that was read in the tenures is safe, or ctx has ended.
func (l *ledger) awaitSafe(ctx context.Context, tenures []*tenure) {
	l.await(ctx, func() bool {
		return !slices.ContainsFunc(tenures, func(t *tenure) bool { return len(t.pending) > 0 })
	})
}

// drop ends tenures that have left, and returns how many of their messages will be read again.
func (l *ledger) drop(tenures []*tenure) (repeated int) {
	l.mu.Lock()
	defer l.unlockChanged()
	for _, t := range tenures {
		if l.owned[t.id] == t {
			delete(l.owned, t.id)
			repeated += t.read - t.committed
			l.ripe -= t.safe - t.committed
		}
	}
	l.ahead -= repeated
	return repeated
}
