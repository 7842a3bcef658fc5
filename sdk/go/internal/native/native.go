// Package native joins the SDK to plugintest in a native build, where there are
// no WASM imports and exports to do so.
package native

// Imports are the ABI's three imports.
type Imports interface {
	// Pending returns the bytes that receive copies.
	Pending() []byte
	Answer(data []byte)
	Call(service string, request []byte) int32
}

var (
	// Host serves the export that is running, and is nil otherwise.
	Host Imports
	// Export runs one of the SDK's exports. The SDK sets it.
	Export func(name string, args []uint32) uint32
)
