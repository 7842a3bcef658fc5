// Command wasmpipe runs log and event pipelines whose filters and outputs are WASM modules.
package main

import (
	"os"

	"github.com/wasmpipe/wasmpipe/runtime/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:], os.Stdin, os.Stdout, os.Stderr)) }
