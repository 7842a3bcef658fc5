package cli

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/wasmpipe/wasmpipe/runtime/internal/api"
	"github.com/wasmpipe/wasmpipe/runtime/internal/node"
)

type runFlags struct {
	filesFlags
	api          apiFlags
	drainTimeout time.Duration
}

func (a *app) runCommand() *cobra.Command {
	f := &runFlags{drainTimeout: 25 * time.Second}
	c := &cobra.Command{
		Use:   "run FILE|DIR...",
		Short: "Run pipelines until their inputs end or a signal stops them",
		RunE:  func(_ *cobra.Command, paths []string) error { return a.run(f, paths) },
	}
	f.addTo(c)
	f.addOverridesTo(c)
	f.api.addTo(c)
	c.Flags().Func("drain-timeout", "longest `time` that a shutdown may take (default 25s)", func(text string) (err error) {
		f.drainTimeout, err = parseDuration(text, "s")
		return err
	})
	return c
}

func (a *app) run(f *runFlags, paths []string) (err error) {
	stop, hurry, ignoreSignals := a.watchSignals()
	defer ignoreSignals()

	h := a.newHost()
	defer func() {
		if closeErr := h.Close(); closeErr != nil {
			err = failure{errors.Join(err, closeErr)}
		}
	}()
	assembler, err := a.assembler(&f.filesFlags, paths, h)
	if err != nil {
		return err
	}
	assembly, err := assembler.Assemble()
	if err != nil {
		return err
	}

	listener, token, err := f.api.listen()
	if err != nil {
		return err
	}
	if listener != nil {
		defer listener.Close()
	}
	n, err := node.Open(assembler, assembly)
	if err != nil {
		return failure{err}
	}
	if listener != nil {
		server := api.Serve(listener, token, n, func(err error) { a.log.Error().Err(err).Msg("The API has stopped") })
		defer server.Close()
		a.log.Info().Str("address", listener.Addr().String()).Msg("API listening")
	}

	started, hideProgress := time.Now(), a.showProgress(n)
	err = n.Run(stop, hurry, f.drainTimeout)
	hideProgress()
	n.LogSummary(time.Since(started))
	if err != nil {
		return failure{err}
	}
	return nil
}

// watchSignals returns contexts that end at the first and the second SIGINT or SIGTERM.
func (a *app) watchSignals() (first, second context.Context, ignore func()) {
	first, endFirst := context.WithCancel(context.Background())
	second, endSecond := context.WithCancel(context.Background())
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		defer endSecond()
		defer endFirst()
		if received, ok := <-signals; ok {
			a.log.Info().Stringer("signal", received).Msg("Stopping the inputs and draining; a second signal gives that up")
			endFirst()
			<-signals
		}
	}()
	return first, second, func() {
		signal.Stop(signals)
		close(signals)
	}
}
