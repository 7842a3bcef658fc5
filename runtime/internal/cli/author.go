package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/cli/scaffold"
	"github.com/wasmpipe/wasmpipe/runtime/internal/cli/toolchain"
	"github.com/wasmpipe/wasmpipe/runtime/internal/cli/verify"
)

func (a *app) pluginNewCommand() *cobra.Command {
	var language, kind string
	c := &cobra.Command{
		Use:   "new NAME --lang LANGUAGE",
		Short: "Make a folder with a plugin's source, the SDK, a pipeline and a test",
		Args:  cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			if language == "" {
				return errors.New("choose a language: --lang " + strings.Join(scaffold.Languages, "|"))
			}
			dir := filepath.Clean(args[0])
			p := scaffold.Plugin{Name: filepath.Base(dir), Language: language, Kind: abi.PluginKind(kind)}
			if err := p.Create(dir); err != nil {
				return err
			}
			fmt.Fprintf(a.stdout, "Made the %s %s. Edit %s, and then:\n  wasmpipe plugin build %[4]s\n  wasmpipe test %[4]s\n  echo hello | wasmpipe run %[4]s\n",
				kind, p.Name, filepath.Join(dir, p.Source()), dir)
			return nil
		},
	}
	c.Flags().Var(choiceFlag{&language, scaffold.Languages}, "lang", "language of the source")
	c.Flags().Var(choice(&kind, string(abi.Filter), string(abi.Output)), "kind", "kind of plugin")
	return c
}

func (a *app) pluginBuildCommand() *cobra.Command {
	var module string
	c := &cobra.Command{
		Use:   "build [DIR]",
		Short: "Compile a plugin's folder to DIR/NAME.wasm with its language's toolchain",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(c *cobra.Command, args []string) error {
			dir := cmp.Or(strings.Join(args, ""), ".")
			absolute, err := filepath.Abs(dir)
			if err == nil {
				_, err = os.ReadDir(dir)
			}
			if err != nil {
				return err
			}
			module = cmp.Or(module, filepath.Join(dir, filepath.Base(absolute)+".wasm"))
			if err := toolchain.Build(c.Context(), dir, module, a.stderr); err != nil {
				return failure{err}
			}
			if others, _ := fs.Glob(os.DirFS(dir), "*.wasm"); !c.Flags().Changed("output") && len(others) > 1 {
				a.log.Warn().Strs("modules", others).Msgf("Only %s, after the folder, was built; check which one your pipeline names", filepath.Base(module))
			}
			return a.describeBuilt(module)
		},
	}
	c.Flags().StringVarP(&module, "output", "o", "", "`file` to write instead")
	return c
}

// describeBuilt loads the module, so that a fault in its manifest shows now.
func (a *app) describeBuilt(module string) error {
	plugins, err := a.catalog(module)
	if err != nil {
		return failure{err}
	}
	var names []string
	for _, p := range plugins {
		names = append(names, fmt.Sprintf("%s %q", p.Kind, p.Name))
	}
	fmt.Fprintf(a.stdout, "Built %s: %s\n", module, strings.Join(names, ", "))
	return nil
}

func (a *app) pluginVerifyCommand() *cobra.Command {
	var s verify.Settings
	c := &cobra.Command{
		Use:               "verify FILE.wasm",
		Short:             "Check that a module keeps to the ABI, and measure its speed",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: cobra.FixedCompletions([]string{"wasm"}, cobra.ShellCompDirectiveFilterFileExt),
		RunE: func(_ *cobra.Command, args []string) error {
			s.Module, s.NewHost, s.Log = args[0], a.hostWith, zerolog.Nop()
			if a.logLevel == "debug" {
				s.Log = a.log
			}
			findings, err := verify.Run(s)
			if err != nil {
				return err
			}
			a.printFindings(findings)
			if slices.ContainsFunc(findings, func(f verify.Finding) bool { return f.Grade == verify.Failed }) {
				return failure{errors.New(s.Module + " does not pass")}
			}
			return nil
		},
	}
	s.Options = pairsFlag(c, "option", "set a plugin's option to text or JSON")
	c.Flags().StringVar(&s.Plugin, "plugin", "", "check only the plugin of this `name`")
	c.Flags().StringVar(&s.Events, "events", "", "`file` of JSON lines or text to use as the ordinary events")
	return c
}

func (a *app) printFindings(findings []verify.Finding) {
	table, subject := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0), ""
	defer table.Flush()
	for _, f := range findings {
		if f.Subject != subject {
			subject = f.Subject
			fmt.Fprintln(table, printable(subject))
		}
		lines := strings.Split(f.Detail, "\n")
		fmt.Fprintf(table, "  %s\t%s\t%s\n", f.Grade, f.Check, printable(lines[0]))
		for _, line := range lines[1:] {
			fmt.Fprintf(table, "\t\t%s\n", printable(line))
		}
	}
}
