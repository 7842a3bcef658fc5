package tail

import "sync"

const (
	// window is how many bytes may be read beyond the saved offsets, of all files together.
	window = 16 << 20
	// minStepCost keeps the steps in a window from being too many.
	minStepCost = 128
)

// ledger keeps the steps that streams have taken, in order, until they are safe. Any goroutine may use it.
type ledger struct {
	// saveWanted wakes the saver, and saveDone the reader. Each holds at most one signal.
	saveWanted, saveDone chan struct{}

	mu    sync.Mutex
	steps []*step
	// done counts the leading steps that are done, and doneCost is theirs.
	done     int
	doneCost int
	// unsaved is the cost of all steps that the saved offsets do not cover.
	unsaved int
	err     error
}

// step is one call of a decoder, which takes its stream to end once all its chunks are done.
type step struct {
	ledger *ledger
	stream *stream
	end    checkpoint
	// cost is the step's part of the window.
	cost int
	// pending counts the chunks, and the call itself.
	pending int
	failed  bool
}

func newLedger() *ledger {
	return &ledger{saveWanted: make(chan struct{}, 1), saveDone: make(chan struct{}, 1)}
}

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

func (l *ledger) begin(s *stream, size int) *step {
	l.mu.Lock()
	defer l.mu.Unlock()
	next := &step{ledger: l, stream: s, cost: max(size, minStepCost), pending: 1}
	l.steps = append(l.steps, next)
	l.unsaved += next.cost
	return next
}

// addChunk returns the Done of one more chunk.
func (s *step) addChunk() func(error) {
	s.ledger.mu.Lock()
	defer s.ledger.mu.Unlock()
	s.pending++
	return s.finish
}

func (s *step) finish(err error) {
	l := s.ledger
	if err != nil {
		l.fail(err)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	s.pending--
	s.failed = s.failed || err != nil
	for ; l.done < len(l.steps) && l.steps[l.done].pending == 0; l.done++ {
		l.doneCost += l.steps[l.done].cost
	}
	onlyWaitsForSave := l.unsaved >= window && l.done == len(l.steps)
	if l.doneCost >= window/2 || l.doneCost > 0 && onlyWaitsForSave {
		signal(l.saveWanted)
	}
}

// settle moves streams past the steps that are done, and returns their cost. It needs the Tailer's lock.
func (l *ledger) settle() (cost int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, s := range l.steps[:l.done] {
		if s.failed {
			s.stream.failed = true
		}
		if !s.stream.failed {
			s.stream.safe = s.end
		}
	}
	clear(l.steps[:l.done])
	cost = l.doneCost
	l.steps = l.steps[l.done:]
	l.done = 0
	l.doneCost = 0
	return cost
}

// saved frees the room of settled steps.
func (l *ledger) saved(cost int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.unsaved -= cost
	signal(l.saveDone)
}

func (l *ledger) hasRoom() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.unsaved < window
}

// fail ends reading, since an offset that cannot move would fall ever further behind.
func (l *ledger) fail(err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.err == nil {
		l.err = err
	}
	signal(l.saveDone)
}

func (l *ledger) failure() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.err
}
