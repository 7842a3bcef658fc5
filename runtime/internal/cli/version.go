package cli

import (
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/version"
)

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version of wasmpipe and of its plugin ABI",
		Args:  cobra.NoArgs,
		Run: func(*cobra.Command, []string) {
			number := version.Number
			if commit, _ := version.Build(); commit != "" {
				number += fmt.Sprintf("+%.12s", commit)
			}
			fmt.Fprintf(a.stdout, "wasmpipe %s (ABI %d, %s, %s/%s)\n", number, abi.Version, runtime.Version(), runtime.GOOS, runtime.GOARCH)
		},
	}
}
