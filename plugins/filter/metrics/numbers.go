package metrics

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"time"
)

const (
	sampleSize = 1028
	// decay makes a sample stand for about the last five minutes.
	decay = 0.015
)

// numbers describes all that a timer was given, and keeps a sample that favours the recent ones.
type numbers struct {
	count             int64
	least, most, mean float64
	// squares is the sum of the squared distances from the mean.
	squares float64
	// sample is a heap, with the lowest priority first.
	sample []sampled
}

type sampled struct{ priority, value float64 }

func (n *numbers) add(value float64, now time.Time) {
	if n.count == 0 {
		n.least = value
		n.most = value
	}
	n.count++
	n.least = min(n.least, value)
	n.most = max(n.most, value)
	distance := value - n.mean
	n.mean += distance / float64(n.count)
	n.squares += distance * (value - n.mean)
	// This is the logarithm of the priority in forward decay, and so never overflows.
	n.keep(sampled{decay*float64(now.Unix()) + rand.ExpFloat64(), value})
}

func (n *numbers) keep(s sampled) {
	if len(n.sample) < sampleSize {
		n.sample = append(n.sample, s)
		if len(n.sample) == sampleSize {
			// A sorted list is a heap.
			slices.SortFunc(n.sample, func(a, b sampled) int { return cmp.Compare(a.priority, b.priority) })
		}
		return
	}
	if s.priority <= n.sample[0].priority {
		return
	}
	at := 0
	for child := 1; child < sampleSize; child = 2*at + 1 {
		if child+1 < sampleSize && n.sample[child+1].priority < n.sample[child].priority {
			child++
		}
		if s.priority <= n.sample[child].priority {
			break
		}
		n.sample[at] = n.sample[child]
		at = child
	}
	n.sample[at] = s
}

func (n *numbers) deviation() float64 { return math.Sqrt(n.squares / float64(max(n.count-1, 1))) }

func (n *numbers) sorted() []float64 {
	sorted := make([]float64, len(n.sample))
	for i, s := range n.sample {
		sorted[i] = s.value
	}
	slices.Sort(sorted)
	return sorted
}

// quantile interpolates between the two nearest values.
func quantile(sorted []float64, q float64) float64 {
	rank, fraction := math.Modf(q * float64(len(sorted)+1))
	switch i := int(rank); {
	case i < 1:
		return sorted[0]
	case i >= len(sorted):
		return sorted[len(sorted)-1]
	default:
		return sorted[i-1] + fraction*(sorted[i]-sorted[i-1])
	}
}
