package abi

import "unsafe"

// For WASM, Go turns encoding/binary into an operation for each byte. WASM itself is
// little-endian and allows unaligned access.

func loadWord(b []byte) uint32 { return *(*uint32)(unsafe.Pointer((*[4]byte)(b))) }

func storeWord(b []byte, word uint32) { *(*uint32)(unsafe.Pointer((*[4]byte)(b))) = word }
