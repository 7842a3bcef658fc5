package sandbox

import (
	"fmt"
	"reflect"

	"github.com/tetratelabs/wazero/api"
)

// MaxStack is the highest limit on a call stack. wazero has a ceiling of its own a little above it.
const MaxStack = 32 << 20

const stackMessage = "the call stack is exhausted"

// nativeStack is the memory in which wazero keeps the frames of one exported function's calls.
//
// It is measured, because an estimate from the code is far too high for a large function, such as
// the main loop of an interpreter. wazero has no call for it, so this reads a private field.
type nativeStack struct{ slice reflect.Value }

func nativeStackOf(f api.Function) nativeStack {
	return nativeStack{reflect.ValueOf(f).Elem().FieldByName("stack")}
}

// check returns a fault once the frames are sure to have taken more than limit.
// wazero doubles the stack whenever it is full, so they have filled half of it.
func (s nativeStack) check(limit int64) *Fault {
	if int64(s.slice.Len()/2) <= limit {
		return nil
	}
	return &Fault{Cause: Stack, Message: fmt.Sprintf("%s at its limit of %s", stackMessage, mebibytes(uint64(limit)))}
}
