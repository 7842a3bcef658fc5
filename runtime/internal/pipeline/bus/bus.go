// Package bus joins the pipelines of one process: an output named pipeline sends
// to an input named pipeline, with acknowledgements and backpressure carried across.
package bus

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event/decorate"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
)

// Name is the name of both the input and the output.
const Name = "pipeline"

// InputSchema describes the input.
func InputSchema() abi.Plugin {
	return abi.Plugin{Name: Name, Summary: "Receives events from other pipelines of this process.", Options: []abi.Option{
		{Name: "address", Type: abi.TypeString, Required: true, Description: "The name that others send to."},
	}}
}

// OutputSchema describes the output.
func OutputSchema() abi.Plugin {
	return abi.Plugin{Name: Name, Kind: abi.Output, Threadsafe: true, Summary: "Sends events to other pipelines of this process.", Options: []abi.Option{
		{Name: "send_to", Type: abi.ListOf(abi.TypeString), Required: true, Description: "The addresses of pipeline inputs. Each gets every event."},
	}}
}

// Bus knows who receives and who sends at each address. It is safe for concurrent use.
type Bus struct {
	mu        sync.Mutex
	changed   chan struct{} // closed and replaced at every change
	receivers map[string]*receiver
	senders   map[any][]string
}

// New returns a bus with no address.
func New() *Bus {
	return &Bus{changed: make(chan struct{}), receivers: map[string]*receiver{}, senders: map[any][]string{}}
}

func (b *Bus) change(alter func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	alter()
	close(b.changed)
	b.changed = make(chan struct{})
}

// await returns once holds, which runs under the lock, does, or false if stop is closed first.
func (b *Bus) await(stop <-chan struct{}, holds func() bool) bool {
	for {
		b.mu.Lock()
		ok := holds()
		changed := b.changed
		b.mu.Unlock()
		if ok {
			return true
		}
		select {
		case <-changed:
		case <-stop:
			return false
		}
	}
}

// SetSender says where a sender may send from now on. An input runs for as long
// as anyone may send to it, which makes a shutdown go from upstream to downstream.
func (b *Bus) SetSender(sender any, addresses []string) {
	b.change(func() {
		b.senders[sender] = addresses
		if len(addresses) == 0 {
			delete(b.senders, sender)
		}
	})
}

func (b *Bus) hasSender(address string) bool {
	for _, addresses := range b.senders {
		if slices.Contains(addresses, address) {
			return true
		}
	}
	return false
}

// receiver is the input at one address.
type receiver struct {
	bus     *Bus
	address string
	source  record.Source
	sink    record.Sink
	pushes  sync.WaitGroup
}

// Input returns the input that receives at address.
func (b *Bus) Input(address string, decorations *decorate.Decorations) record.Input {
	// The sender keeps its events until they are acknowledged.
	return &receiver{bus: b, address: address, source: record.Source{Decorations: decorations, Replayable: true}}
}

func (r *receiver) Claims() []record.Claim {
	return []record.Claim{{Kind: record.BusAddress, Name: r.address}}
}

func (*receiver) Open() error  { return nil }
func (*receiver) Close() error { return nil }

func (r *receiver) Run(ctx context.Context, sink record.Sink) error {
	b := r.bus
	r.sink = sink
	b.change(func() { b.receivers[r.address] = r })
	isUnused := func() bool { return !b.hasSender(r.address) }
	if !b.await(ctx.Done(), isUnused) && !errors.Is(context.Cause(ctx), record.ErrRetired) {
		b.await(sink.Abandoned(), isUnused)
	}
	b.change(func() {
		if b.receivers[r.address] == r {
			delete(b.receivers, r.address)
		}
	})
	r.pushes.Wait()
	return nil
}
