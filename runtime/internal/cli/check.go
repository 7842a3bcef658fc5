package cli

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/wasmpipe/wasmpipe/runtime/internal/host"
	"github.com/wasmpipe/wasmpipe/runtime/internal/node/assemble"
)

func (a *app) checkCommand() *cobra.Command {
	f := new(filesFlags)
	c := &cobra.Command{
		Use:   "check FILE|DIR...",
		Short: "Check pipeline files, and list what each plugin is granted",
		RunE:  func(_ *cobra.Command, paths []string) error { return a.check(f, paths) },
	}
	f.addTo(c)
	f.addOverridesTo(c)
	return c
}

func (a *app) check(f *filesFlags, paths []string) error {
	h := a.newHost()
	defer h.Close()
	// Checking stores nothing, so it can do without a data folder.
	assembler, _ := a.assembler(f, paths, h)
	assembly, err := assembler.Check()
	if err != nil {
		return err
	}
	defer assembly.Close()
	for _, p := range assembly.Pipelines {
		a.describePipeline(p)
	}
	fmt.Fprintln(a.stdout, "Configuration OK")
	return nil
}

func (a *app) describePipeline(p *assemble.Pipeline) {
	d := p.Definition
	fmt.Fprintf(a.stdout, "pipeline %s: workers %d, batch size %d, batch delay %v\n", d.Name, p.WorkerPlan.Workers, d.BatchSize, d.BatchDelay)
	if p.WorkerPlan.Notice != "" {
		fmt.Fprintf(a.stdout, "  %s\n", p.WorkerPlan.Notice)
	}
	table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	defer table.Flush()
	for _, in := range d.Inputs {
		fmt.Fprintf(table, "  input\t%s\tbuilt in\n", in.ID)
	}
	for _, stage := range d.Stages() {
		access := "built in"
		if plugin, ok := stage.Plugin.(*host.Plugin); ok {
			access = describeAccess(plugin.Access())
		}
		fmt.Fprintf(table, "  %s\t%s\t%s\n", stage.Kind, stage.ID, access)
	}
}

func describeAccess(access []string) string {
	if len(access) == 0 {
		return "no grants"
	}
	return "may " + strings.Join(access, "; ")
}
