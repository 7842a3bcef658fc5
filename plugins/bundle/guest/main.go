// Command guest is the WASM module that holds every bundled plugin.
package main

import (
	"github.com/wasmpipe/wasmpipe/plugins/filter/drop"
	"github.com/wasmpipe/wasmpipe/plugins/output/null"
	"github.com/wasmpipe/wasmpipe/plugins/output/stdout"
)

// A module built as a library runs init, and never main.
func init() {
	drop.Register()

	null.Register()
	stdout.Register()
}

func main() {}
