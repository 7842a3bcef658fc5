package sdk

import (
	"unsafe"

	"github.com/wasmpipe/wasmpipe/abi"
)

// Status is how one job went.
type Status = abi.Status

// The statuses; see abi.Status.
const (
	StatusOK           = abi.StatusOK
	StatusNoMatch      = abi.StatusNoMatch
	StatusMissing      = abi.StatusMissing
	StatusWrongType    = abi.StatusWrongType
	StatusTimeout      = abi.StatusTimeout
	StatusUnassignable = abi.StatusUnassignable
)

// Jobs is a list of subjects for a service to work on in one call, each for an
// event. The zero Jobs is empty.
type Jobs struct {
	everyEvent bool
	events     []uint32
	subjects   abi.Buffer
}

// AllOf returns one job for each event of whichever batch it is used in, whose
// subject is source. The subjects never pass through the guest.
func AllOf(source Source) *Jobs {
	jobs := &Jobs{everyEvent: true}
	source.appendTo(&jobs.subjects)
	return jobs
}

// Reset empties the list.
func (j *Jobs) Reset() { j.everyEvent, j.events, j.subjects = false, j.events[:0], j.subjects[:0] }

// Add appends a job whose subject is v.
func (j *Jobs) Add(e Event, v Value) {
	j.events = append(j.events, e.index)
	j.subjects.Value(v)
}

// AddFrom appends a job whose subject is source in e.
func (j *Jobs) AddFrom(e Event, source Source) {
	j.events = append(j.events, e.index)
	source.appendTo(&j.subjects)
}

// Len returns the number of jobs.
func (j *Jobs) Len() int {
	if j.everyEvent {
		return batch.Len()
	}
	return len(j.events)
}

// Event returns the event of the job at i.
func (j *Jobs) Event(i int) Event {
	if j.everyEvent {
		return Event{uint32(i)}
	}
	return Event{j.events[i]}
}

func (j *Jobs) appendTo(b *abi.Buffer) {
	if j.everyEvent {
		b.Null()
		*b = append(*b, j.subjects...)
		return
	}
	b.Value(Value{Kind: abi.Bytes, Data: reinterpret[byte](j.events)})
	b.Value(Value{Kind: abi.Array, Data: j.subjects})
}

func (r *results) statuses() []Status { return reinterpret[Status](r.next().Data) }

// reinterpret views memory as another type. WASM is little-endian, as the ABI
// is, and allows unaligned access.
func reinterpret[To, From any](from []From) []To {
	size := uintptr(len(from)) * unsafe.Sizeof(*new(From))
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(from))), size/unsafe.Sizeof(*new(To)))
}
