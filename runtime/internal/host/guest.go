package host

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/host/sandbox"
	"github.com/wasmpipe/wasmpipe/runtime/internal/host/service"
)

const (
	// maxKeptAnswer bounds a manifest, and the answer to configuring.
	maxKeptAnswer = 4 << 20
	// minSetupTime is the least time allowed for starting and configuring. With only a
	// batch's time limit, a slow restart after a fault would be blamed on the next event.
	minSetupTime = 5 * time.Second
)

// guest is a sandbox that holds one or more plugins, and starts afresh after a
// fault.
type guest struct {
	// mu is held while an instance uses the guest. Only a named guest is wanted by two goroutines at once.
	mu sync.Mutex
	// sharers are the open instances whose manifest says "shares", in the order in which they were configured.
	sharers []*instance

	host    *Host
	program Program
	limits  sandbox.Limits
	space   *service.Workspace

	// These are nil while the guest is stopped.
	sandbox Running
	process Func
	unwatch func() bool
	// generation counts from 1, and rises whenever the guest stops. Plugins configured in an earlier one must be configured again.
	generation int

	// The current call.
	log     zerolog.Logger
	session *service.Session // nil while no plugin is being called
	pending []byte           // what receive will copy
	// args spares each call an allocation, since what is passed to an interface escapes.
	args [3]uint32
	// keepsAnswer says that an answer is not edits, but goes into answer.
	keepsAnswer bool
	answer      []byte
	printed     printed
}

func newGuest(h *Host, program Program, limits sandbox.Limits, log zerolog.Logger) *guest {
	return &guest{host: h, program: program, limits: limits, log: log, space: service.NewWorkspace(), generation: 1}
}

func (g *guest) start() error {
	if g.sandbox != nil {
		return nil
	}
	g.session = nil
	g.keepsAnswer = false
	limits := g.limits
	limits.Timeout = g.setupTime()
	started, err := g.program.Instantiate(limits, g)
	if err != nil {
		return g.fail(err)
	}
	g.sandbox = started
	g.process = started.Func(abi.ExportProcess)
	g.unwatch = context.AfterFunc(g.host.killed, func() { started.Interrupt(context.Cause(g.host.killed)) })
	return nil
}

func (g *guest) setupTime() time.Duration { return max(g.limits.Timeout, minSetupTime) }

func (g *guest) stop() {
	if g.sandbox != nil {
		g.unwatch()
		g.sandbox.Close()
		g.sandbox = nil
		g.process = nil
		g.space = service.NewWorkspace()
		g.generation++
	}
}

// Close stops the guest once its last instance has closed.
func (g *guest) Close() { g.stop() }

// fail stops the guest and returns the error, with what the guest printed.
func (g *guest) fail(err error) error {
	g.stop()
	return &fault{err, g.printed.take()}
}

func (g *guest) run(f Func, args ...uint32) (uint32, error) {
	result, err := f.Call(append(g.args[:0], args...)...)
	g.pending = nil
	if err != nil {
		return 0, g.fail(err)
	}
	g.printed.logTo(&g.log)
	return result, nil
}

// ask runs an export whose answer is a value instead of edits, under the time limit for setting up.
func (g *guest) ask(export string, args ...uint32) (result uint32, answer []byte, err error) {
	g.keepsAnswer = true
	g.answer = nil
	g.sandbox.SetTimeout(g.setupTime())
	if result, err = g.run(g.sandbox.Func(export), args...); err == nil {
		g.sandbox.SetTimeout(g.limits.Timeout)
	}
	g.keepsAnswer = false
	return result, g.answer, err
}

func (g *guest) manifest() ([]byte, error) {
	if err := g.start(); err != nil {
		return nil, err
	}
	_, answer, err := g.ask(abi.ExportManifest)
	return answer, err
}

func (g *guest) memory(ptr, size uint32) []byte {
	if g.sandbox == nil {
		panic(errors.New("the module called the host while starting, before any plugin was configured"))
	}
	data, ok := g.sandbox.Bytes(ptr, size)
	if !ok {
		panic(fmt.Errorf("malformed answer: %d bytes at %d lie outside the guest's memory", size, ptr))
	}
	return data
}

// Receive implements sandbox.Host.
func (g *guest) Receive(ptr uint32) {
	copy(g.memory(ptr, uint32(len(g.pending))), g.pending)
	g.pending = nil
}

// Answer implements sandbox.Host.
func (g *guest) Answer(ptr, size uint32) {
	data := g.memory(ptr, size)
	switch {
	case !g.keepsAnswer:
		g.session.Apply(data)
	case len(g.answer)+len(data) > maxKeptAnswer:
		panic(fmt.Errorf("malformed answer: it is longer than %d bytes", maxKeptAnswer))
	default:
		g.answer = append(g.answer, data...)
	}
}

// Call implements sandbox.Host.
func (g *guest) Call(namePtr, nameSize, ptr, size uint32) int32 {
	name := g.memory(namePtr, nameSize)
	request := g.memory(ptr, size)
	if g.session == nil {
		panic(errors.New("the module asked for a service before any plugin was configured"))
	}
	var ok bool
	g.pending, ok = g.session.Call(event.View(name), request)
	if !ok {
		return ^int32(len(g.pending))
	}
	return int32(len(g.pending))
}

// Print implements sandbox.Host.
func (g *guest) Print(line []byte) { g.printed.add(line) }

// Now implements sandbox.Host.
func (g *guest) Now() time.Time { return g.host.now() }
