package limits

import (
	"runtime/debug"
	"testing"
)

func TestSharesLeaveAReserve(t *testing.T) {
	for limit, want := range map[int][3]int{64: {22, 5, 5}, 256: {128, 32, 32}, 1024: {512, 128, 128}, 65536: {32768, 8192, 8192}} {
		d := DivideDescriptors(limit)
		if got := [3]int{d.Connections.Size(), d.Reading.Size(), d.Writing.Size()}; got != want {
			t.Errorf("a limit of %d: got %v, want %v", limit, got, want)
		}
	}
}

func TestAnOverdrawnShareIsPaidBackFirst(t *testing.T) {
	s := NewShare(1)
	if !s.TryAcquire() || s.TryAcquire() {
		t.Fatal("a share of one must give exactly one")
	}
	s.Overdraw()
	s.Release()
	if s.TryAcquire() {
		t.Error("the share gave a descriptor while it was still used up")
	}
	s.Release()
	if !s.TryAcquire() {
		t.Error("a released descriptor was not given again")
	}
}

func TestTheBudgetFollowsALowMemoryLimit(t *testing.T) {
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(-1))
	for limit, want := range map[int64]int{200 << 20: 100 << 20, 4 << 30: UnfinishedBytes} {
		debug.SetMemoryLimit(limit)
		if got := UnfinishedBudget(); got != want {
			t.Errorf("with a limit of %d: got %d, want %d", limit, got, want)
		}
	}
}

func TestTheCollectorFollowsTheContainerUnlessGOMEMLIMITIsSet(t *testing.T) {
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(-1))
	const before = 8 << 30
	for setting, want := range map[string]int64{"": 3 << 30, "8GiB": before, "off": before} {
		t.Setenv("GOMEMLIMIT", setting)
		debug.SetMemoryLimit(before)
		err := setMemoryLimit(func() (uint64, error) { return 4 << 30, nil })
		if got := debug.SetMemoryLimit(-1); got != want || err != nil {
			t.Errorf("with GOMEMLIMIT=%s: got %d and %v, want %d", setting, got, err, want)
		}
	}
}
