// Package sdk is for writing wasmpipe filters and outputs in Go.
//
// A plugin is a main package that calls RegisterFilter or RegisterOutput from
// init, built with
//
//	GOOS=wasip1 GOARCH=wasm go build -buildmode=c-shared -o name.wasm
//
// An instance runs one call at a time, so nothing here is safe for goroutines.
// Values read from events, and results of services, are views of buffers that
// the next call reuses: copy what you keep, as Value.String and Keep do.
package sdk
