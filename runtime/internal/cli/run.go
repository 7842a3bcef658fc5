package cli

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/wasmpipe/wasmpipe/runtime/internal/limits"
	"github.com/wasmpipe/wasmpipe/runtime/internal/node"
	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/api"
)

type runFlags struct {
	filesFlags
	api          apiFlags
	drainTimeout time.Duration
	watch, pprof bool
}

func (a *app) runCommand() *cobra.Command {
	f := &runFlags{drainTimeout: 25 * time.Second}
	c := &cobra.Command{
		Use:   "run FILE|DIR...",
		Short: "Run pipelines until their inputs end or a signal stops them",
		RunE: func(c *cobra.Command, paths []string) error {
			if err := a.followSettings(c, f); err != nil {
				return err
			}
			return a.run(f, paths)
		},
	}
	f.addTo(c)
	f.addOverridesTo(c)
	f.api.addTo(c)
	c.Flags().BoolVar(&f.pprof, "pprof", false, "serve Go's profiles on the API, under /debug/pprof/")
	c.Flags().BoolVarP(&f.watch, "watch", "r", false, "reload when a file that the pipelines are made from changes, as SIGHUP does")
	c.Flags().Func("drain-timeout", "longest `time` that a shutdown may take (default 25s)", func(text string) (err error) {
		f.drainTimeout, err = parseDuration(text, "s")
		return err
	})
	return c
}

func (a *app) run(f *runFlags, paths []string) (err error) {
	s, ignoreSignals := a.watchSignals()
	defer ignoreSignals()
	deadline := node.NewDeadline(s.stop, s.hurry, f.drainTimeout)
	// A stop turns all unfinished input into events at once. The process ends soon after, so this is never undone.
	defer context.AfterFunc(s.stop, func() { limits.CollectEagerly() })()
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)

	h := a.hostWith(watchPipe(a.stdout, func() { s.now(errStdoutClosed) }), time.Now)
	defer func() {
		if errors.Is(err, node.ErrStuck) {
			return // a plugin is still using the host
		}
		if closeErr := h.Close(); closeErr != nil {
			err = failure{errors.Join(err, closeErr)}
		}
	}()
	limits.ReleaseFilePages() // those that initializing the packages took
	assembler, err := a.assembler(&f.filesFlags, paths, h)
	if err != nil {
		return err
	}
	assembler.UsesState = true
	if f.watch {
		assembler.KeepStamps()
	}
	assembly, err := assembler.Assemble()
	if err != nil {
		return err
	}
	listener, token, err := f.api.listen()
	if err != nil {
		return err
	}
	n, err := node.Open(assembler, assembly, deadline)
	if err != nil {
		return failure{err}
	}
	if listener != nil {
		options := api.Options{Token: token, Profiling: f.pprof, CPUs: assembler.CPUs, Flags: assembler.Overrides, DataDir: assembler.State.Root()}
		server := api.Serve(listener, options, n, func(err error) { a.log.Error().Err(err).Msg("The API has stopped") })
		defer server.Close()
		defer server.AwaitPages(deadline.Draining())
		a.log.Info().Str("address", listener.Addr().String()).Msg("API listening")
	}

	hideProgress := a.showProgress(n)
	defer hideProgress()
	limits.ReleaseFilePages()
	n.Start()
	go reloadOn(s.stop, hangups, n.Reload)
	if f.watch {
		n.Watch()
	}
	err = n.Wait()
	if errors.Is(context.Cause(s.hurry), errStdoutClosed) {
		err = errors.Join(errStdoutClosed, err)
	}
	if err != nil {
		return failure{err}
	}
	return nil
}
