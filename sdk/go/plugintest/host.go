package plugintest

import (
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"runtime/debug"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/internal/testpipe"
	"github.com/wasmpipe/wasmpipe/sdk/go/internal/native"
)

// sdkInUse is held for each step, because the SDK keeps the current call in globals.
var sdkInUse sync.Mutex

// host is a wasmpipe process that serves one plugin. It implements native.Imports.
type host struct {
	process   *exec.Cmd
	stdin     io.Closer
	stdout    io.Closer
	stderr    strings.Builder
	requests  *gob.Encoder
	replies   *gob.Decoder
	isStopped bool

	// The current step.
	pending []byte
	slept   time.Duration
	// aborted is set if the host ended the step while the plugin was running.
	aborted *testpipe.Outcome
}

func startHost() (*host, error) {
	program, err := findWasmpipe()
	if err != nil {
		return nil, err
	}
	for try := 1; ; try++ {
		h, err := startProgram(program)
		// After a first build, another package's go command may still be writing the same program to the cache.
		if !errors.Is(err, syscall.ETXTBSY) || try == 100 {
			return h, err
		}
		time.Sleep(100 * time.Millisecond)
	}
}

func startProgram(program string) (*host, error) {
	h := &host{process: exec.Command(program, "plugin", "host", "--protocol", strconv.Itoa(testpipe.Version))}
	h.process.Stderr = &h.stderr
	stdin, err := h.process.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := h.process.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := h.process.Start(); err != nil {
		return nil, fmt.Errorf("starting wasmpipe: %w", err)
	}
	h.stdin, h.stdout = stdin, stdout
	h.requests = gob.NewEncoder(stdin)
	h.replies = gob.NewDecoder(stdout)
	return h, nil
}

// stop ends the process, which leaves when its pipes close. It may be called again.
func (h *host) stop() {
	if h.isStopped {
		return
	}
	h.isStopped = true
	_ = h.stdin.Close()
	_ = h.stdout.Close()
	_ = h.process.Wait() // A failure that matters has broken an exchange, which reports it.
}

func (h *host) exchange(request testpipe.Request) (reply testpipe.Reply, err error) {
	err = h.requests.Encode(request)
	if err == nil {
		err = h.replies.Decode(&reply)
	}
	if err != nil {
		h.stop()
		return reply, fmt.Errorf("%s does not answer (%w); it must be at least as new as this SDK. It said:\n%s", h.process.Path, err, h.stderr.String())
	}
	if request.Op != testpipe.Answer {
		h.pending = reply.Data
	}
	return reply, nil
}

// step runs the exports that the host asks for, until it is done.
func (h *host) step(request testpipe.Request) (testpipe.Outcome, error) {
	if h.isStopped {
		return testpipe.Outcome{}, errors.New("the plugin is closed")
	}
	sdkInUse.Lock()
	defer sdkInUse.Unlock()
	h.slept = 0
	for {
		reply, err := h.exchange(request)
		if err != nil || reply.Op == testpipe.Done {
			return reply.Outcome, err
		}
		result, err := h.runExport(reply.Name, reply.Args)
		if err != nil {
			h.stop()
			if h.aborted != nil {
				return *h.aborted, err
			}
			return testpipe.Outcome{}, err
		}
		request = testpipe.Request{Op: testpipe.Return, Result: result}
	}
}

// runExport turns a panic into an error that has the plugin's stack.
func (h *host) runExport(name string, args []uint32) (_ uint32, err error) {
	native.Host = h
	defer func() {
		native.Host = nil
		switch cause := recover(); {
		case h.aborted != nil:
			err = fmt.Errorf("the plugin had a fault: %s\n\n%s", h.aborted.Error, debug.Stack())
		case cause != nil:
			err = fmt.Errorf("the plugin panicked: %v\n\n%s", cause, debug.Stack())
		}
	}()
	return native.Export(name, args), nil
}

// useImport panics if the plugin cannot go on, which unwinds it as a trap would.
func (h *host) useImport(request testpipe.Request) int32 {
	if h.aborted == nil {
		reply, err := h.exchange(request)
		if err != nil {
			panic(err)
		}
		if reply.Op == testpipe.Result {
			return reply.Result
		}
		h.aborted = &reply.Outcome
	}
	panic(h.aborted.Error)
}

func (h *host) Pending() []byte { return h.pending }

func (h *host) Answer(data []byte) {
	h.useImport(testpipe.Request{Op: testpipe.Answer, Data: data})
}

func (h *host) Call(service string, request []byte) int32 {
	if service == abi.ServiceSleep {
		value, _, _ := abi.Next(request)
		nanoseconds, _ := value.Int()
		h.slept += time.Duration(max(nanoseconds, 0))
	}
	return h.useImport(testpipe.Request{Op: testpipe.Call, Name: service, Data: request})
}
