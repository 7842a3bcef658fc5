package host

import (
	"crypto/sha256"

	"github.com/wasmpipe/wasmpipe/runtime/internal/host/sandbox"
	"github.com/wasmpipe/wasmpipe/runtime/internal/shared"
)

// Group is the plugins of one pipeline. A guest is costly, so plugins of one module share a guest for each worker
// if they keep no state, and have no grant or secret or say "shares". Such plugins lose nothing when another in the guest traps.
type Group struct {
	host    *Host
	plugins []*Plugin
}

// NewGroup returns an empty group.
func (h *Host) NewGroup() *Group { return &Group{host: h} }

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

// guestKey is equal for instances that live in one guest.
type guestKey struct {
	group  *Group
	module [sha256.Size]byte
	limits sandbox.Limits
	worker int
	// owner is nil unless the guest is for one instance alone.
	owner *instance
	// A named guest belongs to a pipeline and not to a group, so that a plugin which a reload changes joins those that it keeps.
	pipeline, share string
}

// guestFor returns the guest that i lives in, which i then holds along with its module.
func (p *Plugin) guestFor(i *instance) (*guest, error) {
	h := p.group.host
	source := p.spec.Module.source
	compiled, err := h.compile(i.resources, source, p.spec.Module.Manifest)
	if err != nil {
		return nil, err
	}
	key := guestKey{group: p.group, module: source.Digest, limits: p.spec.limits(), worker: i.worker}
	if p.share != "" {
		key = guestKey{module: key.module, limits: key.limits, pipeline: p.spec.Pipeline, share: p.share}
	} else if !p.sharesGuest {
		key.owner = i
	}
	return shared.Get(i.resources, key, func() (*guest, error) {
		return newGuest(h, compiled.Program, key.limits, p.services.Log), nil
	})
}
