// Package budget bounds the memory that one input's senders can fill with events
// that have not yet arrived whole. Each sender has an Account, and asks before it reads.
//
//   - An account may always hold Allowance, so small events never wait.
//   - Beyond that, accounts draw on a shared amount, and wait while it is used up.
//   - A few accounts at a time may overdraw, up to the end of their event. Without
//     that, senders that each had half an event would wait for one another for good.
package budget

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/limits"
	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/problem"
)

// Allowance is what each account may hold without drawing on the shared amount.
const Allowance = 64 << 10

const (
	// maxOverdrafts accounts may overdraw at once, but only maxNewOverdrafts if they have yet to
	// finish an event. So senders that never end a line cannot shut out those that do.
	maxOverdrafts    = 4
	maxNewOverdrafts = 2
	// reportAfter is how long a sender waits before that counts as a problem.
	reportAfter = time.Second
)

var usedUp = problem.Kind{
	Code:    "input_budget_full",
	Summary: "senders of large events are held back, because unfinished events have used up the input's memory",
	Advice:  "look for senders that never end their events, check the codec's delimiter, or lower idle_timeout",
}

// Budget is safe for concurrent use.
type Budget struct {
	shared   int
	problems problem.Reporter

	mu         sync.Mutex
	drawn      int
	overdrafts int
	waiting    []*request // oldest first
	// relax is set while the budget is reported as used up.
	relax func()
}

type request struct {
	account *Account
	size    int
	granted chan struct{}
}

// New returns a budget with that many shared bytes.
func New(shared int, problems problem.Reporter) *Budget {
	return &Budget{shared: shared, problems: problems}
}

// Account is one sender's part of a budget. It belongs to one goroutine at a time.
type Account struct {
	// HasFinished is for the owner to set once the sender has finished an event.
	HasFinished bool

	budget      *Budget
	drawn       int
	isOverdrawn bool
}

// NewAccount returns an account that holds nothing.
func (b *Budget) NewAccount() *Account { return &Account{budget: b} }

// TryHold sets what the account holds to size, or reports false if there is no room for that now.
func (a *Account) TryHold(size int) bool {
	if size <= Allowance {
		a.Release()
		return true
	}
	b := a.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	before := b.drawn
	isGranted := b.grant(a, size)
	if b.drawn < before {
		b.serveWaiting()
	}
	return isGranted
}

// Hold is TryHold that waits for room. If ctx ends first, it returns the cause.
func (a *Account) Hold(ctx context.Context, size int) error {
	if a.TryHold(size) {
		return nil
	}
	b := a.budget
	r := &request{account: a, size: size, granted: make(chan struct{})}
	b.mu.Lock()
	b.waiting = append(b.waiting, r)
	b.serveWaiting() // room may have come since TryHold
	b.mu.Unlock()

	timer := time.AfterFunc(reportAfter, b.report)
	defer timer.Stop()
	select {
	case <-r.granted:
		return nil
	case <-ctx.Done():
		b.withdraw(r)
		return context.Cause(ctx)
	}
}

// Release gives back all that the account holds beyond its allowance. It is cheap if that is nothing.
func (a *Account) Release() {
	if a.drawn == 0 && !a.isOverdrawn {
		return
	}
	b := a.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	b.draw(a, 0)
	if a.isOverdrawn {
		a.isOverdrawn = false
		b.overdrafts--
	}
	b.serveWaiting()
}

func (b *Budget) grant(a *Account, size int) bool {
	wanted := size - Allowance
	switch {
	case a.isOverdrawn:
	case wanted <= a.drawn || b.drawn-a.drawn+wanted <= b.ceiling(size):
		b.draw(a, wanted)
	case b.overdrafts < maxNewOverdrafts || a.HasFinished && b.overdrafts < maxOverdrafts:
		b.draw(a, 0)
		a.isOverdrawn = true
		b.overdrafts++
	default:
		return false
	}
	return true
}

// ceiling keeps the last quarter of the shared amount from the largest events, for the many that are not.
func (b *Budget) ceiling(size int) int {
	if size > b.shared/16 {
		return b.shared / 4 * 3
	}
	return b.shared
}

func (b *Budget) draw(a *Account, size int) {
	b.drawn += size - a.drawn
	a.drawn = size
}

func (b *Budget) serveWaiting() {
	b.waiting = slices.DeleteFunc(b.waiting, func(r *request) bool {
		isGranted := b.grant(r.account, r.size)
		if isGranted {
			close(r.granted)
		}
		return isGranted
	})
	b.clearIfOver()
}

func (b *Budget) withdraw(r *request) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.waiting = slices.DeleteFunc(b.waiting, func(other *request) bool { return other == r })
	b.clearIfOver()
}

func (b *Budget) report() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.waiting) == 0 {
		return
	}
	if b.relax == nil {
		// The heap is at its largest now, and large events leave much garbage, which would double it.
		b.relax = limits.CollectEagerly()
	}
	b.problems.Raise(usedUp, fmt.Sprintf("senders waiting: %d", len(b.waiting)))
}

const eagerAfterwards = 30 * time.Second

func (b *Budget) clearIfOver() {
	if b.relax != nil && len(b.waiting) == 0 {
		// What was held is still on its way through the queue and the workers.
		time.AfterFunc(eagerAfterwards, b.relax)
		b.relax = nil
		b.problems.Clear(usedUp)
	}
}
