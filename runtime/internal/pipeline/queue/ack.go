package queue

import "sync/atomic"

// chunkAck calls a chunk's Done when every piece of the chunk has finished, with
// the first error among them. A nil chunkAck stands for a chunk without a Done.
type chunkAck struct {
	done     func(error)
	pending  atomic.Int64
	firstErr atomic.Pointer[error]
}

// newChunkAck starts with one piece pending, which Push finishes when it has admitted
// the whole chunk. A Push that fails leaves it pending, so that Done is never called.
func newChunkAck(done func(error)) *chunkAck {
	if done == nil {
		return nil
	}
	a := &chunkAck{done: done}
	a.pending.Store(1)
	return a
}

func (a *chunkAck) addPiece() {
	if a != nil {
		a.pending.Add(1)
	}
}

func (a *chunkAck) finishPiece(err error) {
	if a == nil {
		return
	}
	if err != nil {
		failure := err // a copy, so that only a failure allocates
		a.firstErr.CompareAndSwap(nil, &failure)
	}
	if a.pending.Add(-1) > 0 {
		return
	}
	if first := a.firstErr.Load(); first != nil {
		err = *first
	}
	a.done(err)
}
