package service

import "errors"

var errNoPolicy = errors.New("the retry policy may change at any time, so ask for it while delivering")

func retryDelay(s *Session, r request) error {
	if s.isIdle() {
		return errNoPolicy
	}
	s.reply.Int(int64(s.call.Attempts.Policy().Delay(int(r.int()))))
	return nil
}

func retryRetryable(s *Session, r request) error {
	if s.isIdle() {
		return errNoPolicy
	}
	s.reply.Bool(s.call.Attempts.Policy().Retryable(int(r.int())))
	return nil
}

// retryWait is bounded by the policy's count, and so is not held to maxWaiting.
func retryWait(s *Session, _ request) error {
	again := false
	if !s.isIdle() {
		s.clock.Uncharged(func() { again = s.call.Attempts.Wait(s.ctx) })
	}
	if again {
		s.waited, s.traffic = 0, traffic{}
	} else {
		s.noteInterruption()
	}
	s.reply.Bool(again)
	return nil
}
