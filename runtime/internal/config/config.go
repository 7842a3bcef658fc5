// Package config reads pipeline files into checked, plain descriptions.
//
// A front end, config/hcl or config/logstash, parses each file into the tree of
// config/syntax. This package evaluates, checks and fills in defaults on that
// tree alone; only source.go, logstash.go and conversion.go know the languages.
package config

import (
	"time"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/codec"
	"github.com/wasmpipe/wasmpipe/runtime/internal/config/expression"
	"github.com/wasmpipe/wasmpipe/runtime/internal/config/syntax"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event/decorate"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/retry"
	"github.com/wasmpipe/wasmpipe/runtime/internal/plugin"
	"github.com/wasmpipe/wasmpipe/runtime/internal/security"
)

// Range is a place in a pipeline file.
type Range = syntax.Range

// Schemas says which plugins exist and what options they take.
type Schemas struct {
	// Only the names and options of these matter.
	Inputs, InputCodecs, OutputCodecs []abi.Plugin
	// Manifest loads the module at an absolute path, or the bundle for "", and
	// checks it against the hex digest if there is one.
	Manifest func(path, sha256 string) (*abi.Manifest, error)
}

// Request says what to load.
type Request struct {
	// Paths are pipeline files and folders of them.
	Paths []string
	// Vars overrides the defaults of variables.
	Vars     map[string]string
	Logstash Logstash
	// BeforeRead, if set, hears of each absolute path just before it is read, even if the loading then fails.
	BeforeRead func(path string)
	// BeforeGlob is the same for a pattern whose matches are read.
	BeforeGlob func(pattern string)
}

// Config is everything that a set of files describes.
type Config struct {
	Pipelines []*Pipeline
	// Files are the absolute paths of the pipeline files and of whatever file() read.
	Files []string
	// Notes say what was ignored or filled in, each with its place.
	Notes []string
	// Tests are read only by LoadWithTests.
	Tests []*Test

	report report
}

// Pipeline is one pipeline block, with defaults filled in.
type Pipeline struct {
	Name  string
	Range Range
	// IsLogstash says that the pipeline is in Logstash's language, so that the flags are already part of its settings.
	IsLogstash bool
	// Workers is 0 if it was not written.
	Workers    int
	BatchSize  int
	BatchDelay time.Duration
	// Ordered is "auto", "true" or "false".
	Ordered     string
	Queue       Queue
	DeadLetters DeadLetters
	Inputs      []*Input
	// Steps are the filters, outputs and switches in the order written.
	Steps []Step
}

// Plugins returns all filters and outputs, depth first.
func (p *Pipeline) Plugins() []*Plugin { return appendPlugins(nil, p.Steps) }

func appendPlugins(plugins []*Plugin, steps []Step) []*Plugin {
	for _, step := range steps {
		if step.Plugin != nil {
			plugins = append(plugins, step.Plugin)
		}
		for _, branch := range step.Cases {
			plugins = appendPlugins(plugins, branch.Steps)
		}
	}
	return plugins
}

// Queue is a queue block.
type Queue struct {
	Persisted bool
	MaxBytes  int64
	MaxEvents int
}

// DeadLetters is a dead_letter_queue block.
type DeadLetters struct {
	MaxBytes    int64
	DropOldest  bool
	SweepPeriod time.Duration
}

// Block is what inputs, filters and outputs have in common.
type Block struct {
	ID, Name string
	// HasID says that the id was written, not made up from the name.
	HasID bool
	Range Range
	// Dir is the absolute folder of the file that holds the block.
	Dir string
	// Options is an object that fits the schema: what was written, in source
	// order, then the defaults. Paths in it are as written.
	Options event.Value
	// Written says where each option that was written stands.
	Written map[string]Range
	// Expressions has those of each option, in order. In Options a digest stands for each.
	Expressions map[string][]plugin.Expression
	Decorations *decorate.Decorations
}

// Input is an input block. Its tags are its Decorations' AddTag.
type Input struct {
	Block
	// Codecs is empty if none was written.
	Codecs []codec.Spec
	// LogstashFields is "classic" or "ecs" if events get the fields that Logstash's input adds, and otherwise "".
	LogstashFields string
	// Auth and TLS are nil unless their blocks are written.
	Auth *security.Auth
	TLS  *security.TLS
}

// Step is a plugin or, if that is nil, a switch.
type Step struct {
	Plugin *Plugin
	Cases  []Case
}

// Case is one branch of a switch. When is nil for "everything else".
type Case struct {
	Range        Range
	When         *expression.Condition
	WhenSpelling Spelling
	Steps        []Step
}

// Plugin is a filter or output block.
type Plugin struct {
	Block
	Schema       *abi.Plugin
	When         *expression.Condition
	WhenSpelling Spelling
	// Module is an absolute path, or "" for the bundle.
	Module, SHA256 string
	// OnError is "dead_letter", "tag" or "drop".
	OnError string
	Memory  int64
	// Stack is 0 unless it is written.
	Stack   int64
	Timeout time.Duration
	Retry   retry.Policy
	// Auth and TLS are nil unless their blocks are written.
	Auth *security.Auth
	TLS  *security.TLS
	// Codec is set for outputs only.
	Codec codec.Spec
	// Buffer is nil unless the plugin is an output that has one.
	Buffer *Buffer
}
