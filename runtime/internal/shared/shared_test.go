package shared

import (
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
)

type resource struct {
	name   string
	closed *[]string
}

func (r *resource) Close() { *r.closed = append(*r.closed, r.name) }

func TestResourceLastsUntilItsLastHolderLetsGo(t *testing.T) {
	var table Table
	var closed []string
	get := func(h *Holder, name string) *resource {
		r, _ := Get(h, name, func() (*resource, error) { return &resource{name, &closed}, nil })
		return r
	}
	first, second := table.NewHolder(), table.NewHolder()
	a := get(first, "a")
	if get(first, "a") != a || get(second, "a") != a || get(second, "b") == a || first.Holds("b") || !second.Holds("b") {
		t.Error("resources are not shared by key")
	}
	first.Release()
	first.Release()
	if len(closed) > 0 {
		t.Errorf("%v closed while in use", closed)
	}
	second.Release()
	if !slices.Equal(closed, []string{"b", "a"}) || table.Len() != 0 {
		t.Errorf("closed %v, and %d are left", closed, table.Len())
	}
	if get(first, "a") == a {
		t.Error("a closed resource was handed out")
	}
}

func TestFailureLeavesNothingBehind(t *testing.T) {
	var table Table
	h, refusal := table.NewHolder(), errors.New("no")
	if _, err := Get(h, 1, func() (int, error) { return 0, refusal }); !errors.Is(err, refusal) {
		t.Errorf("got %v", err)
	}
	func() {
		defer func() { _ = recover() }()
		_, _ = Get(h, 1, func() (int, error) { panic(refusal) })
	}()
	if table.Len() != 0 {
		t.Errorf("%d are left", table.Len())
	}
	if n, err := Get(h, 1, func() (int, error) { return 7, nil }); n != 7 || err != nil {
		t.Errorf("got %d, %v", n, err)
	}
}

func TestSlowResourceIsMadeOnceAndHoldsUpNoOther(t *testing.T) {
	var table Table
	var made atomic.Int32
	var users sync.WaitGroup
	started, finish := make(chan struct{}, 8), make(chan struct{})
	for range cap(started) {
		users.Go(func() {
			_, _ = Get(table.NewHolder(), "slow", func() (int32, error) {
				started <- struct{}{}
				<-finish
				return made.Add(1), nil
			})
		})
	}
	<-started
	_, _ = Get(table.NewHolder(), "quick", func() (int, error) { return 0, nil })
	close(finish)
	users.Wait()
	if made.Load() != 1 {
		t.Errorf("it was made %d times", made.Load())
	}
}
