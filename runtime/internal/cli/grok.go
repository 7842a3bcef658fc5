package cli

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/wasmpipe/wasmpipe/runtime/internal/codec"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/problem"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
	"github.com/wasmpipe/wasmpipe/runtime/internal/text/grok"
	"github.com/wasmpipe/wasmpipe/runtime/internal/text/regex"
)

func (a *app) grokCommand() *cobra.Command {
	var dirs []string
	var ecs, fieldNames string
	c := &cobra.Command{
		Use:   "grok PATTERN [FILE]",
		Short: "Try a grok pattern on each line of a file, or of standard input",
		Long:  "Prints each line's captures as JSON or, where it does not match, how far the pattern got. The exit status is 1 if any line does not match.",
		Args:  cobra.RangeArgs(1, 2),
		RunE: func(_ *cobra.Command, args []string) error {
			library := grok.NewLibrary()
			if fieldNames == "logstash" {
				library.UseLogstashNames(ecs != "disabled")
			} else if ecs != "disabled" {
				library.UseECS()
			}
			for _, dir := range dirs {
				if err := library.LoadPath(dir); err != nil {
					return fmt.Errorf("--patterns-dir: %w", err)
				}
			}
			compiled, err := library.Compile(args[0], grok.Options{})
			if err != nil {
				return err
			}
			trial := &grokTrial{source: args[0], pattern: compiled, diagnoser: grok.Diagnoser{Library: library}, arena: event.NewArena(), out: bufio.NewWriter(a.stdout)}
			return a.tryGrok(trial, args[1:])
		},
	}
	c.Flags().StringArrayVar(&dirs, "patterns-dir", nil, "a pattern file, or a folder of them")
	c.Flags().Var(choice(&ecs, "disabled", "v1", "v8"), "ecs-compatibility", "whether the bundled patterns give ECS names")
	c.Flags().Var(choice(&fieldNames, "wasmpipe", "logstash"), "field-names", "whose field names the bundled patterns give")
	return c
}

func (a *app) tryGrok(t *grokTrial, paths []string) error {
	lines := a.stdin
	if len(paths) > 0 && paths[0] != "-" {
		file, err := os.Open(paths[0])
		if err != nil {
			return err
		}
		defer file.Close()
		lines = file
	}
	decoding, err := codec.NewDecoding(nil, a.log, nil)
	if err != nil {
		return err
	}
	decoding.Problems = new(problem.List).For("", "", a.log)
	decoder := decoding.NewDecoder(&record.Source{}, t.take)
	_, err = io.Copy(decoder, lines)
	if err = errors.Join(err, decoder.Finish()); err != nil {
		return failure{err}
	}
	if t.failures > 0 {
		return failure{fmt.Errorf("%d of %d lines do not match", t.failures, t.lines)}
	}
	return nil
}

type grokTrial struct {
	source    string
	pattern   *grok.Pattern
	matcher   regex.Matcher
	diagnoser grok.Diagnoser
	arena     *event.Arena
	out       *bufio.Writer

	lines, failures int
}

func (t *grokTrial) take(c *record.Chunk) error {
	for _, r := range c.Records {
		t.lines++
		line := event.View(c.Data[r.Start:r.End])
		result := t.matcher.Find(t.pattern.Regexp, line, 0, regex.DefaultBudget(len(line)))
		if result == regex.Match {
			t.printCaptures(line)
			continue
		}
		t.failures++
		if result == regex.OutOfSteps {
			fmt.Fprintf(t.out, "line %d: gave up, as the filter would with _groktimeout; anchor the pattern, or use fewer of DATA and GREEDYDATA\n", t.lines)
		} else {
			t.printFailure(line, t.diagnoser.Diagnose(t.source, line))
		}
	}
	return t.out.Flush()
}

func (t *grokTrial) printCaptures(line string) {
	defer t.arena.Reset()
	e, spans := t.arena.New(event.Null()), t.matcher.Spans()
	e.Remove(event.Path{event.KeyTimestamp})
	for _, c := range t.pattern.Captures {
		if start, end := spans[2*c.Group], spans[2*c.Group+1]; end > start || start >= 0 && c.Type != grok.String {
			path, _ := event.AppendPath(nil, c.Field)
			if err := e.Add(path, c.Type.Convert(t.arena, line[start:end])); err != nil {
				fmt.Fprintf(t.out, "line %d: %v\n", t.lines, err)
			}
		}
	}
	fmt.Fprintf(t.out, "%s\n", e.AppendJSON(nil))
}

func (t *grokTrial) printFailure(line string, f grok.Failure) {
	const shown = 60
	before, after := []rune(line[:f.End]), []rune(line[f.End:])
	fmt.Fprintf(t.out, "line %d: no match at column %d: expected %s", t.lines, len(before)+1, describePart(f.Part))
	if len(f.Within) > 0 {
		fmt.Fprintf(t.out, " in %s", strings.Join(f.Within, " > "))
	}
	if len(before) > shown {
		before = append([]rune("..."), before[len(before)-shown:]...)
	}
	if len(after) > shown {
		after = append(after[:shown], []rune("...")...)
	}
	fmt.Fprintf(t.out, "\n  %s\n  %s^\n", printable(string(before)+string(after)), strings.Repeat(" ", len(before)))
}

func describePart(part string) string {
	if strings.HasPrefix(part, "%{") {
		return part
	}
	return "'" + part + "'"
}
