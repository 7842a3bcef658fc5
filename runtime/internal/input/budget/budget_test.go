package budget

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rs/zerolog"

	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/problem"
)

const shared = 64 * Allowance

func TestSendersOfLargeEventsAllFinishWithinTheBudget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // which fails on a deadlock
		const senders, largestSteps = 100, 2 * shared / Allowance
		b := New(shared, problem.Reporter{})
		var beyondAllowances atomic.Int64
		var all sync.WaitGroup
		for seed := range uint64(senders) {
			all.Go(func() {
				random := rand.New(rand.NewPCG(seed, 0))
				a := b.NewAccount()
				for range 3 {
					steps := random.IntN(largestSteps)
					for step := range steps {
						if err := a.Hold(t.Context(), (step+2)*Allowance); err != nil {
							t.Error(err)
						}
						if held := beyondAllowances.Add(Allowance); held > shared+maxOverdrafts*largestSteps*Allowance {
							t.Errorf("%d bytes are held", held)
						}
						time.Sleep(time.Duration(random.IntN(1000)))
					}
					beyondAllowances.Add(int64(-steps * Allowance))
					a.Release()
					a.HasFinished = true
				}
			})
		}
		all.Wait()
		if b.drawn != 0 || b.overdrafts != 0 {
			t.Errorf("%d bytes and %d overdrafts were not given back", b.drawn, b.overdrafts)
		}
	})
}

// fill opens accounts of one size until there is no room for another.
func fill(b *Budget, size int) (accounts []*Account) {
	for a := b.NewAccount(); a.TryHold(size); a = b.NewAccount() {
		accounts = append(accounts, a)
	}
	return accounts
}

func TestWhoIsServedBesideStalledSenders(t *testing.T) {
	b := New(shared, problem.Reporter{})
	fill(b, shared/8)
	if len(fill(b, 2*Allowance)) < shared/4/Allowance {
		t.Error("the largest events took the quarter that is for the others")
	}
	a := b.NewAccount()
	if !a.TryHold(Allowance) || a.TryHold(2*Allowance) {
		t.Error("a new sender must get its allowance, and no more")
	}
	a.HasFinished = true
	if !a.TryHold(2 * shared) {
		t.Error("senders that never finished an event shut out one that has")
	}
}

func TestALongWaitIsAProblemUntilItEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var problems problem.List
		b := New(shared, problems.For("main", "tcp", zerolog.Nop()))
		stalled := fill(b, 2*Allowance)
		ctx, cancel := context.WithCancel(t.Context())
		results := make(chan error)
		for range 2 {
			go func() { results <- b.NewAccount().Hold(ctx, 2*Allowance) }()
		}
		time.Sleep(2 * reportAfter)
		stalled[0].Release()
		if err := <-results; err != nil || len(problems.Current()) != 1 {
			t.Errorf("with one still waiting: %v, and problems %v", err, problems.Current())
		}
		cancel()
		if err := <-results; !errors.Is(err, context.Canceled) || len(problems.Current()) != 0 {
			t.Errorf("with none waiting: %v, and problems %v", err, problems.Current())
		}
	})
}
