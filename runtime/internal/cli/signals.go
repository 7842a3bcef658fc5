package cli

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"
)

var errStdoutClosed = errors.New("standard output was closed")

// shutdown says when a command is to stop, and when to give up doing so in good order.
type shutdown struct {
	stop, hurry context.Context
	// now ends both.
	now context.CancelCauseFunc
}

// watchSignals ends stop at the first SIGINT or SIGTERM, and hurry at the second.
func (a *app) watchSignals() (s shutdown, ignore func()) {
	var stop context.CancelFunc
	s.hurry, s.now = context.WithCancelCause(context.Background())
	s.stop, stop = context.WithCancel(s.hurry)
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	// Dying of a closed pipe would lose the events in memory.
	signal.Ignore(syscall.SIGPIPE)
	go func() {
		defer s.now(nil)
		received, ok := <-signals
		stop()
		if ok {
			a.log.Info().Stringer("signal", received).Msg("Stopping the inputs and draining; a second signal gives that up")
			<-signals
		}
	}()
	return s, func() {
		signal.Stop(signals)
		close(signals)
	}
}

// reloadOn calls reload for each signal, until ctx ends.
func reloadOn(ctx context.Context, hangups <-chan os.Signal, reload func()) {
	for {
		select {
		case <-hangups:
			reload()
		case <-ctx.Done():
			return
		}
	}
}
