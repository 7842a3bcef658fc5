package limits

import (
	"runtime/debug"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// MaxReusedBuffer is the size of the largest buffer for a batch that is kept for the next. It leaves room for how a buffer of 4 MiB has grown.
// Keeping a larger one would hold on to the memory that one unusual batch took.
const MaxReusedBuffer = 6 << 20

// heapShare is the part of a container's memory that is for Go's heap. Guests' memories and compiled code are outside it.
const heapShare = 0.75

// SetMemoryLimit gives the garbage collector a limit that follows from the container's, if
// there is one and GOMEMLIMIT is not set. It fails on systems without control groups.
func SetMemoryLimit() error { return setMemoryLimit(memlimit.FromCgroup) }

func setMemoryLimit(containerLimit memlimit.Provider) error {
	_, err := memlimit.Set(memlimit.WithProvider(containerLimit), memlimit.WithRatio(heapShare))
	return err
}

// UnfinishedBudget returns UnfinishedBytes, or half of the garbage collector's limit if that is less.
func UnfinishedBudget() int {
	return int(min(UnfinishedBytes, debug.SetMemoryLimit(-1)/2))
}
