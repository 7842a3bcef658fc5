package host

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/codec"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/host/cache"
	"github.com/wasmpipe/wasmpipe/runtime/internal/host/files"
	"github.com/wasmpipe/wasmpipe/runtime/internal/host/grant"
	"github.com/wasmpipe/wasmpipe/runtime/internal/host/sandbox"
	"github.com/wasmpipe/wasmpipe/runtime/internal/host/service"
	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/problem"
	"github.com/wasmpipe/wasmpipe/runtime/internal/plugin"
	"github.com/wasmpipe/wasmpipe/runtime/internal/security"
)

// Spec is one filter or output as configured.
type Spec struct {
	Module *Module
	Schema *abi.Plugin
	// Pipeline is the name under which Host.OutputSyncer finds the plugin's files.
	Pipeline string
	// Options is an object that fits the schema.
	Options event.Value
	// Expressions has those of each option, in order. An option without any stands for its constant value.
	Expressions map[string][]plugin.Expression
	// IsWritten tells an option that the operator wrote from a default, which grants nothing.
	IsWritten func(option string) bool
	// Dir is where relative paths start.
	Dir    string
	Memory int64
	// Stack is 0 for the default, which depends on Memory.
	Stack   int64
	Timeout time.Duration
	// Codec is an output's. The zero value is JSON lines.
	Codec codec.Spec
	Log   zerolog.Logger
	// Problems is where losses and lasting problems are reported.
	Problems problem.Reporter
	// BeforeRead, unless nil, hears of each file or folder that an instance is about to read, list or ask about
	// while it is configured, whether or not it exists. Any goroutine may call it.
	BeforeRead func(path string)
	// Stats may be nil.
	Stats *plugin.Stats
	// Auth and TLS are nil unless their blocks are written.
	Auth *security.Auth
	TLS  *security.TLS
}

func (s *Spec) limits() sandbox.Limits {
	// A stack can take four times its limit before it is stopped, and wazero leaves as much again for the collector.
	const stackShare, leastStack = 16, 4 << 20
	defaultStack := min(max(s.Memory/stackShare, leastStack), sandbox.MaxStack)
	return sandbox.Limits{Memory: s.Memory, Stack: cmp.Or(s.Stack, defaultStack), Timeout: s.Timeout}
}

func (s *Spec) hasSecret() bool {
	return slices.ContainsFunc(s.Schema.Options, func(o abi.Option) bool { return holdsSecret(o.Type) && s.IsWritten(o.Name) })
}

// OptionError says what is wrong with the value of one option.
type OptionError struct {
	Option string
	// Line is the line of the option's text, or 0 if the error is about all of it.
	Line int
	Err  error
}

func (e *OptionError) Error() string { return e.Option + ": " + e.Err.Error() }

// Plugin is a configured filter or output. It implements plugin.Plugin.
type Plugin struct {
	group *Group
	spec  Spec
	// services lacks the clients, which each instance gets from connectionsFor.
	services    service.Plugin
	connections connections
	logLimit    *logLimit
	traits      plugin.Traits
	sharesGuest bool
	// share names the guest of a stateful plugin that lives with others.
	share string
	// first is the instance that Configure made, until worker 0 takes it.
	first *instance

	specDigest [sha256.Size]byte
	files      fileAccesses
}

// Configure has the guest check the options and say what it needs.
func (g *Group) Configure(spec Spec) (*Plugin, error) {
	spec.Stats = cmp.Or(spec.Stats, new(plugin.Stats))
	p := &Plugin{group: g, spec: spec, specDigest: spec.digest()}
	if err := p.prepareServices(); err != nil {
		return nil, err
	}
	if err := p.openFirst(); err != nil {
		return nil, err
	}
	g.plugins = append(g.plugins, p)
	return p, nil
}

func (p *Plugin) prepareServices() (err error) {
	h := p.group.host
	spec := &p.spec
	p.logLimit = &logLimit{log: spec.Log, problems: spec.Problems}
	p.services = service.Plugin{
		Kind:       spec.Schema.Kind,
		Log:        spec.Log.Sample(p.logLimit),
		Now:        h.now,
		SkipsSleep: h.SkipsSleep,
		Grants:     grant.Set{Dir: spec.Dir},
		Counters:   &spec.Stats.Counters,
		Waiting:    &spec.Stats.Waiting,
		Budget:     int(max(spec.Memory, service.MinBudget)),
		Files:      h.files,
		BeforeRead: spec.BeforeRead,
		Resources:  &h.resources,
		Warned:     new(sync.Map),
		Caches:     new(cache.Set),
		AdmitDNS:   h.AdmitDNS,
	}
	p.services.Author = files.Author{Pipeline: spec.Pipeline, Problems: spec.Problems}
	if spec.Schema.Stdout {
		p.services.Stdout = h.stdout
	}
	if spec.Codec.Name != "" && spec.Codec.Name != "json_lines" && spec.Codec.Name != "json" {
		if p.services.Codec, err = codec.NewEncoder(spec.Codec); err != nil {
			return err
		}
	}
	if err := p.addGrants(); err != nil {
		return err
	}
	return p.connect()
}

// openFirst makes worker 0's instance, whose answer gives the plugin's traits.
func (p *Plugin) openFirst() error {
	schema := p.spec.Schema
	p.sharesGuest = schema.Shares || schema.Threadsafe && len(p.services.Grants.Grants) == 0 && !p.spec.hasSecret()
	first, err := p.open(0)
	if err != nil {
		return err
	}
	p.traits = first.traits
	if !p.traits.Threadsafe {
		p.share = first.share
	}
	shares := (p.sharesGuest || first.offersToShare) && p.traits.Threadsafe && !p.traits.Flushes
	if p.share != "" || shares != p.sharesGuest {
		// Only its answer showed which guest it belongs in.
		defer first.Close()
		p.sharesGuest = shares
		p.first, err = p.open(0)
		return err
	}
	p.first = first
	return nil
}

func (p *Plugin) addGrants() error {
	set := &p.services.Grants
	for _, option := range p.spec.Schema.Options {
		if option.Grant == "" || !p.spec.IsWritten(option.Name) {
			continue
		}
		for _, value := range texts(p.spec.Options.Get(option.Name)) {
			err := set.Add(option.Grant, value)
			if err == nil && option.Grant == abi.GrantFileWrite {
				err = p.group.host.files.CheckWritable(set.Grants[len(set.Grants)-1].Target)
			}
			if err != nil {
				return &OptionError{Option: option.Name, Err: err}
			}
		}
	}
	return p.addBucket()
}

func texts(v event.Value) []string {
	if !v.IsContainer() {
		return []string{v.Text()}
	}
	var all []string
	for _, item := range v.All() {
		all = append(all, texts(item)...)
	}
	return all
}

// Access describes all that the plugin may reach.
func (p *Plugin) Access() (access []string) {
	if p.services.Stdout != nil {
		access = append(access, "write to standard output")
	}
	for _, g := range p.services.Grants.Grants {
		access = append(access, g.String())
	}
	return access
}

// Traits implements plugin.Plugin.
func (p *Plugin) Traits() plugin.Traits { return p.traits }

// NewInstance implements plugin.Plugin.
func (p *Plugin) NewInstance(worker int) (plugin.Instance, error) {
	if first := p.first; first != nil && worker == 0 {
		p.first = nil
		return first, nil
	}
	opened, err := p.open(worker)
	if err != nil {
		return nil, fmt.Errorf("configuring: %w", err)
	}
	return opened, nil
}

func (p *Plugin) open(worker int) (_ *instance, err error) {
	i := &instance{plugin: p, worker: worker, services: p.services, resources: p.group.host.resources.NewHolder()}
	clients := p.connectionsFor(i.resources)
	i.services.Network = clients.network
	i.services.Kafka = clients.kafka
	if i.guest, err = p.guestFor(i); err != nil {
		i.resources.Release()
		return nil, err
	}
	if err := i.join(); err != nil {
		i.Close()
		return nil, withDetails(err)
	}
	return i, nil
}
