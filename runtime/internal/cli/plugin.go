package cli

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/cli/reference"
	"github.com/wasmpipe/wasmpipe/runtime/internal/codec"
	"github.com/wasmpipe/wasmpipe/runtime/internal/node/assemble"
)

func (a *app) pluginCommand() *cobra.Command {
	return group("plugin", "Look at plugins, and make them",
		a.pluginListCommand(), a.pluginShowCommand(), a.pluginNewCommand(), a.pluginBuildCommand(), a.pluginVerifyCommand(), a.pluginHostCommand())
}

func (a *app) pluginListCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "list [FILE.wasm]",
		Short: "List the plugins that come with wasmpipe, or those of a module",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			plugins, err := a.catalog(strings.Join(args, ""))
			if err != nil {
				return err
			}
			table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
			fmt.Fprintln(table, "KIND\tNAME\tTHREADSAFE\tSUMMARY")
			for _, p := range plugins {
				fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", p.Kind, p.Name, threadsafety(p), printable(p.Summary))
			}
			return table.Flush()
		},
	}
}

func (a *app) pluginShowCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "show NAME|FILE.wasm",
		Short: "Show the options of a plugin that comes with wasmpipe, or of a module's plugins",
		Args:  cobra.ExactArgs(1),
		RunE:  func(_ *cobra.Command, args []string) error { return a.showPlugins(args[0]) },
		ValidArgsFunction: func(*cobra.Command, []string, string) (names []string, _ cobra.ShellCompDirective) {
			plugins, _ := a.catalog("")
			for _, p := range plugins {
				names = append(names, p.Name)
			}
			return names, cobra.ShellCompDirectiveDefault
		},
	}
}

// catalog returns the plugins of a module or, for an empty path, all that come with wasmpipe.
func (a *app) catalog(path string) ([]abi.Plugin, error) {
	h := a.newHost()
	defer h.Close()
	if path != "" {
		module, err := assemble.LoadModule(h, path, "")
		if err != nil {
			return nil, err
		}
		return module.Manifest.Plugins, nil
	}
	bundled, err := assemble.Bundled(h)
	return slices.Concat(asKind("input", assemble.InputSchemas()), bundled.Plugins,
		asKind("input codec", codec.InputSchemas()), asKind("output codec", codec.OutputSchemas())), err
}

func asKind(kind abi.PluginKind, plugins []abi.Plugin) []abi.Plugin {
	for i := range plugins {
		plugins[i].Kind = kind
	}
	return plugins
}

func threadsafety(p abi.Plugin) string {
	if p.Kind != abi.Filter && p.Kind != abi.Output {
		return "-"
	}
	return fmt.Sprint(p.Threadsafe)
}

func (a *app) showPlugins(nameOrPath string) error {
	path := ""
	if strings.ContainsAny(nameOrPath, `./\`) {
		path = nameOrPath
	}
	plugins, err := a.catalog(path)
	if err != nil {
		return err
	}
	plugins = slices.DeleteFunc(plugins, func(p abi.Plugin) bool { return path == "" && p.Name != nameOrPath })
	if len(plugins) == 0 {
		return fmt.Errorf("no plugin is named %q; see 'wasmpipe plugin list'", nameOrPath)
	}
	for i, p := range plugins {
		if i > 0 {
			fmt.Fprintln(a.stdout)
		}
		a.showPlugin(p)
	}
	return nil
}

func (a *app) showPlugin(p abi.Plugin) {
	fmt.Fprintln(a.stdout, strings.TrimSpace(fmt.Sprintf("%s %q %s", p.Kind, p.Name, printable(p.Version))))
	fmt.Fprintf(a.stdout, "  %s\n", printable(p.Summary))
	if safety := threadsafety(p); safety != "-" {
		fmt.Fprintf(a.stdout, "  threadsafe: %s\n", safety)
	}
	for _, option := range p.Options {
		fmt.Fprintf(a.stdout, "\n  %s (%s)\n", option.Name, printable(strings.Join(reference.Facts(option), ", ")))
		if option.Description != "" {
			fmt.Fprintf(a.stdout, "      %s\n", printable(option.Description))
		}
	}
	if len(p.Unsupported) > 0 {
		fmt.Fprintf(a.stdout, "\n  Not supported: %s\n", printable(strings.Join(slices.Sorted(maps.Keys(p.Unsupported)), ", ")))
	}
}

// printable keeps text from a manifest or a log from steering the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}
