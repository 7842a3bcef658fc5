package service

import (
	"errors"

	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/retry"
)

var errNoPolicy = errors.New("the retry policy may change at any time, so ask for it while working on events")

// policy returns the plugin's retry policy, or the default one in a call that cannot be retried.
func (s *Session) policy() *retry.Policy {
	if s.call.Attempts == nil {
		return new(retry.Default())
	}
	return s.call.Attempts.Policy()
}

func retryDelay(s *Session, r request) error {
	if s.isIdle() {
		return errNoPolicy
	}
	s.reply.Int(int64(s.policy().Delay(int(r.int()))))
	return nil
}

func retryRetryable(s *Session, r request) error {
	if s.isIdle() {
		return errNoPolicy
	}
	s.reply.Bool(s.policy().Retryable(int(r.int())))
	return nil
}

// retryWait is bounded by the policy's count, and so is not held to maxWaiting.
func retryWait(s *Session, _ request) error {
	again := false
	if s.call.Attempts != nil {
		s.clock.Uncharged(func() { again = s.call.Attempts.Wait(s.ctx) })
	}
	if again {
		s.waited = 0
		s.traffic = traffic{}
	} else {
		s.noteInterruption()
	}
	s.reply.Bool(again)
	return nil
}

func batchID(s *Session, r request) error {
	if s.isIdle() {
		return errNotNow
	}
	chosen := s.selection(r.next())
	s.spend(chosen.count * editWork)
	events := make([]*event.Event, chosen.count)
	for i := range events {
		events[i] = s.call.Events[chosen.at(i)]
	}
	return s.wait(func() error {
		id, err := s.call.Batch.Of(events)
		s.reply.String(id)
		return err
	})
}
