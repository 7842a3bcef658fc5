package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/wasmpipe/wasmpipe/runtime/internal/config"
	"github.com/wasmpipe/wasmpipe/runtime/internal/node"
	"github.com/wasmpipe/wasmpipe/runtime/internal/node/assemble"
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
			pipeline, err := replayingPipeline(assembler, only, request.Buffer)
			if err != nil {
				return err
			}
			if err := a.handleLetters(assembler, pipeline, request); err != nil {
				return failure{err}
			}
			return nil
		},
	}
	f.addTo(replay)
	replay.Flags().StringVar(&only, "pipeline", "", "the `name` of the output's pipeline, if it could be one of several")
	replay.Flags().StringVar(&request.Buffer, "from", "", "the buffer's `name`, which is that of its folder; PIPELINE/NAME if its pipeline is gone")
	replay.Flags().StringVar(&request.Plugin, "to", "", "the `id` of the output")
	return group("buffer", "Work with outputs' persisted buffers, also beside a running process", replay)
}

// replayingPipeline returns the name of the pipeline whose output is to get the buffer's events.
func replayingPipeline(assembler *assemble.Assembler, only, buffer string) (string, error) {
	pipelines, err := pipelineNames(assembler, only)
	if err != nil {
		return "", err
	}
	if owner, _, hasOwner := strings.Cut(buffer, "/"); hasOwner {
		c, err := assembler.Read()
		if err != nil {
			return "", err
		}
		if slices.ContainsFunc(c.Pipelines, func(p *config.Pipeline) bool { return p.Name == owner }) {
			return "", fmt.Errorf("the files still have the pipeline %q, so name its buffer alone", owner)
		}
	} else {
		pipelines = slices.DeleteFunc(pipelines, func(name string) bool {
			_, missing := os.Stat(filepath.Join(assembler.State.Buffers(name), buffer))
			return missing != nil
		})
	}
	switch len(pipelines) {
	case 0:
		return "", fmt.Errorf("no pipeline of the files has a buffer %q in %s; name the same files and --data-dir as for run, "+
			"and write PIPELINE/NAME if its pipeline is gone", buffer, assembler.State)
	case 1:
		return pipelines[0], nil
	}
	return "", fmt.Errorf("the buffer %q could go to any of the pipelines %q; choose one with --pipeline", buffer, pipelines)
}
