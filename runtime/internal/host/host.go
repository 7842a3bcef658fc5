// Package host runs WASM modules as a pipeline's filters and outputs.
package host

import (
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/wasmpipe/wasmpipe/runtime/internal/host/files"
	"github.com/wasmpipe/wasmpipe/runtime/internal/host/network"
	"github.com/wasmpipe/wasmpipe/runtime/internal/host/sandbox"
	"github.com/wasmpipe/wasmpipe/runtime/internal/limits"
	"github.com/wasmpipe/wasmpipe/runtime/internal/shared"
)

// Settings are what a Host needs of the process.
type Settings struct {
	// CacheDir keeps compiled modules, unless it is empty.
	CacheDir string
	Log      zerolog.Logger
	Stdout   io.Writer
	Now      func() time.Time
	// Descriptors is shared by the whole process.
	Descriptors limits.Descriptors
}

// Host loads modules and gives their plugins what they are granted. It is safe for concurrent use.
type Host struct {
	// SkipsSleep ends guests' sleeps at once. Set it before any plugin is configured.
	SkipsSleep bool
	// InterceptHTTP, unless nil, stands between plugins and HTTP servers. Set it before any plugin is configured.
	InterceptHTTP network.Interceptor
	// AdmitDNS, unless nil, may refuse to let a name be looked up. Set it before any plugin is configured.
	AdmitDNS func(name string) error

	engine *sandbox.Engine
	log    zerolog.Logger
	now    func() time.Time
	files  *files.Writer
	stdout *files.Stream

	// forwarding has a key for each pipeline that sends to other pipelines.
	forwarding sync.Map

	// substitute, if set, takes the place of every module.
	substitute *Module

	killed context.Context
	kill   context.CancelCauseFunc

	// resources are the modules, guests, connections and compiled patterns in use.
	resources shared.Table
	// permanent holds the bundle, which most reloads would otherwise load again.
	permanent *shared.Holder
}

// New returns a host with no module loaded.
func New(s Settings) *Host {
	h := &Host{
		engine: sandbox.NewEngine(s.CacheDir, s.Log), log: s.Log, now: s.Now,
		files: files.NewWriter(s.Descriptors.Writing), stdout: files.NewStream(s.Stdout),
	}
	h.permanent = h.resources.NewHolder()
	h.killed, h.kill = context.WithCancelCause(context.Background())
	if s.CacheDir != "" {
		h.Protect(s.CacheDir)
	}
	return h
}

// Protect makes files, and all that is inside folders, unwritable for plugins.
func (h *Host) Protect(paths ...string) { h.files.Protect(paths...) }

// ProtectMatches is Protect for all that absolute globs match, now or later.
func (h *Host) ProtectMatches(patterns ...string) { h.files.ProtectMatches(patterns...) }

// Now returns the time as plugins see it.
func (h *Host) Now() time.Time { return h.now() }

// Kill ends every call, now and from now on.
func (h *Host) Kill() { h.kill(errors.New("the process is exiting")) }

// Close frees everything. No call may be running.
func (h *Host) Close() error {
	h.engine.Close()
	return h.files.Close()
}
