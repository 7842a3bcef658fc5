package sdk

import (
	"encoding/binary"
	"slices"
	"unsafe"

	"github.com/wasmpipe/wasmpipe/abi"
)

// The buffers of the current call. They are globals because an instance has one
// thread, and a Go guest reaches a global faster than a field.
var (
	edits    abi.Buffer // not yet sent
	request  abi.Buffer
	received []byte // what the host has sent in this call; views of it stay valid as it grows
)

func beginCall() { edits, received = edits[:0], received[:0] }

// receive fetches the size bytes that the host has waiting.
func receive(size int) []byte {
	if size == 0 {
		return nil
	}
	if cap(received)-len(received) < size {
		received = make([]byte, 0, max(size, 2*cap(received)))
	}
	start := len(received)
	received = received[:start+size]
	importReceive(unsafe.Pointer(&received[start]))
	return received[start : start+size : start+size]
}

// sendEdits has the host apply the edits so far.
func sendEdits() {
	if len(edits) > 0 {
		importAnswer(unsafe.Pointer(&edits[0]), uint32(len(edits)))
		edits = edits[:0]
	}
}

func newRequest() *abi.Buffer {
	request = request[:0]
	return &request
}

// results is a service's reply, read from the front.
type results []byte

func (r *results) next() Value {
	v, rest, _ := abi.Next(*r)
	*r = rest
	return v
}

func (r *results) handle() uint32 { return handleOf(r.next()) }

func handleOf(v Value) uint32 { return binary.LittleEndian.Uint32(v.Data) }

func (r *results) int() int64 {
	n, _ := r.next().Int()
	return n
}

// Error is a service's failure.
type Error struct {
	Message string
	Code    abi.Failure
}

func (e *Error) Error() string { return e.Message }

// receiveOwned is receive into memory that no later call reuses.
func receiveOwned(size int) []byte {
	if size == 0 {
		return nil
	}
	data := make([]byte, size)
	importReceive(unsafe.Pointer(&data[0]))
	return data
}

// latest holds the reply of the last lookup.
var latest []byte

// receiveLatest is receive into memory that the next such call reuses, so that a batch's lookups take little.
func receiveLatest(size int) []byte {
	latest = slices.Grow(latest[:0], size)[:size]
	if size > 0 {
		importReceive(unsafe.Pointer(&latest[0]))
	}
	return latest
}

// call sends the request to a service, which sees the edits made so far. The reply lasts until the plugin returns.
func call(service string) (results, error) { return callWith(service, receive) }

// callOwned is call for a reply that the plugin may keep.
func callOwned(service string) (results, error) { return callWith(service, receiveOwned) }

func callWith(service string, receive func(size int) []byte) (results, error) {
	sendEdits()
	size := importCall(service, unsafe.Pointer(unsafe.SliceData(request)), uint32(len(request)))
	if size < 0 {
		reply := results(receive(int(^size)))
		return nil, &Error{reply.next().String(), abi.Failure(reply.int())}
	}
	return receive(int(size)), nil
}

// mustCall is for services that fail only when misused.
func mustCall(service string) results { return mustCallWith(service, receive) }

func mustCallWith(service string, receive func(size int) []byte) results {
	reply, err := callWith(service, receive)
	if err != nil {
		panic(service + ": " + err.Error())
	}
	return reply
}

func view(text string) []byte { return unsafe.Slice(unsafe.StringData(text), len(text)) }
