package input

import (
	"sync"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/codec"
)

// idleFlusher emits the multiline event that a decoder holds while its stream is silent.
type idleFlusher struct {
	decoder *codec.Decoder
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
	if f.isWaiting = true; f.timer == nil {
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
	if f.err = f.decoder.FlushIdle(time.Now()); f.err != nil {
		return
	}
	if at, ok := f.decoder.FlushAt(); ok {
		f.timer.Reset(time.Until(at))
	}
}
