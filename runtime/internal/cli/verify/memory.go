package verify

import (
	"fmt"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/plugin"
)

const (
	firstRound   = 16
	leastBatches = 2048
	memoryTime   = 4 * time.Second
	flushEvery   = 64
	// settlingBytes is more than a garbage-collected guest grows before it first collects.
	settlingBytes = 16 << 20
)

// checkMemory runs rounds of batches, each as long as all earlier ones together. A leak grows in every round, while a cache or a heap levels off.
func (r *runner) checkMemory() (Grade, string) {
	started := time.Now()
	initial := r.memory()
	batches := 0
	growingRounds := 0
	for end := firstRound; time.Since(started) < memoryTime; end *= 2 {
		before := r.memory()
		for ; batches < end; batches++ {
			err := r.processOrdinary(batches * batchSize)
			if err == nil && batches%flushEvery == 0 {
				err = r.process(plugin.Flush, nil)
			}
			if err != nil {
				return Failed, fmt.Sprintf("in batch %d, after reaching %s: %v", batches+1, mebibytes(before), err)
			}
		}
		growingRounds++
		if r.memory() == before {
			growingRounds = 0
		}
		if growingRounds == 0 && batches >= leastBatches || growingRounds >= 4 && r.memory()-initial > settlingBytes {
			break
		}
	}
	growth := fmt.Sprintf("from %s to %s over %d batches", mebibytes(initial), mebibytes(r.memory()), batches)
	switch {
	case growingRounds < 3 || r.memory()-initial < settlingBytes/2:
		return Passed, fmt.Sprintf("%s after %d batches", mebibytes(r.memory()), batches)
	case r.traits.Threadsafe && r.memory()-initial > settlingBytes:
		return Failed, "it leaks: " + growth + ", and still growing"
	}
	return Warning, "it grew " + growth + ", and had not stopped"
}

func mebibytes(bytes int64) string { return fmt.Sprintf("%.1f MiB", float64(bytes)/(1<<20)) }
