//! The events of a call, and a filter's edits.

use std::cell::Cell;

use crate::{sys, Encode, Field, Items, Value};

pub(crate) const ALL_EVENTS: u32 = 0xFF_FFFF;

/// Names a value that the plugin receives with every event. [`Setup::read`](crate::Setup::read) makes one.
#[derive(Clone, Copy, Debug)]
pub struct Column(pub(crate) usize);

/// The events of one call.
#[derive(Default)]
pub struct Batch {
    input: Vec<u8>,
    starts: Vec<usize>,
    columns: usize,
    count: u32,
    emitted: Cell<u32>,
    /// For an output, whether each event is still to be tried.
    pub(crate) pending: Vec<Cell<bool>>,
}

impl Batch {
    pub(crate) fn begin(&mut self, count: u32, size: usize, columns: usize) {
        (self.count, self.columns) = (count, columns);
        self.emitted.set(0);
        sys::receive(&mut self.input, size);
        self.starts.clear();
        let mut at = 0;
        while let Some(header) = self.input[at..].first_chunk() {
            self.starts.push(at);
            at += 4 + (u32::from_le_bytes(*header) as usize >> 4);
        }
    }

    #[inline]
    pub(crate) fn value(&self, index: u32, column: Column) -> Value<'_> {
        if index >= self.count {
            return Value::Missing;
        }
        Items(&self.input[self.starts[index as usize * self.columns + column.0]..]).take_one()
    }

    /// Returns the events that the call was given.
    pub fn events(&self) -> impl ExactSizeIterator<Item = Event<'_>> {
        (0..self.count).map(|index| Event { batch: self, index })
    }

    /// Stands for every such event: one edit of it changes them all.
    pub fn all(&self) -> Event<'_> {
        Event { batch: self, index: ALL_EVENTS }
    }

    /// Adds a new event, which has only a timestamp, at the end of the batch.
    pub fn emit(&self) -> Event<'_> {
        self.all().emit()
    }

    /// Says how many events' worth of state the filter keeps, so that the host can report what a trap loses.
    pub fn holding(&self, events: usize) {
        self.all().edit_with(Op::Holding, events);
    }
}

enum Op {
    Set = 1,
    Add,
    Remove,
    Rename,
    Tag,
    Untag,
    Drop,
    Clone,
    Emit,
    Matched,
    Unmatched,
    Fail,
    Holding,
    Retryable = 33,
}

/// One event. Edits apply in order, and one that cannot be made fails the event.
#[derive(Clone, Copy)]
pub struct Event<'a> {
    batch: &'a Batch,
    index: u32,
}

impl<'a> Event<'a> {
    /// Returns a value as it was when the call began. An emitted event has none.
    #[inline]
    pub fn get(self, column: Column) -> Value<'a> {
        self.batch.value(self.index, column)
    }

    /// Sets a field, creating objects on the way. The value may be another field or a template.
    #[inline]
    pub fn set(self, field: &Field, value: impl Encode) {
        self.edit_field(Op::Set, field, value);
    }

    /// Sets an absent field, and otherwise makes it an array that ends in the value.
    pub fn add(self, field: &Field, value: impl Encode) {
        self.edit_field(Op::Add, field, value);
    }

    /// Deletes a field.
    pub fn remove(self, field: &Field) {
        self.edit_with(Op::Remove, field);
    }

    /// Moves a field, if it is there.
    pub fn rename(self, from: &Field, to: &Field) {
        self.edit_field(Op::Rename, from, to);
    }

    /// Adds a tag unless the event has it.
    pub fn tag(self, tag: &str) {
        self.edit_with(Op::Tag, tag);
    }

    /// Removes a tag.
    pub fn untag(self, tag: &str) {
        self.edit_with(Op::Untag, tag);
    }

    /// Drops the event.
    pub fn discard(self) {
        self.edit(Op::Drop);
    }

    /// Says that the filter did not apply, so that its `add_field` and the like do not either.
    pub fn unmatched(self) {
        self.edit(Op::Unmatched);
    }

    /// Undoes `unmatched`.
    pub fn matched(self) {
        self.edit(Op::Matched);
    }

    /// Says that the filter could not do its work, so that the event meets `on_error`.
    pub fn fail(self, reason: &str) {
        self.edit_with(Op::Fail, reason);
    }

    /// Says that the filter may be able to do its work later. The event is offered again as it came, under the `retry` block.
    pub fn retry(self, reason: &str) {
        self.edit_with(Op::Retryable, reason);
    }

    /// Adds a copy of the event, as edited so far, after it.
    pub fn duplicate(self) -> Event<'a> {
        self.add_event(Op::Clone)
    }

    /// Adds a new event, which has only a timestamp, after this one.
    pub fn emit(self) -> Event<'a> {
        self.add_event(Op::Emit)
    }

    fn add_event(self, op: Op) -> Event<'a> {
        self.edit(op);
        let earlier = self.batch.emitted.replace(self.batch.emitted.get() + 1);
        Event { index: self.batch.count + earlier, ..self }
    }

    #[inline]
    fn edit(self, op: Op) {
        sys::edit(self.index, op as u8, |_| {});
    }

    fn edit_with(self, op: Op, operand: impl Encode) {
        sys::edit(self.index, op as u8, |out| operand.encode(out));
    }

    #[inline]
    fn edit_field(self, op: Op, field: &Field, operand: impl Encode) {
        sys::edit(self.index, op as u8, |out| {
            field.encode(out);
            operand.encode(out);
        });
    }
}
