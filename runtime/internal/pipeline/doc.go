// Package pipeline runs events from inputs through a queue to workers. A worker
// takes a batch, filters it, delivers it to each output and settles it; worker.go
// is that path. The package knows nothing of WASM or HCL.
//
// Its invariants, which the seeded simulation in the tests checks:
//
//  1. Every batch is settled exactly once, through its settlement. Whoever still has
//     work to do for the batch holds a share, and the last share tells the inputs.
//  2. An input is told that an event is safe only after every output that the event
//     is bound for has delivered it, or has it in a persisted buffer, or a filter has
//     dropped it, or a dead letter of it is on disk.
//  3. An event reaches only outputs whose conditions it meets. One that comes back after a
//     reload or from a dead letter finds its plugin by Stage.Key, and is checked again.
//  4. A call that a reload or a stop cuts short is undone, and is not held against its events.
//  5. A plugin that is not threadsafe has one instance, which gets batches in queue order.
//  6. No plugin instance is held while a worker waits for room for dead letters.
//
// An output with a buffer gets its events from senders (sender.go). Workers only push them
// to the buffer (buffer_push.go), which holds a share of their batch until they are safe.
//
// Reloads (reload.go, handover.go) and replays (replay.go) stand beside the plain path.
// Both bring events back through resume.go.
package pipeline
