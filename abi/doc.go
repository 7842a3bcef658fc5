// Package abi is the contract between wasmpipe and its plugins: the value
// encoding, the edit stream, the service names and the manifest. SPEC.md
// describes the same contract for any language.
//
// Guests link this package, so it must stay free of heavy imports.
package abi

// Version is the newest ABI that this package describes.
const Version = 1

// ImportModule is the module name of the three functions a guest imports.
const ImportModule = "wasmpipe"

// Functions that a guest exports. The last three are optional.
const (
	ExportManifest  = "wasmpipe_manifest"
	ExportConfigure = "wasmpipe_configure"
	ExportProcess   = "wasmpipe_process"
	ExportFlush     = "wasmpipe_flush"
	ExportClose     = "wasmpipe_close"
	ExportTest      = "wasmpipe_test"
)
