package sdk

import "unsafe"

//go:wasmimport wasmpipe receive
func importReceive(into unsafe.Pointer)

//go:wasmimport wasmpipe answer
func importAnswer(data unsafe.Pointer, size uint32)

//go:wasmimport wasmpipe call
func importCall(name string, request unsafe.Pointer, size uint32) int32

//go:wasmexport wasmpipe_manifest
func exportManifest() { answerManifest() }

//go:wasmexport wasmpipe_configure
func exportConfigure(size uint32) int32 { return configure(size) }

//go:wasmexport wasmpipe_process
func exportProcess(handle, count, size uint32) { process(handle, count, size) }

//go:wasmexport wasmpipe_flush
func exportFlush(handle, final uint32) { flush(handle, final != 0) }

//go:wasmexport wasmpipe_close
func exportClose(handle uint32) { closePlugin(handle) }
