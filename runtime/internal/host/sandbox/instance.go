package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"sync/atomic"
	"time"

	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/wasmpipe/wasmpipe/runtime/internal/host/rewrite"
)

// Limits bound one instance. A zero field sets the highest limit there is.
type Limits struct {
	Memory  int64         // bytes of linear memory
	Stack   int64         // bytes of native call stack, at most MaxStack
	Timeout time.Duration // for each call
}

// Instance is a running module. One goroutine at a time may use it, except for Interrupt.
type Instance struct {
	module *Module
	guest  api.Module
	host   Host
	ctx    context.Context // leads the imports back to the instance
	memory *linearMemory

	stdout, stderr lineWriter

	stackLimit   int64
	runningStack nativeStack // of the current call

	timeout   time.Duration
	born      time.Time
	callStart time.Duration // since born, moved forward by uncharged waits
	fault     *Fault        // set once the instance is unusable

	interruption atomic.Pointer[Fault]
	interrupted  chan struct{} // closed once interruption is set
}

var errClosed = errors.New("the instance is closed")

// Instantiate starts the module: it runs the start section, then _initialize
// if that is exported, each under the deadline. A guest's failure is a *Fault.
func (m *Module) Instantiate(l Limits, h Host) (*Instance, error) {
	memory, err := newLinearMemory(m.memory, l.Memory)
	if err != nil {
		return nil, err
	}
	i := &Instance{module: m, host: h, memory: memory, timeout: l.Timeout, born: time.Now(), interrupted: make(chan struct{})}
	if i.timeout <= 0 {
		i.timeout = math.MaxInt64
	}
	i.stackLimit = cmp.Or(l.Stack, MaxStack)
	i.stdout.instance = i
	i.stderr.instance = i
	i.ctx = context.WithValue(context.Background(), instanceKey{}, i)
	if err := i.start(); err != nil {
		i.Close()
		return nil, err
	}
	return i, nil
}

func (i *Instance) start() error {
	if !i.module.adopt(i) {
		return errors.New("the module is closed")
	}
	ctx := experimental.WithMemoryAllocator(i.ctx, i.memory)
	guest, err := i.module.runtime.InstantiateModule(ctx, i.module.compiled, i.wasiConfig())
	if err != nil {
		return i.fail(err)
	}
	i.guest = guest
	if err := i.module.image.share(&i.memory.region); err != nil {
		return fmt.Errorf("mapping the module's data: %w", err)
	}
	for _, name := range []string{rewrite.StartName, "_initialize"} {
		if f := i.Func(name); f != nil {
			if _, err := f.Call(); err != nil {
				return err
			}
		}
	}
	dropZeroPages(&i.memory.region)
	return nil
}

// Func is an exported function of one instance.
type Func struct {
	instance        *Instance
	function        api.Function
	params, results int
	// values holds the arguments, and then the results.
	values []uint64
	stack  nativeStack
}

// Func looks up a function, or returns nil if Module.Export does not know it.
// Keep the result: each has a call stack of its own.
func (i *Instance) Func(name string) *Func {
	params, results, ok := i.module.Export(name)
	if !ok {
		return nil
	}
	function := i.guest.ExportedFunction(name)
	return &Func{i, function, params, results, make([]uint64, max(params, results)), nativeStackOf(function)}
}

// Call runs the function and returns its first result, or 0 if it has none.
// An error is a *Fault, which every later call of the instance returns too.
// A Host method must not use Call on the instance that it serves.
func (f *Func) Call(args ...uint32) (uint32, error) {
	i := f.instance
	if i.fault != nil {
		return 0, i.fault
	}
	if fault := i.interruption.Load(); fault != nil {
		return 0, i.fail(fault)
	}
	if len(args) != f.params {
		return 0, i.fail(aborted(fmt.Errorf("the function takes %d arguments, not %d", f.params, len(args))))
	}
	for n, arg := range args {
		f.values[n] = uint64(arg)
	}
	i.memory.refused = false
	i.runningStack = f.stack
	i.callStart = time.Since(i.born)
	if err := f.function.CallWithStack(i.ctx, f.values); err != nil {
		return 0, i.fail(err)
	}
	// The stack never shrinks, so what this call added to it after its last tick would be blamed on the next.
	if fault := f.stack.check(i.stackLimit); fault != nil {
		return 0, i.fail(fault)
	}
	if f.results == 0 {
		return 0, nil
	}
	return uint32(f.values[0]), nil
}

func (i *Instance) fail(err error) *Fault {
	i.fault = newFault(err, i.memory)
	i.stdout.flush()
	i.stderr.flush()
	return i.fault
}

// Bytes returns a view of guest memory, or false if that is out of range. The
// view is valid until the guest runs again or the instance is closed.
func (i *Instance) Bytes(ptr, n uint32) ([]byte, bool) {
	end := uint64(ptr) + uint64(n)
	if end > uint64(len(i.memory.bytes)) {
		return nil, false
	}
	return i.memory.bytes[ptr:end:end], true
}

// SetTimeout changes the time limit, which must be above zero, of later calls.
func (i *Instance) SetTimeout(timeout time.Duration) { i.timeout = timeout }

// MemorySize returns the present size of the guest's memory, in bytes.
func (i *Instance) MemorySize() int64 { return int64(len(i.memory.bytes)) }

// CheckDeadline aborts the guest, by panicking, if the running call is out of
// time or interrupted. Only a Host method may use it.
func (i *Instance) CheckDeadline() {
	if fault := i.interruption.Load(); fault != nil {
		panic(fault)
	}
	if i.timeLeft() <= 0 {
		panic(&Fault{Cause: Timeout, Message: fmt.Sprintf("the call ran past its time limit of %s", i.timeout)})
	}
}

func (i *Instance) timeLeft() time.Duration { return i.timeout - (time.Since(i.born) - i.callStart) }

// Uncharged runs wait without counting its time toward the call's deadline.
// wait must not use CheckDeadline.
func (i *Instance) Uncharged(wait func()) {
	used := time.Since(i.born) - i.callStart
	wait()
	i.callStart = time.Since(i.born) - used
}

// Interrupt ends the running call, and any later one, with an Aborted fault
// that wraps cause. Any goroutine may use it; the first cause stands.
func (i *Instance) Interrupt(cause error) {
	if i.interruption.CompareAndSwap(nil, aborted(cause)) {
		close(i.interrupted)
	}
}

// Close frees the instance and its memory. No call may be running.
func (i *Instance) Close() {
	if i.fault == nil {
		_ = i.fail(aborted(errClosed))
	}
	if i.guest != nil {
		_ = i.guest.Close(i.ctx)
	}
	i.memory.release()
	i.module.forget(i)
}
