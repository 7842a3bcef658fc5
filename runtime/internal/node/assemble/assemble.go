// Package assemble turns pipeline files into pipelines that are ready to open.
// It checks everything that can be checked without touching an input or output.
package assemble

import (
	"errors"
	"fmt"
	"time"

	"github.com/rs/zerolog"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/codec"
	"github.com/wasmpipe/wasmpipe/runtime/internal/config"
	"github.com/wasmpipe/wasmpipe/runtime/internal/host"
	"github.com/wasmpipe/wasmpipe/runtime/internal/input"
	"github.com/wasmpipe/wasmpipe/runtime/internal/limits"
	"github.com/wasmpipe/wasmpipe/runtime/internal/node/identity"
	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/problem"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/bus"
	"github.com/wasmpipe/wasmpipe/runtime/internal/plugin"
)

// Overrides are settings that beat every file's. Zero and nil leave them alone.
type Overrides struct {
	Workers, BatchSize int
	BatchDelay         *time.Duration
	Ordered            string
}

// Assembler holds what pipelines are made from. It assembles one set of files at a time.
type Assembler struct {
	Paths     []string
	Vars      map[string]string
	Logstash  config.Logstash
	Overrides Overrides
	Host      *host.Host
	Bus       *bus.Bus
	State     State
	CPUs      int
	Stdin     *input.Stdin
	Log       zerolog.Logger
	Problems  problem.List
	// Descriptors is shared by the whole process.
	Descriptors limits.Descriptors

	// UsesState says that the pipelines are to run, so that their blocks get the keys that the data folder has for them.
	UsesState bool

	keyTables  map[string]*identity.Table
	inputStats map[[3]string]*pipeline.InputStats
	stageStats map[[3]string]*plugin.Stats
	caseStats  map[caseKey]*pipeline.CaseStats
	sources    sourceLog
	// noted has the notes that have been logged, which a reload need not repeat.
	noted map[string]bool
}

// Pipeline is an assembled pipeline.
type Pipeline struct {
	Config     *config.Pipeline
	Definition *pipeline.Definition
	WorkerPlan pipeline.WorkerPlan
	Log        zerolog.Logger

	// Fingerprint is equal for pipelines that are configured alike, with all the files that they are made from.
	Fingerprint string
	Keys        *identity.Assignment

	// SendsTo lists the addresses of the pipeline's pipeline outputs.
	SendsTo []string

	// keys has the key of each id, and pluginFingerprints the fingerprint of each plugin, by key.
	keys, pluginFingerprints map[string]string
	plugins                  *host.Group
	receivers                []*Pipeline
}

// Assembly is all the pipelines of a set of files.
type Assembly struct {
	Config    *config.Config
	Pipelines []*Pipeline

	modules *modules
}

// Close frees whatever no pipeline has taken. A module is unloaded once no instance uses it.
func (a *Assembly) Close() {
	for _, p := range a.Pipelines {
		p.plugins.Close()
	}
	a.modules.release()
}

// modules remembers what one reading of the files loaded, so that a module
// replaced meanwhile is not run against the manifest of the old one.
type modules struct {
	host   *host.Host
	loaded map[[2]string]*host.Module
}

func (m *modules) load(path, digest string) (*host.Module, error) {
	key := [2]string{path, digest}
	if m.loaded[key] == nil {
		module, err := LoadModule(m.host, path, digest)
		if err != nil {
			return nil, err
		}
		m.loaded[key] = module
	}
	return m.loaded[key], nil
}

// of returns the module that holds a block's plugin.
func (m *modules) of(c *config.Plugin) (*host.Module, error) {
	if c.Module == "" {
		return m.host.LoadBundled(c.Schema)
	}
	return m.load(c.Module, c.SHA256)
}

func (m *modules) release() {
	for _, module := range m.loaded {
		module.Release()
	}
}

// LoadModule loads a module, and checks its options' schemas.
func LoadModule(h *host.Host, path, digest string) (*host.Module, error) {
	module, err := h.Load(path, digest)
	if err != nil {
		return nil, err
	}
	for i := range module.Manifest.Plugins {
		if err := config.CheckSchema(&module.Manifest.Plugins[i]); err != nil {
			module.Release()
			return nil, fmt.Errorf("the manifest of %s: %w", path, err)
		}
	}
	return module, nil
}

// Read reads the files, and configures nothing.
func (a *Assembler) Read() (*config.Config, error) {
	return a.read(config.Load, a.newModules())
}

func (a *Assembler) newModules() *modules {
	return &modules{host: a.Host, loaded: map[[2]string]*host.Module{}}
}

// InputSchemas describes every input.
func InputSchemas() []abi.Plugin { return append(input.Schemas(), bus.InputSchema()) }

// Bundled describes the filters and outputs that need no module.
func Bundled(h *host.Host) (*abi.Manifest, error) {
	plugins, err := h.Bundled()
	return &abi.Manifest{ABI: abi.Version, Plugins: append(plugins, bus.OutputSchema())}, err
}

// Convert returns the pipelines, which are in Logstash's language, as HCL.
func (a *Assembler) Convert() ([]config.Converted, error) {
	loaded := a.newModules()
	defer loaded.release()
	return config.Convert(a.request(), a.schemas(loaded))
}

func (a *Assembler) request() config.Request {
	return config.Request{Paths: a.Paths, Vars: a.Vars, Logstash: a.Logstash}
}

// schemas notes each module that it is asked for in loaded.
func (a *Assembler) schemas(loaded *modules) config.Schemas {
	return config.Schemas{
		Inputs: InputSchemas(), InputCodecs: codec.InputSchemas(), OutputCodecs: codec.OutputSchemas(),
		Manifest: func(path, digest string) (*abi.Manifest, error) {
			if path == "" {
				return Bundled(a.Host)
			}
			a.sources.noteFile(path)
			module, err := loaded.load(path, digest)
			if err != nil {
				return nil, err
			}
			return module.Manifest, nil
		},
	}
}

func (a *Assembler) read(load func(config.Request, config.Schemas) (*config.Config, error), loaded *modules) (*config.Config, error) {
	a.sources.beginReading()
	for _, path := range a.Paths {
		a.sources.note(source{argumentSource, path})
	}
	request := a.request()
	request.BeforeRead = a.sources.noteFile
	request.BeforeGlob = a.sources.noteGlob
	c, err := load(request, a.schemas(loaded))
	if err != nil {
		loaded.release()
	}
	return c, err
}

func (a *Assembler) logNotes(c *config.Config) {
	if a.noted == nil {
		a.noted = map[string]bool{}
	}
	for _, note := range c.Notes {
		if !a.noted[note] {
			a.noted[note] = true
			a.Log.Info().Msg(note)
		}
	}
}

// Assemble reads the files and configures every plugin.
func (a *Assembler) Assemble() (*Assembly, error) {
	loaded := a.newModules()
	c, err := a.read(config.Load, loaded)
	if err != nil {
		return nil, err
	}
	a.protect(c)
	a.logNotes(c)

	assembly := &Assembly{Config: c, modules: loaded}
	var failures []error
	for _, described := range c.Pipelines {
		b := builder{Assembler: a, config: c, modules: loaded}
		assembly.Pipelines = append(assembly.Pipelines, b.build(described))
		failures = append(failures, b.failures...)
	}
	err = errors.Join(append(failures, checkStdin(c), assembly.link())...)
	if err != nil {
		assembly.Close()
		return nil, err
	}
	a.sources.completeReading()
	return assembly, nil
}

func checkStdin(c *config.Config) error {
	taken := false
	for _, p := range c.Pipelines {
		for _, in := range p.Inputs {
			if in.Name == "stdin" && taken {
				return c.Errorf(in.Range, "Only one input can read stdin, since two would tear lines apart")
			}
			taken = taken || in.Name == "stdin"
		}
	}
	return nil
}
