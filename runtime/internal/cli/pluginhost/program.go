package pluginhost

import (
	"encoding/gob"
	"fmt"
	"slices"
	"time"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/internal/testpipe"
	"github.com/wasmpipe/wasmpipe/runtime/internal/host"
	"github.com/wasmpipe/wasmpipe/runtime/internal/host/sandbox"
)

// connection is the pipe to the test. One goroutine at a time may use it.
type connection struct {
	requests *gob.Decoder
	replies  *gob.Encoder
}

func (c *connection) exchange(reply testpipe.Reply) (request testpipe.Request, err error) {
	if err := c.replies.Encode(reply); err != nil {
		return request, err
	}
	err = c.requests.Decode(&request)
	return request, err
}

// export is the shape of one of the SDK's exports.
type export struct {
	params, results int
	// hasInput says that the last parameter is the size of pending bytes.
	hasInput bool
}

var exports = map[string]export{
	abi.ExportManifest:  {},
	abi.ExportConfigure: {params: 1, results: 1, hasInput: true},
	abi.ExportProcess:   {params: 3, hasInput: true},
	abi.ExportFlush:     {params: 2},
	abi.ExportClose:     {params: 1},
}

// program is the plugins in the test's process. It implements host.Program.
type program struct{ test *connection }

func (*program) Export(name string) (params, results int, ok bool) {
	e, ok := exports[name]
	return e.params, e.results, ok
}

func (p *program) Instantiate(_ sandbox.Limits, imports sandbox.Host) (host.Running, error) {
	return &running{test: p.test, imports: imports}, nil
}

func (*program) Close() {}

// hasPlugins asks for the manifest itself, since the host refuses one that lists no plugin.
func (p *program) hasPlugins() (bool, error) {
	var answer []byte
	request, err := p.test.exchange(testpipe.Reply{Op: testpipe.Export, Name: abi.ExportManifest})
	for err == nil && request.Op == testpipe.Answer {
		answer = append(answer, request.Data...)
		request, err = p.test.exchange(testpipe.Reply{Op: testpipe.Result})
	}
	manifest, _, _ := abi.Next(answer)
	return len(manifest.Get("plugins").Data) > 0, err
}

// running implements host.Running. It has no deadline, so that a debugger may hold the plugin.
type running struct {
	test    *connection
	imports sandbox.Host
	// memory stands for the guest's, and holds only what the current import reads or writes.
	memory []byte
}

func (r *running) Bytes(ptr, size uint32) ([]byte, bool) { return r.memory[ptr:][:size:size], true }
func (r *running) Func(name string) host.Func            { return function{r, name} }
func (*running) CheckDeadline()                          {}
func (*running) Uncharged(wait func())                   { wait() }
func (*running) SetTimeout(time.Duration)                {}
func (*running) MemorySize() int64                       { return 0 }
func (*running) Interrupt(error)                         {}
func (*running) Close()                                  {}

// receive takes the pending bytes at once, which saves the plugin a trip to ask for them.
func (r *running) receive(size uint32) []byte {
	r.memory = make([]byte, size)
	r.imports.Receive(0)
	return r.memory
}

// serve runs an import. The host aborts a guest by panicking.
func (r *running) serve(request testpipe.Request) (reply testpipe.Reply, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	reply.Op = testpipe.Result
	r.memory = slices.Concat([]byte(request.Name), request.Data)
	nameSize, size := uint32(len(request.Name)), uint32(len(request.Data))
	switch request.Op {
	case testpipe.Answer:
		r.imports.Answer(nameSize, size)
	case testpipe.Call:
		reply.Result = r.imports.Call(0, nameSize, nameSize, size)
		// The size of a failure is inverted, which makes it negative.
		reply.Data = r.receive(uint32(max(reply.Result, ^reply.Result)))
	default:
		err = fmt.Errorf("the test sent the request %d while the plugin was running", request.Op)
	}
	return reply, err
}

type function struct {
	*running
	name string
}

func (f function) Call(args ...uint32) (uint32, error) {
	reply := testpipe.Reply{Op: testpipe.Export, Name: f.name, Args: args}
	if exports[f.name].hasInput {
		reply.Data = f.receive(args[len(args)-1])
	}
	for {
		request, err := f.test.exchange(reply)
		if err != nil || request.Op == testpipe.Return {
			return request.Result, err
		}
		if reply, err = f.serve(request); err != nil {
			return 0, err
		}
	}
}
