// Package service is the host's side of a guest's call: it gives the guest the
// fields that it reads, applies its edits and runs the services that it asks for.
//
// Nothing from a guest is trusted. Session's methods panic with an error, which
// the sandbox turns into the guest's fault, when the guest breaks the ABI or its budget.
package service

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/codec"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/host/cache"
	"github.com/wasmpipe/wasmpipe/runtime/internal/host/files"
	"github.com/wasmpipe/wasmpipe/runtime/internal/host/grant"
	"github.com/wasmpipe/wasmpipe/runtime/internal/host/network"
	"github.com/wasmpipe/wasmpipe/runtime/internal/kafka"
	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/meter"
	"github.com/wasmpipe/wasmpipe/runtime/internal/plugin"
	"github.com/wasmpipe/wasmpipe/runtime/internal/shared"
	"github.com/wasmpipe/wasmpipe/runtime/internal/text/regex"
	"github.com/wasmpipe/wasmpipe/runtime/internal/text/useragent"
)

const (
	// workBetweenChecks is about a tenth of a millisecond, in bytes or pattern steps.
	workBetweenChecks = 100_000
	// maxWaiting bounds the time that one call may spend on sleep and I/O.
	maxWaiting = 10 * time.Minute
	// MinBudget leaves room for arenas, which grow by whole blocks.
	MinBudget = 1 << 20
)

// Plugin is the settings and grants of one configured plugin.
type Plugin struct {
	Kind abi.PluginKind
	Log  zerolog.Logger
	Now  func() time.Time
	// SkipsSleep makes sleep return at once, for tests whose clock stands still.
	SkipsSleep bool
	Grants     grant.Set
	// Counters are the guest's own. They may be nil.
	Counters *meter.Counters
	// Waiting times sleep and I/O. It may be nil.
	Waiting *meter.Timer
	// Budget is the bytes of host memory that one call may cause to be used.
	Budget int
	Files  *files.Writer
	// BeforeRead, unless nil, hears of each path that an instance is about to look at while it is configured.
	BeforeRead func(path string)
	// Author is who writes to Files and Stdout.
	Author files.Author
	// Stdout is nil unless the manifest asks for it.
	Stdout *files.Stream
	// Network is nil without a network grant.
	Network *network.Client
	// Kafka is nil without a Kafka grant.
	Kafka *kafka.Producer
	// AdmitDNS, unless nil, may refuse to let a name be looked up.
	AdmitDNS func(name string) error
	// Caches are shared by the plugin's instances, and by nothing else.
	Caches *cache.Set
	// Codec is nil for JSON lines.
	Codec codec.Encoder

	// Resources is where compiled patterns and time formats are shared with other instances and plugins.
	Resources *shared.Table
	// Warned holds the warnings that the plugin's instances have logged. It may be nil.
	Warned *sync.Map
}

// warnOnce logs a warning about the configuration, which every instance comes upon again.
func (p *Plugin) warnOnce(message string) {
	if p.Warned != nil {
		if _, isKnown := p.Warned.LoadOrStore(message, true); isKnown {
			return
		}
	}
	p.Log.Warn().Msg(message)
}

// Clock is the deadline of the guest that a session serves.
type Clock interface {
	CheckDeadline()
	Uncharged(wait func())
}

// Workspace is memory that the sessions of one guest share, since only one runs at a time.
type Workspace struct {
	reply   abi.Buffer
	scratch *event.Arena // lasts for one request
	matcher regex.Matcher
	agents  useragent.Parser
	// Buffers for the paths of a target and a source: as given, and joined to their base.
	steps, joined [2]event.Path
	words         [2][]byte
	body          []byte
	// encoded has the events by the codec and as JSON, and quoted has the same as JSON strings.
	encoded, quoted [abi.FormJSON + 1]encodedBatch
}

// NewWorkspace returns an empty workspace.
func NewWorkspace() *Workspace { return &Workspace{scratch: event.NewArena()} }

// Session serves one plugin in one guest.
type Session struct {
	*Workspace
	plugin    *Plugin
	clock     Clock
	resources *shared.Holder
	handles   []any
	retained  int // bytes, roughly, that handles keep
	databases int
	temporary patternCache
	reads     []operand
	// accesses is nil once the plugin is configured.
	accesses *accessLog

	// The current call. While configuring, it has no events.
	ctx      context.Context
	call     *plugin.Call
	usedFrom int // the arena's size when the call began
	charged  int
	work     int
	waited   time.Duration
	traffic  traffic
}

// NewSession returns a session that is ready for configuring.
func NewSession(plugin *Plugin, space *Workspace, clock Clock) *Session {
	s := &Session{Workspace: space, plugin: plugin, clock: clock, resources: plugin.Resources.NewHolder(), accesses: newAccessLog()}
	s.End()
	return s
}

// Close lets go of the session's compiled patterns and time formats.
func (s *Session) Close() { s.resources.Release() }

// Begin starts a call.
func (s *Session) Begin(ctx context.Context, c *plugin.Call) {
	s.ctx = ctx
	s.call = c
	s.usedFrom = c.Arena.Used()
	s.charged = 0
	s.waited = 0
	s.traffic = traffic{}
	for i := range s.encoded {
		s.encoded[i].reset()
		s.quoted[i].reset()
	}
}

// End leaves the session without events, as it is while the plugin is configured or closed.
func (s *Session) End() { s.Begin(context.Background(), &plugin.Call{Arena: s.scratch}) }

// Finish charges for the events that the call emitted, now that their size is final. Each counts in
// full, since a copy that shares its original's memory here takes its own once it is written out.
// It drops those that came from a retryable event, since the next attempt will emit them again.
func (s *Session) Finish() {
	c := s.call
	for n, e := range c.Events[c.Given:] {
		if parent := int(c.Parents()[n]); parent < c.Given && c.Verdicts[parent] == plugin.Retryable {
			e.Dropped = true
		}
		if e.Dropped {
			continue
		}
		// The filter's remove_field comes first, as it often takes out what made the original large.
		if verdict := &c.Verdicts[c.Given+n]; *verdict == plugin.Matched && c.Decorate != nil {
			c.Decorate(e)
			*verdict = plugin.Unmatched
		}
		size, _ := e.Fields().Measure(s.plugin.Budget - s.charged)
		hidden, _ := e.Metadata().Measure(s.plugin.Budget - s.charged)
		s.charged += size + hidden
		if s.charged > s.plugin.Budget {
			panic(&Violation{fmt.Sprintf("out of memory: the %d events that the call emitted take more than %d bytes; "+
				"if they are copies, remove their large fields with this filter's remove_field or before it", len(c.Events)-c.Given, s.plugin.Budget)})
		}
		s.checkBudget()
	}
}

// Violation is what a Session panics with.
type Violation struct{ reason string }

func (v *Violation) Error() string { return v.reason }

func violate(format string, args ...any) {
	panic(&Violation{"malformed answer: " + fmt.Sprintf(format, args...)})
}

// wait runs a sleep or I/O, whose time does not count toward the guest's time limit.
func (s *Session) wait(do func() error) (err error) {
	if s.waited >= maxWaiting {
		return fmt.Errorf("the call has spent %v waiting, which is the limit", maxWaiting)
	}
	if timer := s.plugin.Waiting; timer != nil {
		timer.Start()
		defer timer.Stop()
	}
	started := time.Now()
	s.clock.Uncharged(func() { err = do() })
	s.waited += time.Since(started)
	if err != nil {
		s.noteInterruption()
	}
	return err
}

// noteInterruption follows a wait that failed. If the call's context has ended, that is taken for the cause.
func (s *Session) noteInterruption() {
	if s.ctx.Err() != nil {
		s.call.Interrupted = true
	}
}

// isIdle reports whether the plugin is being configured or closed.
func (s *Session) isIdle() bool { return s.call.Arena == s.scratch }
