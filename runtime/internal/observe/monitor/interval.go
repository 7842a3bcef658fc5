package monitor

import (
	"slices"
	"time"
)

// Interval is what happened between two snapshots. Counters are differences, and all else is as at the end.
type Interval struct {
	Snapshot
	Length time.Duration
	// QueuedEvents and QueuedBytes are the queue's growth.
	QueuedEvents, QueuedBytes int64
}

// TotalsSince is Since without the plugins.
func (s *Snapshot) TotalsSince(then *Snapshot) *Interval {
	v := &Interval{*s, s.At.Sub(then.At), s.Queue.Events - then.Queue.Events, s.Queue.Bytes - then.Queue.Bytes}
	v.In, v.Filtered, v.Out, v.DeadLettered = s.In-then.In, s.Filtered-then.Filtered, s.Out-then.Out, s.DeadLettered-then.DeadLettered
	v.Busy, v.Pushing, v.WorkerTime, v.CPU = s.Busy-then.Busy, s.Pushing-then.Pushing, s.WorkerTime-then.WorkerTime, s.CPU-then.CPU
	v.Awaiting -= then.Awaiting
	// A reload that removes a plugin takes its counts out of these sums.
	v.Delivered = max(s.Delivered-then.Delivered, 0)
	v.Dropped = max(s.Dropped-then.Dropped, 0)
	v.Inputs, v.Stages = nil, nil
	return v
}

// Since counts a plugin that came after then from zero.
func (s *Snapshot) Since(then *Snapshot) *Interval {
	v := s.TotalsSince(then)
	v.Inputs, v.Stages = slices.Clone(s.Inputs), slices.Clone(s.Stages)
	v.Tallies = s.Tallies.since(then.Tallies)
	for i := range v.Inputs {
		in := &v.Inputs[i]
		if at := slices.IndexFunc(then.Inputs, func(old Input) bool { return old.ID == in.ID && old.Name == in.Name }); at >= 0 {
			old := then.Inputs[at]
			in.Out, in.Truncated, in.Pushing = in.Out-old.Out, in.Truncated-old.Truncated, in.Pushing-old.Pushing
		}
	}
	for i := range v.Stages {
		stage := &v.Stages[i]
		if i < len(then.Stages) && then.Stages[i].Live == stage.Live {
			stage.subtract(&then.Stages[i])
		} else if at := slices.IndexFunc(then.Stages, func(old Stage) bool { return old.Live == stage.Live }); at >= 0 {
			stage.subtract(&then.Stages[at])
		}
	}
	return v
}

func (s *Stage) subtract(old *Stage) {
	s.In, s.Out, s.Emitted, s.Dropped = s.In-old.In, s.Out-old.Out, s.Emitted-old.Emitted, s.Dropped-old.Dropped
	s.Failed, s.DeadLettered, s.Retries = s.Failed-old.Failed, s.DeadLettered-old.DeadLettered, s.Retries-old.Retries
	s.Faults, s.Timeouts, s.DeadLetterWait = s.Faults-old.Faults, s.Timeouts-old.Timeouts, s.DeadLetterWait-old.DeadLetterWait
	s.Busy, s.Waiting, s.BackingOff, s.Queueing = s.Busy-old.Busy, s.Waiting-old.Waiting, s.BackingOff-old.BackingOff, s.Queueing-old.Queueing
	s.Buffering -= old.Buffering
	s.Rejected -= old.Rejected
}

// Rate returns a count for each second.
func (v *Interval) Rate(count int64) float64 {
	return float64(count) / max(v.Length, time.Microsecond).Seconds()
}

// Concurrency returns how many things were going on at once, on average, to add up to spent.
func (v *Interval) Concurrency(spent time.Duration) float64 {
	return v.Rate(int64(spent)) / float64(time.Second)
}

// Share returns spent as a share of all the workers' time.
func (v *Interval) Share(spent time.Duration) float64 {
	return min(float64(spent)/float64(max(v.WorkerTime, 1)), 1)
}
