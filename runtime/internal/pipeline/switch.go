package pipeline

import (
	"context"
	"slices"

	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/plugin"
)

// step is one worker's filter or switch.
type step interface {
	// run returns the events that go on, in a slice that is good until the next run.
	run(ctx context.Context, events []*event.Event) []*event.Event
}

type steps []step

// run visits every step even with no events, since each may have a turn to pass on or something to flush.
func (all steps) run(ctx context.Context, events []*event.Event) []*event.Event {
	for _, s := range all {
		events = s.run(ctx, events)
	}
	return events
}

// switchStep sends each event down the first branch that takes it, and joins them again in their order.
type switchStep struct {
	pass      *pass
	branches  []*branch
	unmatched *CaseStats

	// Buffers that are reused from batch to batch.
	// open are the branches that may take an event of the batch.
	open          []*branch
	outerOrders   []int32
	joined, spare []*event.Event
}

type branch struct {
	// when is nil for the branch that takes everything else.
	when   func(*event.Event) bool
	screen *screen
	steps  steps
	stats  *CaseStats
	// outputs stand directly in the branch, and get the events that come out of it.
	outputs []*output
	events  []*event.Event

	// streaks belong to the filters in the branch, at any depth.
	streaks []*failureStreak
	// takesTurns says that one of those filters has a shared instance, whose turn every batch must take.
	takesTurns bool
}

// noteFilter is told of each filter in the branch, at any depth.
func (b *branch) noteFilter(stage *sharedStage) {
	b.streaks = append(b.streaks, &stage.failures)
	b.takesTurns = b.takesTurns || stage.shared != nil
}

// skip stands in for running the branch with no events, when all go around it.
func (b *branch) skip() {
	for _, streak := range b.streaks {
		streak.end()
	}
}

func (s *switchStep) run(ctx context.Context, events []*event.Event) []*event.Event {
	s.findOpen(events)
	if len(s.open) == 0 && !slices.ContainsFunc(s.branches, s.needsEveryBatch) {
		for _, b := range s.branches {
			b.skip()
		}
		s.unmatched.add(len(events))
		return events
	}

	s.divide(events)
	s.unmatched.add(len(s.joined))
	defer s.pass.census.forget()
	for _, b := range s.branches {
		elsewhere := len(events) - len(b.events)
		if len(b.events) == 0 && elsewhere > 0 && !s.needsEveryBatch(b) {
			b.skip()
			continue
		}
		b.stats.add(len(b.events))
		s.pass.census.forget()
		s.pass.inOtherBranches += elsewhere
		out := b.steps.run(ctx, b.events)
		s.pass.inOtherBranches -= elsewhere
		s.pass.routes.add(out, b.outputs)
		if len(out) > 0 {
			merged := mergeBy(s.spare[:0], s.joined, out, orderOf)
			s.spare = s.joined
			s.joined = merged
		}
	}
	for _, e := range s.joined {
		if e.Order != plugin.NoRecord {
			e.Order = s.outerOrders[e.Order]
		}
	}
	return s.joined
}

func (s *switchStep) findOpen(events []*event.Event) {
	s.open = s.open[:0]
	for _, b := range s.branches {
		if !s.pass.census.rulesOut(b.screen, events) {
			s.open = append(s.open, b)
		}
	}
}

// needsEveryBatch reports whether a branch must run even with no events.
func (s *switchStep) needsEveryBatch(b *branch) bool {
	return b.takesTurns || s.pass.purpose != plugin.Process
}

// divide numbers the events for the join, and gives each to its branch. Those that no branch takes are joined already.
func (s *switchStep) divide(events []*event.Event) {
	s.outerOrders = s.outerOrders[:0]
	s.joined = s.joined[:0]
	for _, b := range s.branches {
		b.events = b.events[:0]
	}
	for i, e := range events {
		s.outerOrders = append(s.outerOrders, e.Order)
		e.Order = int32(i)
		if chosen := firstTaking(s.open, e); chosen >= 0 {
			b := s.open[chosen]
			b.events = append(b.events, e)
		} else {
			s.joined = append(s.joined, e)
		}
	}
}

// choose returns the index of the branch that takes an event, or -1.
func (s *switchStep) choose(e *event.Event) int { return firstTaking(s.branches, e) }

func firstTaking(branches []*branch, e *event.Event) int {
	for i, b := range branches {
		if b.when == nil || b.when(e) {
			return i
		}
	}
	return -1
}

func orderOf(e *event.Event) int32 { return e.Order }

// mergeBy appends two sorted lists to merged as one.
func mergeBy(merged, a, b []*event.Event, place func(*event.Event) int32) []*event.Event {
	for len(a) > 0 && len(b) > 0 {
		if place(a[0]) <= place(b[0]) {
			merged = append(merged, a[0])
			a = a[1:]
		} else {
			merged = append(merged, b[0])
			b = b[1:]
		}
	}
	return append(append(merged, a...), b...)
}
