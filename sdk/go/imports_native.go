//go:build !wasm

package sdk

import (
	"unsafe"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/sdk/go/internal/native"
)

// In a native build, the package plugintest carries the imports and exports to a host.

func init() { native.Export = runExport }

func runExport(name string, args []uint32) uint32 {
	switch name {
	case abi.ExportManifest:
		answerManifest()
	case abi.ExportConfigure:
		return uint32(configure(args[0]))
	case abi.ExportProcess:
		process(args[0], args[1], args[2])
	case abi.ExportFlush:
		flush(args[0], args[1] != 0)
	case abi.ExportClose:
		closePlugin(args[0])
	}
	return 0
}

func nativeHost() native.Imports {
	if native.Host == nil {
		panic("sdk: this needs wasmpipe as its host; build with GOOS=wasip1 GOARCH=wasm, or run the plugin with the package plugintest")
	}
	return native.Host
}

func importReceive(into unsafe.Pointer) {
	pending := nativeHost().Pending()
	copy(unsafe.Slice((*byte)(into), len(pending)), pending)
}

func importAnswer(data unsafe.Pointer, size uint32) {
	nativeHost().Answer(unsafe.Slice((*byte)(data), size))
}

func importCall(name string, request unsafe.Pointer, size uint32) int32 {
	return nativeHost().Call(name, unsafe.Slice((*byte)(request), size))
}
