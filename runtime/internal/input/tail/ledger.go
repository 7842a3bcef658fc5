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
	// worthSaving and roomMade each hold at most one signal.
	worthSaving, roomMade chan struct{}

	mu    sync.Mutex
	steps []*step
	// done counts the leading steps that are done, and doneCost is theirs.
	done     int
	doneCost int
	unsaved  int
	err      error
}

// step is one call of a decoder, which takes its stream to mark once all its chunks are done.
type step struct {
	ledger *ledger
	stream *stream
	mark   mark
	cost   int
	// pending counts the chunks, and the call itself.
	pending int
	failed  bool
}

func newLedger() *ledger {
	return &ledger{worthSaving: make(chan struct{}, 1), roomMade: make(chan struct{}, 1)}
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
	l.steps, l.unsaved = append(l.steps, next), l.unsaved+next.cost
	return next
}

// expect returns the Done of one more chunk.
func (s *step) expect() func(error) {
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
	if l.doneCost >= window/2 || l.doneCost > 0 && l.unsaved >= window && l.done == len(l.steps) {
		signal(l.worthSaving)
	}
}

// settle moves streams past the steps that are done, and returns their cost. It needs the Tailer's lock.
func (l *ledger) settle() (cost int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, s := range l.steps[:l.done] {
		if s.stream.failed = s.stream.failed || s.failed; !s.stream.failed {
			s.stream.safe = s.mark
		}
	}
	clear(l.steps[:l.done])
	cost, l.steps, l.done, l.doneCost = l.doneCost, l.steps[l.done:], 0, 0
	return cost
}

// saved frees the room of settled steps.
func (l *ledger) saved(cost int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.unsaved -= cost
	signal(l.roomMade)
}

func (l *ledger) hasRoom() (bool, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.unsaved < window, l.err
}

// fail ends reading, since an offset that cannot move would fall ever further behind.
func (l *ledger) fail(err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.err == nil {
		l.err = err
	}
	signal(l.roomMade)
}

func (l *ledger) failure() error {
	_, err := l.hasRoom()
	return err
}

// awaitRoom returns when another read is allowed, or the context has ended.
func (t *Tailer) awaitRoom() error {
	for t.ctx.Err() == nil {
		if ok, err := t.ledger.hasRoom(); ok || err != nil {
			return err
		}
		done := t.ctx.Done()
		t.mu.Unlock()
		select {
		case <-done:
		case <-t.ledger.roomMade:
		}
		t.mu.Lock()
	}
	return nil
}
