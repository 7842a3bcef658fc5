package network

import (
	"sync"
	"sync/atomic"

	"github.com/wasmpipe/wasmpipe/runtime/internal/limits"
)

// spareBodies holds the buffers of requests that have ended, as *[]byte.
var spareBodies sync.Pool

// EmptyBody returns a buffer for a request's body, which may have no room.
func EmptyBody() []byte {
	if spare, ok := spareBodies.Get().(*[]byte); ok {
		return *spare
	}
	return nil
}

// bodyWrites counts the times that the transport began to write a request and has not finished.
// It may go on reading a body after the response has come, or the request has failed.
type bodyWrites struct{ atomic.Int32 }

// releaseBody gives the body's buffer to a later request, unless something may still read it.
func (p *Prepared) releaseBody(writes *bodyWrites) {
	body := p.asked.Body[:0]
	p.asked.Body = nil
	if cap(body) > 0 && cap(body) <= limits.MaxReusedBuffer && writes.Load() == 0 && p.client.intercept == nil {
		spareBodies.Put(&body)
	}
}
