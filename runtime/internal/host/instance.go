package host

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/host/sandbox"
	"github.com/wasmpipe/wasmpipe/runtime/internal/host/service"
	"github.com/wasmpipe/wasmpipe/runtime/internal/host/wire"
	"github.com/wasmpipe/wasmpipe/runtime/internal/plugin"
	"github.com/wasmpipe/wasmpipe/runtime/internal/shared"
)

// instance is one plugin in one guest. It implements plugin.Instance.
type instance struct {
	plugin *Plugin
	guest  *guest
	worker int
	// services are the plugin's, with the clients that its instances share.
	services service.Plugin
	// resources holds the instance's module, guest and clients.
	resources *shared.Holder
	// memory is the instance's part of the plugin's GuestMemory.
	memory int64

	// The rest is valid only while generation is the guest's.
	generation    int
	session       *service.Session
	handle        uint32
	traits        plugin.Traits
	share         string
	offersToShare bool
	flush         Func
}

// join configures the instance for the first time.
func (i *instance) join() error {
	g := i.guest
	g.mu.Lock()
	defer g.mu.Unlock()
	if i.plugin.spec.Schema.Shares {
		g.sharers = append(g.sharers, i)
	}
	return i.catchUp()
}

// catchUp configures the instance unless it is current. Those that share its guest are configured too, in their
// order, since one may count on what another sets up.
func (i *instance) catchUp() error {
	g := i.guest
	if i.generation == g.generation {
		return nil
	}
	if !i.plugin.spec.Schema.Shares {
		return i.configure()
	}
	for _, sharer := range g.sharers {
		if sharer.generation == g.generation {
			continue
		}
		if err := sharer.configure(); err != nil {
			return err
		}
	}
	return nil
}

func (i *instance) enter() {
	i.guest.session = i.session
	i.guest.log = i.services.Log
}

func (i *instance) configure() error {
	g := i.guest
	if err := g.start(); err != nil {
		return err
	}
	if i.session != nil {
		// Only afterwards, so that the new session finds the old one's patterns still compiled.
		defer i.session.Close()
	}
	i.session = service.NewSession(&i.services, g.space, g.sandbox)
	i.enter()
	g.pending = configureRequest(&i.plugin.spec, i.session)
	handle, answer, err := g.ask(abi.ExportConfigure, uint32(len(g.pending)))
	i.plugin.files.set(i.worker, i.session.EndConfiguring())
	if err != nil {
		return err
	}
	if int32(handle) < 0 {
		return refusalOf(answer)
	}
	reply, _, _ := abi.Next(answer)
	if len(answer) > 0 && reply.Kind != abi.Object {
		return errors.New("malformed answer: configuring must answer an object, or nothing")
	}
	if err := guard(func() { i.session.SetReads(reply.Get("reads")) }); err != nil {
		return err
	}
	for tag := range reply.Get("failure_tags").Items() {
		if tag.Kind != abi.String {
			return errors.New("malformed answer: failure_tags must hold strings")
		}
	}
	i.traits = traitsOf(i.plugin.spec.Schema, reply)
	i.share = wire.Text(reply.Get("share").Data)
	i.offersToShare = reply.Get("shares").Kind == abi.True
	if i.traits.Flushes {
		i.flush = g.sandbox.Func(abi.ExportFlush)
		if i.flush == nil {
			return errors.New("the plugin asks to be flushed, but its module does not export " + abi.ExportFlush)
		}
	}
	i.handle = handle
	i.generation = g.generation
	i.noteMemory(g.sandbox.MemorySize())
	return nil
}

// refusalOf reads a reason, which may be followed by an option and a line of it.
func refusalOf(answer []byte) error {
	reason, rest, _ := abi.Next(answer)
	if reason.Kind != abi.String {
		return errors.New("the plugin refused its options and gave no reason")
	}
	err := errors.New(wire.Text(reason.Data))
	option, rest, _ := abi.Next(rest)
	if option.Kind != abi.String {
		return err
	}
	line, _, _ := abi.Next(rest)
	number, _ := line.Int()
	return &OptionError{Option: wire.Text(option.Data), Line: int(number), Err: err}
}

func traitsOf(schema *abi.Plugin, reply abi.Value) plugin.Traits {
	tags := reply.Get("failure_tags")
	traits := plugin.Traits{
		Threadsafe:   schema.Threadsafe && reply.Get("threadsafe").Kind != abi.False,
		State:        wire.Text(reply.Get("state").Data),
		Flushes:      reply.Get("flush").Kind == abi.True,
		DropsAll:     reply.Get("drops_all").Kind == abi.True,
		TagsFailures: tags.Kind == abi.Array,
	}
	for tag := range tags.Items() {
		traits.FailureTags = append(traits.FailureTags, wire.Text(tag.Data))
	}
	return traits
}

// guard turns a session's Violation into an error. It is for calls that the guest did not make, since the sandbox catches the others.
func guard(do func()) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case *service.Violation:
			err = cause
		default:
			panic(cause)
		}
	}()
	do()
	return nil
}

func (i *instance) Call(ctx context.Context, c *plugin.Call) error {
	i.guest.mu.Lock()
	defer i.guest.mu.Unlock()
	err := i.call(ctx, c)
	if err == nil {
		i.noteMemory(i.guest.sandbox.MemorySize())
		return nil
	}
	i.noteMemory(0)
	if fault, ok := errors.AsType[*sandbox.Fault](err); ok && fault.Cause == sandbox.Timeout {
		i.plugin.spec.Stats.Timeouts.Add(1)
	}
	return err
}

func (i *instance) noteMemory(size int64) {
	if size != i.memory {
		i.plugin.spec.Stats.GuestMemory.Add(size - i.memory)
		i.memory = size
	}
}

// Inspectable is an instance that can say what it reads. Every instance of a Plugin implements it.
type Inspectable interface {
	plugin.Instance
	// Reads returns where the fields that the plugin receives are in e.
	Reads(e *event.Event) []event.Path
}

func (i *instance) Reads(e *event.Event) []event.Path { return i.session.Reads(e) }

func (i *instance) call(ctx context.Context, c *plugin.Call) (err error) {
	g := i.guest
	if err := i.catchUp(); err != nil {
		g.stop()
		return fmt.Errorf("configuring a new instance: %w", err)
	}
	i.enter()
	i.session.Begin(ctx, c)
	switch {
	case c.Purpose == plugin.Process:
		if err = guard(func() { g.pending = i.session.Input() }); err != nil {
			return g.fail(err)
		}
		_, err = g.run(g.process, i.handle, uint32(c.Given), uint32(len(g.pending)))
	case !i.traits.Flushes:
	case c.Purpose == plugin.Flush:
		_, err = g.run(i.flush, i.handle, 0)
	default:
		_, err = g.run(i.flush, i.handle, 1)
	}
	if err == nil && len(c.Events) > c.Given {
		if err = guard(i.session.Finish); err != nil {
			return g.fail(err)
		}
	}
	return err
}

func (i *instance) Reset() {
	i.guest.mu.Lock()
	defer i.guest.mu.Unlock()
	i.guest.stop()
}

func (i *instance) Close() {
	i.leave()
	i.resources.Release()
	i.plugin.logLimit.report()
}

func (i *instance) leave() {
	g := i.guest
	g.mu.Lock()
	defer g.mu.Unlock()
	g.sharers = slices.DeleteFunc(g.sharers, func(sharer *instance) bool { return sharer == i })
	if _, _, closes := g.program.Export(abi.ExportClose); closes && i.generation == g.generation {
		i.enter()
		i.session.End()
		if _, _, err := g.ask(abi.ExportClose, i.handle); err != nil && g.host.killed.Err() == nil {
			i.plugin.spec.Log.Warn().Err(withDetails(err)).Msg("Plugin failed while closing")
		}
	}
	i.generation = 0
	i.noteMemory(0)
	if i.session != nil {
		i.session.Close()
	}
}
