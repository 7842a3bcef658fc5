//go:build !wasm

package sdk

import "unsafe"

// These let plugins build natively, for editors, linters and tests of their own logic.

const needsHost = "sdk: this needs wasmpipe as its host; build with GOOS=wasip1 GOARCH=wasm"

func importReceive(unsafe.Pointer) { panic(needsHost) }

func importAnswer(unsafe.Pointer, uint32) { panic(needsHost) }

func importCall(string, unsafe.Pointer, uint32) int32 { panic(needsHost) }

// Only the WASM exports call these.
var _ = []any{answerManifest, configure, process, flush, closePlugin}
