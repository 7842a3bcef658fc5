// Package sdk is for writing wasmpipe filters and outputs in Go.
//
// A plugin is a main package that calls RegisterFilter or RegisterOutput from
// init, built with
//
//	GOOS=wasip1 GOARCH=wasm go build -buildmode=c-shared -o name.wasm
//
// An instance runs one call at a time, so nothing here is safe for goroutines.
// Values read from events, statuses and Matches are views of a buffer that the next
// batch reuses: copy what you keep, as Value.String and Keep do. All else is yours to
// keep, such as files, documents, digests and responses, and anything got while configuring.
package sdk
