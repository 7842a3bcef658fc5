package sdk

import (
	"unsafe"

	"github.com/wasmpipe/wasmpipe/abi"
)

// Filter works on a batch. An event counts as matched, and so gets the filter's
// add_field, add_tag and the like, unless the filter says otherwise.
type Filter func(*Batch)

// EachEvent makes a Filter of a function that works on one event.
func EachEvent(filter func(Event)) Filter {
	return func(b *Batch) {
		for i := range b.count {
			filter(Event{i})
		}
	}
}

// Batch is the events of one call.
type Batch struct {
	count   uint32
	emitted uint32
	table   Table
}

var batch Batch

func (b *Batch) begin(count uint32) { b.count, b.emitted = count, 0 }

// Len returns the number of events passed to the call.
func (b *Batch) Len() int { return int(b.count) }

// Event returns the event at i.
func (b *Batch) Event(i int) Event { return Event{uint32(i)} }

// All stands for every event passed to the call: one edit of it changes them
// all. It cannot be read or cloned.
func (b *Batch) All() Event { return Event{abi.AllEvents} }

// Emit adds a new event, which has only a timestamp, at the end of the batch.
func (b *Batch) Emit() Event { return b.All().Emit() }

// Holding tells the host how many events' worth of state the filter keeps, so
// that it can report what a trap loses.
func (b *Batch) Holding(events int) {
	b.All().edit(abi.OpHolding)
	edits.Int(int64(events))
}

// Event is one event of the current call. Edits apply in order. One that cannot
// be made, such as a field beneath a string, fails the event, and a failed or
// dropped event ignores later edits.
type Event struct{ index uint32 }

// Index returns the event's place in the batch, which is its row in a Table.
func (e Event) Index() int { return int(e.index) }

// Get returns a value that Setup.Read asked for, as it was when the call began.
func (e Event) Get(column Column) Value { return batch.table.Get(int(e.index), column) }

func (e Event) edit(op abi.Op) { edits.Word(abi.Edit(op, e.index)) }

func (e Event) editField(op abi.Op, field *Field) {
	edits.Word(abi.Edit(op, e.index))
	if field.form == compiled {
		edits.Handle(field.handle)
	} else {
		field.appendTo(&edits)
	}
}

// Set sets a field, creating objects on the way. A Missing value changes nothing.
func (e Event) Set(field Field, v Value) { e.assign(abi.OpSet, &field, v.Kind, v.Data) }

// SetString sets a field to a string.
func (e Event) SetString(field Field, text string) { e.assign(abi.OpSet, &field, String, view(text)) }

// SetInt sets a field to a whole number.
func (e Event) SetInt(field Field, n int64) {
	e.assign(abi.OpSet, &field, abi.Int, (*[8]byte)(unsafe.Pointer(&n))[:])
}

// SetFloat sets a field to a number.
func (e Event) SetFloat(field Field, f float64) {
	e.editField(abi.OpSet, &field)
	edits.Float(f)
}

// SetBool sets a field to true or false.
func (e Event) SetBool(field Field, truth bool) {
	e.editField(abi.OpSet, &field)
	edits.Bool(truth)
}

// SetFrom sets a field to another field's value, a template's text or an expression's result, without reading it.
func (e Event) SetFrom(field Field, source Source) {
	e.editField(abi.OpSet, &field)
	source.appendTo(&edits)
}

// Add sets an absent field, and otherwise makes it an array that ends in v.
func (e Event) Add(field Field, v Value) { e.assign(abi.OpAdd, &field, v.Kind, v.Data) }

// Merge sets each member of an object beneath a field, which may be the Root. Objects that are
// there already keep their other members. A plugin that uses it lists abi.FeatureMerge in Info.Features.
func (e Event) Merge(field Field, object Value) { e.assign(abi.OpMerge, &field, Object, object.Data) }

// Remove deletes a field.
func (e Event) Remove(field Field) { e.editField(abi.OpRemove, &field) }

// Rename moves a field, if it is there.
func (e Event) Rename(from, to Field) {
	e.editField(abi.OpRename, &from)
	to.appendTo(&edits)
}

// Tag adds a tag unless the event has it.
func (e Event) Tag(tag string) {
	e.edit(abi.OpTag)
	edits.String(tag)
}

// Untag removes a tag.
func (e Event) Untag(tag string) {
	e.edit(abi.OpUntag)
	edits.String(tag)
}

// Drop discards the event.
func (e Event) Drop() { e.edit(abi.OpDrop) }

// Unmatched says that the filter did not apply to the event.
func (e Event) Unmatched() { e.edit(abi.OpUnmatched) }

// Matched undoes Unmatched.
func (e Event) Matched() { e.edit(abi.OpMatched) }

// Decorate applies the filter's add_field, add_tag and the like now, instead of after the call.
func (e Event) Decorate() { e.edit(abi.OpDecorate) }

// Fail says that the filter could not do its work. See Setup.TagFailures.
func (e Event) Fail(reason string) {
	e.edit(abi.OpFail)
	edits.String(reason)
}

// Retry says that the filter may be able to do its work later. The event's edits are undone, and
// it is offered again under the filter's retry block, while the rest of its batch waits.
func (e Event) Retry(reason string) {
	e.edit(abi.OpRetryable)
	edits.String(reason)
}

// Clone adds a copy of the event, as edited so far, after it. The copy cannot be read.
func (e Event) Clone() Event { return e.emit(abi.OpClone) }

// Emit adds a new event, which has only a timestamp, after this one. It cannot be read.
func (e Event) Emit() Event { return e.emit(abi.OpEmit) }

func (e Event) emit(op abi.Op) Event {
	e.edit(op)
	batch.emitted++
	return Event{batch.count + batch.emitted - 1}
}
