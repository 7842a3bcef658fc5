package service

import (
	"context"
	"errors"
	"time"

	"github.com/rs/zerolog"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/problem"
)

// errNotNow refuses effects and waits outside a batch, so that checking a configuration is quick and changes nothing.
var errNotNow = errors.New("a plugin cannot wait or write while it is configured or closed")

func log(s *Session, r request) error {
	levels := [...]zerolog.Level{
		abi.LevelDebug: zerolog.DebugLevel, abi.LevelInfo: zerolog.InfoLevel,
		abi.LevelWarn: zerolog.WarnLevel, abi.LevelError: zerolog.ErrorLevel,
	}
	level := levels[min(uint64(r.int()), uint64(abi.LevelError))]
	s.plugin.Log.WithLevel(level).Msg(r.reason())
	return nil
}

func addToCounter(s *Session, r request) error {
	name := r.view()
	amount := r.int()
	if s.plugin.Counters == nil {
		return nil
	}
	return refused(s.plugin.Counters.Add(name, amount))
}

var droppedByDestination = problem.Kind{
	Code: "dropped_by_destination", Unit: "events",
	Summary: "the destination took a request, but dropped some of its events without saying which",
	Advice:  "read its reason, and mend the events or the destination's limits",
}

func reportLoss(s *Session, r request) error {
	events := r.int()
	reason := r.reason()
	if s.isIdle() {
		return errNotNow
	}
	s.plugin.Author.Problems.Lose(droppedByDestination, min(events, int64(s.call.Given)), reason)
	return nil
}

func clock(s *Session, _ request) error {
	s.reply.Int(s.plugin.Now().UnixNano())
	return nil
}

func sleep(s *Session, r request) error {
	d := time.Duration(r.int())
	if s.isIdle() {
		return errNotNow
	}
	if d <= 0 || s.plugin.SkipsSleep || s.ctx.Err() != nil {
		s.noteInterruption()
		return context.Cause(s.ctx)
	}
	return s.wait(func() error {
		timer := time.NewTimer(min(d, maxWaiting-s.waited))
		defer timer.Stop()
		select {
		case <-timer.C:
			return nil
		case <-s.ctx.Done():
			return context.Cause(s.ctx)
		}
	})
}
