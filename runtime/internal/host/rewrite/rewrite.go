// Package rewrite bounds the time, call stack and tables of a WASM module.
package rewrite

// The injected import and helper.
const (
	Version    = 0
	TickModule = "wasmpipe:host"
	TickName   = "tick"
	RefuelName = "wasmpipe:refuel"
)

// Rewrite only validates so far.
func Rewrite(wasm []byte, validate func([]byte) error) ([]byte, error) { return wasm, validate(wasm) }
