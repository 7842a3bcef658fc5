package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/wasmpipe/wasmpipe/runtime/internal/node"
)

func (a *app) bufferCommand() *cobra.Command {
	var f filesFlags
	var only string
	var request node.LetterRequest
	replay := &cobra.Command{
		Use:   "replay FILE|DIR...",
		Short: "Send the events of a persisted buffer whose output is gone to another output",
		RunE: func(_ *cobra.Command, paths []string) (err error) {
			if request.Buffer == "" || request.Plugin == "" {
				return errors.New("name the buffer with --from, as the log does, and the output's id with --to")
			}
			h := a.newHost()
			defer func() { err = errors.Join(err, h.Close()) }()
			assembler, err := a.assembler(&f, paths, h)
			if err != nil {
				return err
			}
			pipelines, err := pipelineNames(assembler, only)
			if err != nil {
				return err
			}
			pipelines = slices.DeleteFunc(pipelines, func(name string) bool {
				_, missing := os.Stat(filepath.Join(assembler.State.Buffers(name), request.Buffer))
				return missing != nil
			})
			if len(pipelines) == 0 {
				return fmt.Errorf("%s has no buffer %q; name the same files and --data-dir as for run", assembler.State, request.Buffer)
			}
			if len(pipelines) > 1 {
				return fmt.Errorf("the pipelines %q each have a buffer %q; choose one with --pipeline", pipelines, request.Buffer)
			}
			if err := a.handleLetters(assembler, pipelines[0], request); err != nil {
				return failure{err}
			}
			return nil
		},
	}
	f.addTo(replay)
	replay.Flags().StringVar(&only, "pipeline", "", "the pipeline's `name`, if several have such a buffer")
	replay.Flags().StringVar(&request.Buffer, "from", "", "the buffer's `name`, which is that of its folder")
	replay.Flags().StringVar(&request.Plugin, "to", "", "the `id` of the output")
	return group("buffer", "Work with outputs' persisted buffers, also beside a running process", replay)
}
