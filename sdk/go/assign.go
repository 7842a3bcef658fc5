package sdk

import (
	"runtime"
	"slices"
	"unsafe"

	"github.com/wasmpipe/wasmpipe/abi"
)

const (
	shortText = 16
	pageSize  = 64 << 10
	mostHeld  = 256 << 10
)

// assign writes a Set, Add or Merge. It is most of what filters answer, and a call costs a
// Go guest as much as twenty stores, so for the usual fields it makes none.
func (e Event) assign(op abi.Op, field *Field, kind abi.Kind, data []byte) {
	const mostFraming = 6*abi.HeaderSize + shortText
	if field.form != compiled && field.form != oneKey && field.form != oneRef {
		e.editField(op, field)
		edits.Value(Value{Kind: kind, Data: data})
		return
	}
	if room := mostFraming + len(field.data) + len(data); cap(edits)-len(edits) < room {
		makeRoom(room)
	}
	start := unsafe.Pointer(unsafe.SliceData(edits))
	at := putWord(unsafe.Add(start, len(edits)), abi.Edit(op, e.index))
	if field.form != compiled {
		size := abi.HeaderSize + len(field.data)
		if field.handle != 0 {
			size += 2 * abi.HeaderSize
		}
		at = putWord(at, abi.Header(abi.Path, size))
	}
	if field.handle != 0 {
		at = putWord(putWord(at, abi.Header(abi.Handle, 4)), field.handle)
	}
	switch field.form {
	case oneKey:
		at = putBytes(putWord(at, abi.Header(abi.String, len(field.data))), field.data)
	case oneRef:
		at = putBytes(putWord(at, abi.Header(abi.Bytes, len(field.data))), field.data)
	}
	at = putBytes(putWord(at, abi.Header(kind, len(data))), data)
	edits = edits[:uintptr(at)-uintptr(start)]
}

// makeRoom sends many edits in mid-call, since a buffer that held them all could use up the guest's memory.
func makeRoom(size int) {
	if len(edits) > mostHeld {
		sendEdits()
	}
	edits = slices.Grow(edits, size)
}

func putWord(at unsafe.Pointer, word uint32) unsafe.Pointer {
	*(*uint32)(at) = word
	return unsafe.Add(at, 4)
}

func wordAt(data []byte, i int) uint32 { return *(*uint32)(unsafe.Pointer((*[4]byte)(data[i:]))) }

// putBytes moves short text as two words, where those lie within the text's own page of
// memory. The surplus lands in the room that assign leaves. In a native test, Go's pointer checks forbid that.
func putBytes(at unsafe.Pointer, data []byte) unsafe.Pointer {
	from := unsafe.Pointer(unsafe.SliceData(data))
	if runtime.GOARCH == "wasm" && uint(len(data)-1) < shortText && uintptr(from)%pageSize <= pageSize-shortText {
		*(*[2]uint64)(at) = *(*[2]uint64)(from)
	} else {
		copy(unsafe.Slice((*byte)(at), len(data)), data)
	}
	return unsafe.Add(at, len(data))
}
