package service

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/host/files"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/retry"
	"github.com/wasmpipe/wasmpipe/runtime/internal/plugin"
	"github.com/wasmpipe/wasmpipe/runtime/internal/shared"
)

// raw is bytes that are already encoded.
type raw []byte

// values encodes Go values as the ABI's.
func values(items ...any) raw {
	var b abi.Buffer
	for _, item := range items {
		switch v := item.(type) {
		case nil:
			b.Null()
		case string:
			b.String(v)
		case int:
			b.Int(int64(v))
		case float64:
			b.Float(v)
		case bool:
			b.Bool(v)
		case raw:
			b = append(b, v...)
		default:
			panic(fmt.Sprintf("cannot encode a %T", v))
		}
	}
	return raw(b)
}

func of[T string | raw](kind abi.Kind, payload T) raw {
	return append(words(abi.Header(kind, len(payload))), payload...)
}

func words(all ...uint32) (b raw) {
	for _, word := range all {
		b = binary.LittleEndian.AppendUint32(b, word)
	}
	return b
}

func array(items ...any) raw     { return of(abi.Array, values(items...)) }
func object(items ...any) raw    { return of(abi.Object, values(items...)) }
func path(steps ...any) raw      { return of(abi.Path, values(steps...)) }
func indexes(list ...uint32) raw { return of(abi.Bytes, words(list...)) }
func repeat(b raw, n int) raw    { return bytes.Repeat(b, n) }

func events(from, to uint32, form abi.Form) raw { return of(abi.Events, words(from, to, uint32(form))) }

func edit(op abi.Op, index uint32, operands ...any) raw {
	return append(words(abi.Edit(op, index)), values(operands...)...)
}

const all = abi.AllEvents

// fakeClock counts what a session asks of it.
type fakeClock struct{ checks, waits int }

func (c *fakeClock) CheckDeadline()        { c.checks++ }
func (c *fakeClock) Uncharged(wait func()) { c.waits++; wait() }

// rig is a session with what surrounds it.
type rig struct {
	*Session
	t           testing.TB
	deadline    fakeClock
	stdout, log bytes.Buffer
}

// newRig returns a rig that is being configured.
func newRig(t testing.TB, kind abi.PluginKind) *rig {
	r := &rig{t: t}
	r.Session = NewSession(&Plugin{
		Kind: kind, Log: zerolog.New(&r.log), Budget: MinBudget, Resources: new(shared.Table), Stdout: files.NewStream(&r.stdout),
		Now: func() time.Time { return time.Date(2024, 5, 6, 7, 8, 9, 0, time.UTC) },
	}, NewWorkspace(), &r.deadline)
	return r
}

// begin starts a call, frozen as a pipeline does it.
func (r *rig) begin(texts ...string) *rig {
	c := &plugin.Call{Arena: event.NewArena()}
	var given []*event.Event
	for _, text := range texts {
		e, err := c.Arena.Restore(text)
		if err != nil {
			r.t.Fatal(err)
		}
		given = append(given, e)
	}
	c.Arena.Freeze()
	if c.Begin(plugin.Process, given, plugin.Matched); r.plugin.Kind == abi.Output {
		c.Begin(plugin.Process, given, plugin.Retryable)
		retries, policy := new(plugin.RetryState), retry.Default()
		policy.Backoff, policy.Count = time.Millisecond, 1
		retries.Policy.Store(&policy)
		attempts := plugin.NewAttempts(retries, new(plugin.Stats), nil, nil)
		c.Attempts = &attempts
	}
	r.Begin(context.Background(), c)
	return r
}

// apply and try spoil their argument afterwards, as a guest that reuses its buffer does.
func (r *rig) apply(edits ...any) {
	answer := values(edits...)
	r.Apply(answer)
	spoil(answer)
}

func (r *rig) try(name string, request ...any) (raw, bool) {
	given := values(request...)
	reply, ok := r.Call(name, given)
	spoil(given)
	return bytes.Clone(reply), ok
}

func spoil(b []byte) {
	for i := range b {
		b[i] = 0xff
	}
}

func (r *rig) ask(name string, request ...any) raw {
	r.t.Helper()
	reply, ok := r.try(name, request...)
	if !ok {
		r.t.Fatalf("%s failed: %q", name, reply)
	}
	return reply
}

// handle returns the first value of a result.
func (r *rig) handle(name string, request ...any) raw {
	r.t.Helper()
	return r.ask(name, request...)[:8]
}

func (r *rig) wantReply(want raw, name string, request ...any) {
	r.t.Helper()
	if got := r.ask(name, request...); !bytes.Equal(got, want) {
		r.t.Errorf("%s gave\n%q, want\n%q", name, got, want)
	}
}

func (r *rig) wantFailure(want abi.Failure, name string, request ...any) {
	r.t.Helper()
	reply, ok := r.try(name, request...)
	message, rest, _ := abi.Next(reply)
	if ok || message.Kind != abi.String || len(message.Data) > maxReasonBytes || !bytes.Equal(rest, values(int(want))) {
		r.t.Errorf("%s gave %.200q, want a failure of code %d", name, reply, want)
	}
}

// state lists the call's events, each with a mark unless it simply matched.
func (r *rig) state() string {
	var list []string
	for i, e := range r.call.Events {
		text := string(e.AppendStored(nil))
		if e.Dropped {
			text += "dropped"
		}
		list = append(list, text+map[plugin.Verdict]string{plugin.Unmatched: "unmatched", plugin.Failed: "failed"}[r.call.Verdicts[i]])
	}
	return strings.Join(list, " ")
}

func (r *rig) wantState(want string) {
	r.t.Helper()
	if got := r.state(); got != want {
		r.t.Errorf("the events are\n%s, want\n%s", got, want)
	}
}

// violation returns what do panics with, and lets any other panic through.
func violation(do func()) (reason string) {
	defer func() {
		cause := recover()
		var v *Violation
		if err, ok := cause.(error); ok && errors.As(err, &v) {
			reason = v.Error()
		} else if cause != nil {
			panic(cause)
		}
	}()
	do()
	return ""
}
