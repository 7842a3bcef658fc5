package sandbox

import (
	"bytes"
	"context"
	"crypto/rand"
	"time"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"
)

const (
	wasiModule = wasi_snapshot_preview1.ModuleName

	maxLine     = 4 << 10  // bytes in one line for Host.Print
	maxVectors  = 1024     // buffers or subscriptions in one call, as IOV_MAX
	randomChunk = 64 << 10 // random bytes between two looks at the deadline

	errnoInval  = 28
	errnoNotsup = 58
)

// wasiFuncs returns wazero's WASI, less the ways in which one call could take
// unbounded time or host memory.
func wasiFuncs(r wazero.Runtime) (map[string]hostFunc, error) {
	compiled, err := wasi_snapshot_preview1.NewBuilder(r).Compile(context.Background())
	if err != nil {
		return nil, err
	}
	defer compiled.Close(context.Background())
	funcs := map[string]hostFunc{}
	for name, def := range compiled.ExportedFunctions() {
		inner := def.GoFunction().(api.GoModuleFunction)
		call := func(i *Instance, guest api.Module, s []uint64) { inner.Call(i.ctx, guest, s) }
		switch name {
		case "fd_read", "fd_pread", "fd_write", "fd_pwrite", "poll_oneoff", "sock_recv", "sock_send":
			call = func(i *Instance, guest api.Module, s []uint64) {
				if count := uint32(s[2]); count > maxVectors {
					s[0] = errnoInval
					return
				}
				inner.Call(i.ctx, guest, s)
			}
		case "fd_renumber": // wazero would grow its table of files up to the new number
			call = func(_ *Instance, _ api.Module, s []uint64) { s[0] = errnoNotsup }
		}
		funcs[name] = hostFunc{def.ParamTypes(), def.ResultTypes(), call}
	}
	return funcs, nil
}

// wasiConfig offers real clocks and randomness, and output to the host.
func (i *Instance) wasiConfig() wazero.ModuleConfig {
	return wazero.NewModuleConfig().WithName("").WithStartFunctions().
		WithStdout(&i.stdout).WithStderr(&i.stderr).
		WithRandSource(randomReader{i}).
		WithSysNanotime().WithNanosleep(i.sleep).
		WithWalltime(func() (int64, int32) {
			now := i.host.Now()
			return now.Unix(), int32(now.Nanosecond())
		}, 1)
}

// sleep counts toward the deadline, and ends with it.
func (i *Instance) sleep(ns int64) {
	timer := time.NewTimer(min(time.Duration(ns), i.timeLeft()))
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-i.interrupted:
	}
	i.CheckDeadline()
}

type randomReader struct{ instance *Instance }

func (r randomReader) Read(p []byte) (int, error) {
	r.instance.CheckDeadline()
	return rand.Read(p[:min(len(p), randomChunk)])
}

// lineWriter cuts one of the guest's output streams into lines.
type lineWriter struct {
	instance *Instance
	line     []byte
}

func (w *lineWriter) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		w.instance.CheckDeadline()
		room := maxLine - len(w.line)
		text, _, ended := bytes.Cut(rest[:min(len(rest), room+1)], []byte{'\n'})
		full := len(text) > room
		if full {
			text = text[:room]
		}
		w.line = append(w.line, text...)
		rest = rest[len(text):]
		if ended {
			rest = rest[1:]
			w.line = bytes.TrimSuffix(w.line, []byte{'\r'})
		}
		if ended || full {
			w.print()
		}
	}
	return len(p), nil
}

func (w *lineWriter) print() {
	line := w.line
	w.line = w.line[:0]
	w.instance.host.Print(line)
}

// flush prints a last line that has no end.
func (w *lineWriter) flush() {
	if len(w.line) > 0 {
		// The guest is over, so a Print that aborts it has nothing left to do.
		defer func() { _ = recover() }()
		w.print()
	}
}
