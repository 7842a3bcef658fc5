package assemble

import (
	"cmp"
	"crypto/rand"
	"errors"
	"sync/atomic"
	"time"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/config"
	"github.com/wasmpipe/wasmpipe/runtime/internal/config/expression"
	"github.com/wasmpipe/wasmpipe/runtime/internal/host"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/queue"
	"github.com/wasmpipe/wasmpipe/runtime/internal/plugin"
)

// builder assembles one pipeline, and collects its errors.
type builder struct {
	*Assembler
	config   *config.Config
	modules  *modules
	pipeline *Pipeline
	failures []error
	// written has the place of each plugin and case so far, and repeats how often each case has been met.
	written map[string]pipeline.Source
	repeats map[caseKey]int
	// standIn, if set, gives what takes the place of an output.
	standIn func(id string) plugin.Plugin
}

func (b *builder) fail(at config.Range, format string, args ...any) {
	b.failures = append(b.failures, b.config.Errorf(at, format, args...))
}

func (b *builder) build(c *config.Pipeline) *Pipeline {
	p := &Pipeline{Config: c, Log: b.Log.With().Str("pipeline", c.Name).Logger(), plugins: b.Host.NewGroup()}
	b.pipeline = p
	b.written = map[string]pipeline.Source{}
	b.repeats = map[caseKey]int{}
	p.pluginFingerprints = map[string]string{}
	var err error
	if p.Keys, err = b.assignKeys(c); err != nil {
		b.failures = append(b.failures, err)
		return p
	}
	p.keys = p.Keys.Keys()
	overrides := b.Overrides
	if c.IsLogstash {
		overrides = Overrides{}
	}
	p.Definition = &pipeline.Definition{
		Name:           c.Name,
		Workers:        cmp.Or(overrides.Workers, c.Workers),
		BatchSize:      cmp.Or(overrides.BatchSize, c.BatchSize),
		BatchDelay:     *cmp.Or(overrides.BatchDelay, &c.BatchDelay),
		MustKeepOrder:  cmp.Or(overrides.Ordered, c.Ordered) == "true",
		Persisted:      c.Queue.Persisted,
		QueueMaxBytes:  c.Queue.MaxBytes,
		QueueMaxEvents: c.Queue.MaxEvents,
		SweepPeriod:    c.DeadLetters.SweepPeriod,
		Sources:        new(atomic.Pointer[pipeline.Sources]),
	}
	p.Definition.PromisesOrder = p.Definition.MustKeepOrder || cmp.Or(overrides.Ordered, c.Ordered) == "auto" && p.Definition.Workers == 1
	for _, in := range c.Inputs {
		p.Definition.Inputs = append(p.Definition.Inputs, b.input(in))
		b.noteSource(in.ID, in.Range, config.Spelling{})
	}
	p.Definition.Steps = b.steps(c.Steps, c.Name)
	p.Definition.Sources.Store(&pipeline.Sources{Version: rand.Text(), ByID: b.written})
	if len(b.failures) > 0 {
		return p
	}
	if p.WorkerPlan, err = p.Definition.PlanWorkers(b.CPUs); err != nil {
		b.fail(c.Range, "%v", err)
	}
	p.Fingerprint = pipelineFingerprint(p)
	return p
}

// steps builds those of the pipeline or case that owner names.
func (b *builder) steps(described []config.Step, owner string) []pipeline.Step {
	steps := make([]pipeline.Step, len(described))
	for i, step := range described {
		if step.Plugin != nil {
			steps[i].Stage = b.stage(step.Plugin)
			b.noteSource(step.Plugin.ID, step.Plugin.Range, step.Plugin.WhenSpelling)
		} else {
			steps[i] = b.switchStep(step.Cases, owner)
		}
	}
	return steps
}

func (b *builder) noteSource(id string, at config.Range, when config.Spelling) {
	b.written[id] = pipeline.Source{File: at.Filename, Line: at.Start.Line, When: b.config.Spell(when)}
}

// conditionOf keeps a nil condition from becoming an interface that is not nil.
func (b *builder) conditionOf(c *expression.Condition) pipeline.Condition {
	if c == nil {
		return nil
	}
	return c.WithClock(b.Host.Now)
}

func (b *builder) stage(c *config.Plugin) *pipeline.Stage {
	stage := &pipeline.Stage{
		ID: c.ID, Key: b.pipeline.keys[c.ID], Name: c.Name, Kind: c.Schema.Kind, When: b.conditionOf(c.When),
		Decorations: c.Decorations, OnError: pipeline.OnError(c.OnError), Stats: counters(&b.stageStats, b.pipeline, &c.Block),
		Buffer: bufferSettings(c.Buffer),
	}
	stage.Retry.Policy.Store(&c.Retry)
	plugin, err := b.plugin(c, stage.Stats)
	if option, ok := errors.AsType[*host.OptionError](err); ok {
		b.fail(b.config.LineOf(cmp.Or(c.Written[option.Option], c.Range), option.Line), "%s %q: %v", c.Schema.Kind, c.ID, err)
	} else if err != nil {
		b.fail(c.Range, "%s %q: %v", c.Schema.Kind, c.ID, err)
	}
	stage.Plugin = plugin
	stage.Fingerprint = fingerprint(canonical(c.When), b.pipeline.pluginFingerprints[stage.Key])
	return stage
}

func bufferSettings(c *config.Buffer) *pipeline.BufferSettings {
	if c == nil {
		return nil
	}
	return &pipeline.BufferSettings{
		Persisted: c.Type == "persisted", WhenFull: pipeline.WhenFull(c.WhenFull),
		BufferLimits: queue.BufferLimits{
			MaxBytes: c.MaxBytes, BatchEvents: int(c.BatchEvents), BatchBytes: c.BatchBytes, BatchDelay: time.Duration(c.BatchDelay), Senders: int(c.Senders),
		},
	}
}

func (b *builder) plugin(c *config.Plugin, stats *plugin.Stats) (_ plugin.Plugin, err error) {
	if b.standIn != nil && c.Schema.Kind == abi.Output {
		return b.standIn(c.ID), nil
	}
	key := b.pipeline.keys[c.ID]
	if isBusOutput(c) {
		b.pipeline.pluginFingerprints[key] = fingerprint(addressesOf(c))
		b.Host.NoteForwarding(b.pipeline.Config.Name)
		return b.Bus.Output(addressesOf(c)), nil
	}
	spec := host.Spec{
		Schema: c.Schema, Options: c.Options, Dir: c.Dir, Memory: c.Memory, Stack: c.Stack, Timeout: c.Timeout, Auth: c.Auth, TLS: c.TLS, Stats: stats,
		IsWritten: func(option string) bool { _, ok := c.Written[option]; return ok },
		Log:       b.pipeline.Log.With().Str("plugin", c.ID).Logger(),
	}
	spec.Expressions = c.Expressions
	spec.BeforeRead = b.sources.noteFile
	spec.Pipeline = b.pipeline.Config.Name
	spec.Problems = b.Problems.For(b.pipeline.Config.Name, c.ID, spec.Log)
	if spec.Module, err = b.modules.of(c); err != nil {
		return nil, err
	}
	if c.Schema.Kind == abi.Output {
		spec.Codec = c.Codec
	}
	configured, err := b.pipeline.plugins.Configure(spec)
	if err != nil {
		return nil, err
	}
	b.pipeline.pluginFingerprints[key] = configured.Fingerprint()
	return configured, nil
}
