package cli

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/wasmpipe/wasmpipe/runtime/internal/config"
	"github.com/wasmpipe/wasmpipe/runtime/internal/host"
	"github.com/wasmpipe/wasmpipe/runtime/internal/input"
	"github.com/wasmpipe/wasmpipe/runtime/internal/node/assemble"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/bus"
)

// choiceFlag is a flag that takes one of a few words.
type choiceFlag struct {
	value   *string
	choices []string
}

// choice returns a flag whose default is the first of the choices.
func choice(value *string, choices ...string) choiceFlag {
	*value = choices[0]
	return choiceFlag{value, choices}
}

func (f choiceFlag) String() string { return *f.value }

func (f choiceFlag) Type() string { return strings.Join(f.choices, "|") }

func (f choiceFlag) Set(text string) error {
	text = strings.ToLower(text)
	if !slices.Contains(f.choices, text) {
		return errors.New("use one of " + strings.Join(f.choices, ", "))
	}
	*f.value = text
	return nil
}

// completeChoices has the shell offer the choices of every such flag.
func completeChoices(c *cobra.Command) {
	c.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		if f, ok := flag.Value.(choiceFlag); ok {
			_ = c.RegisterFlagCompletionFunc(flag.Name, cobra.FixedCompletions(f.choices, cobra.ShellCompDirectiveNoFileComp))
		}
	})
	for _, child := range c.Commands() {
		completeChoices(child)
	}
}

// filesFlags are the flags of every command that reads pipeline files.
type filesFlags struct {
	vars      map[string]string
	dataDir   string
	logstash  config.Logstash
	ecs       string
	overrides assemble.Overrides
}

// addTo also makes the command take the files as its arguments.
func (f *filesFlags) addTo(c *cobra.Command) {
	f.addStatelessTo(c)
	c.Flags().StringVar(&f.dataDir, "data-dir", "", "`folder` for queues and offsets (default: $STATE_DIRECTORY, else one for these files in the user's state folder)")
}

func (f *filesFlags) addStatelessTo(c *cobra.Command) {
	c.Args = func(c *cobra.Command, args []string) error {
		if len(args) == 0 && !f.logstash.IsGiven() {
			return fmt.Errorf("name a pipeline file or a folder of them; see '%s --help'", c.CommandPath())
		}
		return nil
	}
	c.ValidArgsFunction = cobra.FixedCompletions([]string{"hcl", "conf"}, cobra.ShellCompDirectiveFilterFileExt)
	f.vars = pairsFlag(c, "var", "set a variable")
	f.addLogstashTo(c)
}

// pairsFlag returns the map that a repeated name=value flag fills.
func pairsFlag(c *cobra.Command, name, purpose string) map[string]string {
	pairs := map[string]string{}
	c.Flags().Func(name, purpose+", as `name=value`; may be repeated", func(text string) error {
		name, value, ok := strings.Cut(text, "=")
		if !ok || name == "" {
			return errors.New("write name=value")
		}
		pairs[name] = value
		return nil
	})
	return pairs
}

// addOverridesTo adds the flags that beat a pipeline's settings, also under Logstash's names.
func (f *filesFlags) addOverridesTo(c *cobra.Command) {
	o, flags := &f.overrides, c.Flags()
	flags.FuncP("workers", "w", "`number` of workers for each pipeline", between(&o.Workers, config.MaxWorkers))
	flags.FuncP("batch-size", "b", "`number` of events in a batch", between(&o.BatchSize, config.MaxBatchSize))
	flags.Func("batch-delay", "longest `time` that a batch waits to fill; a bare number is in ms", func(text string) error {
		delay, err := parseDuration(text, "ms")
		o.BatchDelay = &delay
		return err
	})
	flags.Var(choiceFlag{&o.Ordered, []string{"auto", "true", "false"}}, "ordered", "whether events must keep their order")
}

func between(value *int, most int) func(string) error {
	return func(text string) (err error) {
		if *value, err = strconv.Atoi(text); err != nil || *value < 1 || *value > most {
			return fmt.Errorf("use a whole number from 1 to %d", most)
		}
		return nil
	}
}

func parseDuration(text, bareUnit string) (time.Duration, error) {
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += bareUnit
	}
	return config.ParseDuration(text)
}

func (a *app) assembler(f *filesFlags, paths []string, h *host.Host) (*assemble.Assembler, error) {
	f.logstash.Flags = f.logstashSettings()
	state, err := assemble.FindState(cmp.Or(f.dataDir, f.logstash.ProcessSettings()["path.data"]), f.identity(paths))
	return &assemble.Assembler{
		Descriptors: a.descriptors,
		Paths:       paths, Vars: f.vars, Logstash: f.logstash, Overrides: f.overrides, Host: h, Bus: bus.New(), State: state,
		CPUs: runtime.GOMAXPROCS(0), Stdin: input.NewStdin(a.stdin), Log: a.log,
	}, err
}
