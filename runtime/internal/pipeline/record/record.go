// Package record is what inputs hand to a queue: events that are framed but not
// yet parsed. Workers do the parsing, so that it runs in parallel and the
// result is warm in their caches.
package record

import (
	"context"
	"errors"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event/decorate"
)

// Format says how a record becomes an event.
type Format uint8

const (
	// Text becomes the event's message.
	Text Format = iota
	// JSON is parsed by event.Arena.NewJSON, which keeps what is not a JSON object as the message.
	JSON
	// Stored was written by event.Event.AppendStored.
	Stored
)

// Record is one event's place in the Data of its Chunk. Those bytes are valid UTF-8.
type Record struct {
	Start, End uint32
	// Offset is the event's position in its file or partition. In an output's buffer, where events
	// have that in their metadata, it is the size from event.Event.AppendSealed, or 0 if that is not known.
	Offset int64
	Format Format
}

// Source is what the events of one stream share. It must not change once pushed.
type Source struct {
	Origin event.Origin
	// Decorations are the input's tags and add_field, or nil.
	Decorations *decorate.Decorations
	// Replayable says that events which are never acknowledged can be had again,
	// so that a shutdown need not dead-letter them.
	Replayable bool
	// Conditions, for the events in an output's buffer, stands for the conditions that they met on their way there.
	Conditions string
}

// Chunk is a run of events from one source. Records are in the order of their
// place in Data and do not overlap; bytes between them are ignored.
type Chunk struct {
	Source  *Source
	Data    []byte
	Records []Record
	// Done, if set, is called once, from any goroutine, and must not block: with
	// nil when every event is safe, and otherwise with the reason. Chunks may
	// finish out of order. It is not called if Push returns an error.
	Done func(error)
	// Received is when the events arrived. The zero time means now.
	Received time.Time
	// Urgent says that a sender is waiting for Done.
	Urgent bool
	// MaxWait, if above zero, is how long Push may wait before admitting anything.
	MaxWait time.Duration
}

// Append copies one event into the chunk.
func (c *Chunk) Append(format Format, text []byte, offset int64) {
	start := len(c.Data)
	c.Data = append(c.Data, text...)
	c.Records = append(c.Records, Record{Start: uint32(start), End: uint32(len(c.Data)), Offset: offset, Format: format})
}

// AppendBuilt adds the JSON object that build appends to the chunk's data.
func (c *Chunk) AppendBuilt(offset int64, build func(data []byte) []byte) {
	start := len(c.Data)
	c.Data = build(c.Data)
	c.Records = append(c.Records, Record{Start: uint32(start), End: uint32(len(c.Data)), Offset: offset, Format: JSON})
}

// AppendStored copies an event, with its metadata, into the chunk.
func (c *Chunk) AppendStored(e *event.Event) {
	start := len(c.Data)
	c.Data = e.AppendStored(c.Data)
	c.Records = append(c.Records, Record{Start: uint32(start), End: uint32(len(c.Data)), Format: Stored})
}

// AppendSealed is AppendStored for an output's buffer, whose senders need not parse the event.
func (c *Chunk) AppendSealed(e *event.Event) {
	start := len(c.Data)
	var jsonSize int
	c.Data, jsonSize = e.AppendSealed(c.Data)
	c.Records = append(c.Records, Record{Start: uint32(start), End: uint32(len(c.Data)), Offset: int64(jsonSize), Format: Stored})
}

// Reset empties the chunk and keeps its buffers and settings.
func (c *Chunk) Reset() { c.Data, c.Records = c.Data[:0], c.Records[:0] }

var (
	// ErrFull says that the queue stayed full for a chunk's MaxWait, and took none of it.
	ErrFull = errors.New("the queue is full")
	// ErrRetired is the cause of an input's context when a reload has replaced or removed it.
	ErrRetired = errors.New("a reload has taken the input out")
	// ErrAbandoned says that the pipeline stopped before the events were safe.
	ErrAbandoned = errors.New("the pipeline stopped before the events were delivered")
	// ErrOutputLost says that what an output wrote was lost before it was synced, so that its events must be sent again.
	ErrOutputLost = errors.New("a failed sync lost what an output had written")
)

// Sink takes an input's events. Its methods may be called from any goroutine.
type Sink interface {
	// Push copies the chunk into the queue, blocking while that is full; the
	// caller may then reuse it. It takes no context, because events that have been
	// read must go somewhere: the pipeline unblocks it when a shutdown runs out of time.
	Push(c *Chunk) error
	// SyncOutputs makes durable what outputs have written to files. An input
	// calls it before it saves a position that covers acknowledged events. After
	// an error it may try again. An error that wraps ErrOutputLost lasts: the input
	// must fail, so that the next start resumes from the position that was saved.
	SyncOutputs() error
	// Hurry says that the input can go no further until its events are safe. Until end is called, no batch waits to fill.
	Hurry() (end func())
	// Abandoned is closed when a stop gives up. From then on Push returns ErrAbandoned,
	// and an input reads nothing more, reports what it leaves unread, and returns.
	Abandoned() <-chan struct{}
}

// Input is a source of events.
type Input interface {
	// Open acquires what can fail at start, such as sockets and saved state.
	Open() error
	// Run pushes events until the source ends or ctx does, and then pushes what
	// it has read but still holds. An error ends the process with a failure.
	Run(ctx context.Context, sink Sink) error
	// Close follows a successful Open, after Run has returned and every chunk is done.
	Close() error
}
