package host

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/codec"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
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
	// Options is an object that fits the schema.
	Options event.Value
	// IsWritten tells an option that the operator wrote from a default, which grants nothing.
	IsWritten func(option string) bool
	// Dir is where relative paths start.
	Dir     string
	Memory  int64
	Timeout time.Duration
	// Codec is an output's. The zero value is JSON lines.
	Codec codec.Spec
	Log   zerolog.Logger
	// Problems is where losses and lasting problems are reported.
	Problems problem.Reporter
	// Stats may be nil.
	Stats *plugin.Stats
	// Auth and TLS are nil unless their blocks are written.
	Auth *security.Auth
	TLS  *security.TLS
}

// OptionError is a fault in the value of one option.
type OptionError struct {
	Option string
	Err    error
}

func (e *OptionError) Error() string { return e.Option + ": " + e.Err.Error() }

// Group is the plugins of one pipeline. Those that keep nothing and are granted
// nothing share a guest with the others of their module, one for each worker,
// because a guest is costly and they have nothing to lose to each other's faults.
type Group struct {
	host *Host

	mu      sync.Mutex
	shared  map[sharing]*guest
	plugins []*Plugin
	sources []string
}

type sharing struct {
	module *Module
	limits sandbox.Limits
	worker int
}

// NewGroup returns an empty group.
func (h *Host) NewGroup() *Group { return &Group{host: h, shared: map[sharing]*guest{}} }

// Close frees the instances that Configure made and no pipeline took. Those that were taken
// go on, and their plugins can still make more.
func (g *Group) Close() {
	for _, p := range g.plugins {
		if p.first != nil {
			p.first.Close()
			p.first = nil
		}
	}
	// A plugin that outlives a reload must not keep the others of its group in memory.
	g.plugins = nil
}

// Plugin is a configured filter or output. It implements plugin.Plugin.
type Plugin struct {
	group    *Group
	spec     Spec
	services *service.Plugin
	traits   plugin.Traits
	shares   bool
	// first is the instance that Configure made, until worker 0 takes it.
	first *instance

	specDigest [sha256.Size]byte
	files      fileAccesses
}

// Configure has the guest check the options and say what it needs.
func (g *Group) Configure(spec Spec) (*Plugin, error) {
	h := g.host
	spec.Stats = cmp.Or(spec.Stats, new(plugin.Stats))
	p := &Plugin{group: g, spec: spec, specDigest: spec.digest(), services: &service.Plugin{
		Kind: spec.Schema.Kind, Now: h.now, SkipsSleep: h.SkipsSleep, Budget: int(max(spec.Memory, service.MinBudget)), Files: h.files,
		Log:    spec.Log.Sample(&zerolog.BurstSampler{Burst: 1000, Period: 10 * time.Second}),
		Grants: grant.Set{Dir: spec.Dir}, Counters: &spec.Stats.Counters, Waiting: &spec.Stats.Waiting,
	}}
	defer func() { g.sources = append(g.sources, p.Sources()...) }()
	if spec.Codec.Name != "" && spec.Codec.Name != "json_lines" {
		encoder, err := codec.NewEncoder(spec.Codec)
		if err != nil {
			return nil, err
		}
		p.services.Codec = encoder
	}
	if spec.Schema.Stdout {
		p.services.Stdout = h.stdout
	}
	hasSecret, err := p.grant()
	if err == nil {
		err = p.connect()
	}
	if err != nil {
		return nil, err
	}

	p.shares = spec.Schema.Threadsafe && len(p.services.Grants.Grants) == 0 && !hasSecret
	if p.first, err = p.open(0); err != nil {
		return nil, err
	}
	p.traits = p.first.traits
	if p.shares && (!p.traits.Threadsafe || p.traits.Flushes) {
		p.first.Close()
		p.shares = false
		if p.first, err = p.open(0); err != nil {
			return nil, err
		}
	}
	g.plugins = append(g.plugins, p)
	return p, nil
}

func (p *Plugin) grant() (hasSecret bool, err error) {
	set := &p.services.Grants
	for _, option := range p.spec.Schema.Options {
		if !p.spec.IsWritten(option.Name) {
			continue
		}
		hasSecret = hasSecret || holdsSecret(option.Type)
		if option.Grant == "" {
			continue
		}
		for _, value := range texts(p.spec.Options.Get(option.Name)) {
			err := set.Add(option.Grant, value)
			if err == nil && option.Grant == abi.GrantFileWrite {
				err = p.group.host.files.CheckWritable(set.Grants[len(set.Grants)-1].Target)
			}
			if err != nil {
				return false, &OptionError{option.Name, err}
			}
		}
	}
	return hasSecret, nil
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

func (p *Plugin) open(worker int) (*instance, error) {
	i := &instance{plugin: p, guest: p.guestFor(worker), worker: worker}
	i.guest.tenants++
	p.services.Network.Retain()
	p.services.Kafka.Retain()
	if err := i.configure(); err != nil {
		i.Close()
		return nil, err
	}
	return i, nil
}

func (p *Plugin) guestFor(worker int) *guest {
	g := p.group
	key := sharing{p.spec.Module, sandbox.Limits{Memory: p.spec.Memory, Timeout: p.spec.Timeout}, worker}
	if !p.shares {
		return newGuest(g.host, key.module, key.limits, p.services.Log)
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.shared[key] == nil {
		g.shared[key] = newGuest(g.host, key.module, key.limits, p.services.Log)
	}
	return g.shared[key]
}
