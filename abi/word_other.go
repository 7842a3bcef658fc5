//go:build !wasm

package abi

import "encoding/binary"

func loadWord(b []byte) uint32 { return binary.LittleEndian.Uint32(b) }

func storeWord(b []byte, word uint32) { binary.LittleEndian.PutUint32(b, word) }
