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

	mu        sync.Mutex
	isWaiting bool
	err       error
}

// during lends the decoder to the flusher while wait runs.
func (f *idleFlusher) during(wait func()) error {
	at, ok := f.decoder.FlushAt()
	if !ok {
		wait()
		return nil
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
