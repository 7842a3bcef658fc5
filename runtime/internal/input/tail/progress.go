package tail

import "sync"

const (
	// window is how many bytes may be read beyond the saved offsets, of all files together.
	window = 16 << 20
	// minStepCost keeps the steps in a window from being too many.
	minStepCost = 128
)

// progress holds the steps that streams have taken, in order, until they are safe. Any goroutine may use it.
type progress struct {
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
	progress *progress
	stream   *stream
	end      checkpoint
	// cost is the step's part of the window.
	cost int
	// pending counts the chunks, and the call itself.
	pending int
	failed  bool
}

func newProgress() *progress {
	return &progress{saveWanted: make(chan struct{}, 1), saveDone: make(chan struct{}, 1)}
}

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

func (p *progress) begin(s *stream, size int) *step {
	p.mu.Lock()
	defer p.mu.Unlock()
	next := &step{progress: p, stream: s, cost: max(size, minStepCost), pending: 1}
	p.steps = append(p.steps, next)
	p.unsaved += next.cost
	return next
}

// addChunk returns the Done of one more chunk.
func (s *step) addChunk() func(error) {
	s.progress.mu.Lock()
	defer s.progress.mu.Unlock()
	s.pending++
	return s.finish
}

func (s *step) finish(err error) {
	p := s.progress
	if err != nil {
		p.fail(err)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	s.pending--
	s.failed = s.failed || err != nil
	for ; p.done < len(p.steps) && p.steps[p.done].pending == 0; p.done++ {
		p.doneCost += p.steps[p.done].cost
	}
	onlyWaitsForSave := p.unsaved >= window && p.done == len(p.steps)
	if p.doneCost >= window/2 || p.doneCost > 0 && onlyWaitsForSave {
		signal(p.saveWanted)
	}
}

// settle moves streams past the steps that are done, and returns their cost. It needs the Tailer's lock.
func (p *progress) settle() (cost int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, s := range p.steps[:p.done] {
		if s.failed {
			s.stream.failed = true
		}
		if !s.stream.failed {
			s.stream.safe = s.end
		}
	}
	clear(p.steps[:p.done])
	cost = p.doneCost
	p.steps = p.steps[p.done:]
	p.done = 0
	p.doneCost = 0
	return cost
}

// saved frees the room of settled steps.
func (p *progress) saved(cost int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.unsaved -= cost
	signal(p.saveDone)
}

func (p *progress) hasRoom() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.unsaved < window
}

// fail ends reading, since an offset that cannot move would fall ever further behind.
func (p *progress) fail(err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.err == nil {
		p.err = err
	}
	signal(p.saveDone)
}

func (p *progress) failure() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.err
}
