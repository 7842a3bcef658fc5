package cli

import (
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/wasmpipe/wasmpipe/internal/testpipe"
	"github.com/wasmpipe/wasmpipe/runtime/internal/cli/pluginhost"
)

func (a *app) pluginHostCommand() *cobra.Command {
	var protocol int
	var printsPath bool
	c := &cobra.Command{
		Use:    "host --protocol VERSION",
		Short:  "Serve a Go plugin under go test, through standard input and output",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			if printsPath {
				path, err := os.Executable()
				fmt.Fprint(a.stdout, path)
				return err
			}
			if protocol != testpipe.Version {
				return fmt.Errorf("this command is for the Go SDK's package plugintest, with version %d of its protocol, not %d", testpipe.Version, protocol)
			}
			if _, isChosen := os.LookupEnv("TZ"); !isChosen {
				time.Local = time.UTC // so that a test passes on every machine or on none
			}
			if err := pluginhost.Serve(a.stdin, a.stdout); err != nil {
				return failure{err}
			}
			return nil
		},
	}
	c.Flags().IntVar(&protocol, "protocol", 0, "`version` of the protocol that the test speaks")
	c.Flags().BoolVar(&printsPath, "print-path", false, "only print where this program is, for a test that started it with go run")
	return c
}
