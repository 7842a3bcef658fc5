// Package wasmpipe carries the SDKs and starter plugins into the binary, for
// wasmpipe plugin new. It is here only because go:embed cannot reach a parent
// folder, and is not an API.
package wasmpipe

import "embed"

// Sources has the files under their paths in the repository.
//
//go:embed abi/*.go abi/SPEC.md sdk/c/*.h sdk/rust/Cargo.toml sdk/rust/src
//go:embed sdk/go/*.go sdk/go/internal/*/*.go sdk/go/plugintest/*.go internal/testpipe/*.go
//go:embed sdk/assemblyscript/*.ts sdk/assemblyscript/*.mjs sdk/assemblyscript/asconfig.json sdk/assemblyscript/imports sdk/assemblyscript/lib
//go:embed examples/*/starter/go/*.go examples/*/starter/c/*.c examples/*/starter/rust/Cargo.toml examples/*/starter/rust/src
//go:embed examples/*/starter/assemblyscript/*.ts examples/*/starter/assemblyscript/asconfig.json
var Sources embed.FS
