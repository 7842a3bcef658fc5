package cli

import (
	"bufio"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/node"
	"github.com/wasmpipe/wasmpipe/runtime/internal/node/assemble"
	"github.com/wasmpipe/wasmpipe/runtime/internal/storage/dlq"
)

// letterJob is what a dlq command does for one pipeline.
type letterJob func(assembler *assemble.Assembler, pipeline string, request node.LetterRequest) error

func (a *app) dlqCommand() *cobra.Command {
	return group("dlq", "Work with dead letters, also beside a running process",
		a.listCommand(),
		a.letterCommand("replay", "Offer dead letters again to the plugins that failed them", a.handleLetters),
		a.letterCommand("purge", "Delete dead letters", func(assembler *assemble.Assembler, pipeline string, request node.LetterRequest) error {
			request.Purge = true
			return a.handleLetters(assembler, pipeline, request)
		}))
}

func (a *app) listCommand() *cobra.Command {
	var asSummary bool
	c := a.letterCommand("list", "Print dead letters as JSON lines", func(assembler *assemble.Assembler, pipeline string, request node.LetterRequest) error {
		if asSummary {
			return a.summarizeLetters(assembler, pipeline, request)
		}
		return a.listLetters(assembler, pipeline, request)
	})
	c.Flags().BoolVar(&asSummary, "summary", false, "print a line for each plugin and reason, with a count, newest first")
	return c
}

func (a *app) letterCommand(name, short string, job letterJob) *cobra.Command {
	var f filesFlags
	var only string
	var request node.LetterRequest
	c := &cobra.Command{Use: name + " FILE|DIR...", Short: short, RunE: func(_ *cobra.Command, paths []string) (err error) {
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
		for _, pipeline := range pipelines {
			if _, missing := os.Stat(assembler.State.DeadLetters(pipeline)); errors.Is(missing, os.ErrNotExist) {
				a.log.Info().Str("pipeline", pipeline).Str("data_dir", string(assembler.State)).
					Msg("There are no dead letters here; name the same files and --data-dir as for run")
				continue
			}
			if others, has := otherPlugins(assembler.State.DeadLetters(pipeline), request); !has && len(others) > 0 {
				a.log.Warn().Str("pipeline", pipeline).Strs("plugins_with_letters", others).Msgf("No dead letter is of the plugin %q", request.Plugin)
			}
			if failed := job(assembler, pipeline, request); failed != nil {
				err = errors.Join(err, failure{fmt.Errorf("pipeline %q: %w", pipeline, failed)})
			}
		}
		return err
	}}
	f.addTo(c)
	c.Flags().StringVar(&only, "pipeline", "", "only the pipeline of this `name`, which need no longer be in the files")
	c.Flags().StringVar(&request.Plugin, "plugin", "", "only the letters of the plugin with this `id`")
	return c
}

// otherPlugins reports whether a request picks any letter and, if not, whose the letters are.
func otherPlugins(dir string, request node.LetterRequest) (others []string, picksAny bool) {
	err := dlq.List(dir, func(l dlq.Letter) error {
		if request.Picks(&l) {
			return fs.SkipAll
		}
		if !slices.Contains(others, l.Plugin) {
			others = append(others, l.Plugin)
		}
		return nil
	})
	return others, err != nil // the job will meet any fault too, and report it
}

func pipelineNames(assembler *assemble.Assembler, only string) (names []string, err error) {
	if _, err := os.Stat(assembler.State.DeadLetters(only)); err == nil && only == filepath.Base(only) && filepath.IsLocal(only) {
		return []string{only}, nil
	}
	c, err := assembler.Read()
	if err != nil {
		return nil, err
	}
	for _, p := range c.Pipelines {
		if only == "" || only == p.Name {
			names = append(names, p.Name)
		}
	}
	if len(names) == 0 {
		return nil, fmt.Errorf("there is no pipeline %q", only)
	}
	return names, nil
}

func (a *app) listLetters(assembler *assemble.Assembler, pipeline string, request node.LetterRequest) error {
	out, arena := bufio.NewWriter(a.stdout), event.NewArena()
	isForTerminal := isTerminal(a.stdout)
	var line []byte
	err := dlq.List(assembler.State.DeadLetters(pipeline), func(l dlq.Letter) (err error) {
		if !request.Picks(&l) {
			return nil
		}
		defer arena.Reset()
		if line, err = l.AppendJSON(line[:0], arena, pipeline); err == nil {
			err = writeJSONLine(out, line, isForTerminal)
		}
		return err
	})
	return errors.Join(err, out.Flush())
}

func (a *app) summarizeLetters(assembler *assemble.Assembler, pipeline string, request node.LetterRequest) error {
	summary, err := dlq.Summarize(assembler.State.DeadLetters(pipeline), request.Picks)
	arena := event.NewArena()
	for _, group := range summary.Groups {
		if err := writeJSONLine(a.stdout, group.AppendJSON(nil, arena, pipeline), isTerminal(a.stdout)); err != nil {
			return err
		}
	}
	if summary.Omitted > 0 {
		a.log.Warn().Str("pipeline", pipeline).Int64("letters", summary.Omitted).Msg("Older groups are left out; --plugin narrows the choice")
	}
	return err
}

func (a *app) handleLetters(assembler *assemble.Assembler, pipeline string, request node.LetterRequest) error {
	s, ignoreSignals := a.watchSignals()
	defer ignoreSignals()
	answer, err := node.HandleLetters(s.stop, assembler, pipeline, request)
	if err != nil {
		return err
	}
	if answer.Error != "" && answer.Done+answer.Failed+len(answer.Refused) == 0 {
		return errors.New(answer.Error)
	}
	line := a.log.Info().Str("pipeline", pipeline)
	failedAre := "still dead letters"
	switch {
	case request.Purge:
		line.Int("purged", answer.Done).Msg("Purged dead letters")
	case request.Buffer != "":
		line.Int("replayed", answer.Done).Int("failed", answer.Failed).Msg("Replayed a buffer")
		failedAre = "still in the buffer, or dead letters"
	default:
		line.Int("replayed", answer.Done).Int("failed", answer.Failed).Msg("Replayed dead letters")
	}
	if answer.Error != "" {
		err = errors.New(answer.Error)
	}
	if answer.Failed > 0 {
		err = errors.Join(err, fmt.Errorf("%d events failed again, and are %s", answer.Failed, failedAre))
	}
	if len(answer.Refused) > 0 {
		err = errors.Join(err, errors.New("replay refused: "+answer.Refusals()))
	}
	return err
}
