// Command wasmpipe runs log and event pipelines whose filters and outputs are WASM modules.
package main

import (
	"os"
	"runtime/debug"

	"github.com/wasmpipe/wasmpipe/runtime/internal/cli"
)

func main() {
	// Go ends a panic with status 2, which here means a bad configuration and so is not restarted. This makes it die by a signal.
	debug.SetTraceback("crash")
	os.Exit(cli.Main(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
