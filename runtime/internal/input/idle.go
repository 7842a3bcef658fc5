package input

import (
	"sync"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/codec"
)

// idleFlusher emits the multiline event that a decoder holds while its stream is silent.
type idleFlusher struct {
	decoder *codec.Decoder
	// flushed, if set, is called after each flush, while the flusher still has the decoder.
	flushed func()
	timer   *time.Timer
	// delay puts off the flush that was due at delayed.
	delay   time.Duration
	delayed time.Time

	mu        sync.Mutex
	isWaiting bool
	err       error
}

// postpone puts off the next flush by a time in which the stream was not read, and so could not show that it goes on.
func (f *idleFlusher) postpone(by time.Duration) {
	if at, _ := f.decoder.FlushAt(); !at.Equal(f.delayed) {
		f.delayed = at
		f.delay = 0
	}
	f.delay += by
}

// during lends the decoder to the flusher while wait runs.
func (f *idleFlusher) during(wait func()) error {
	at, ok := f.decoder.FlushAt()
	if !ok {
		wait()
		return nil
	}
	if at.Equal(f.delayed) {
		at = at.Add(f.delay)
	}
	f.mu.Lock()
	f.isWaiting = true
	if f.timer == nil {
		f.timer = time.AfterFunc(time.Until(at), f.flush)
	} else {
		f.timer.Reset(time.Until(at))
	}
	f.mu.Unlock()
	wait()
	f.mu.Lock()
	defer f.mu.Unlock()
	f.isWaiting = false
	f.timer.Stop()
	return f.err
}

func (f *idleFlusher) flush() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.isWaiting {
		return
	}
	f.err = f.decoder.FlushIdle(time.Now())
	if f.err != nil {
		return
	}
	if f.flushed != nil {
		f.flushed()
	}
	if at, ok := f.decoder.FlushAt(); ok {
		f.timer.Reset(time.Until(at))
	}
}
