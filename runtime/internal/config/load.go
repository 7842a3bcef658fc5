package config

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
)

// loader is the state of one Load. Its methods record faults and carry on.
type loader struct {
	config    *Config
	schemas   Schemas
	arena     *event.Arena
	faults    []fault
	variables map[string]*variable
	// varObject is the variables as HCL sees them.
	varObject *hcl.EvalContext
	manifests map[[2]string]manifestResult
	withTests bool
	// needsNoSecrets is set while reading what a test never uses for real: all but filters and the tests themselves.
	needsNoSecrets bool
}

// Load reads pipeline files, and the *.hcl files of folders. vars overrides the
// defaults of variables. The error's text shows every fault that was found,
// each with its place and source line.
func Load(paths []string, vars map[string]string, schemas Schemas) (*Config, error) {
	return newLoader(schemas).loadFiles(paths, vars)
}

// LoadWithTests is Load, but does not skip test blocks.
func LoadWithTests(paths []string, vars map[string]string, schemas Schemas) (*Config, error) {
	l := newLoader(schemas)
	l.withTests, l.needsNoSecrets = true, true
	return l.loadFiles(paths, vars)
}

func (l *loader) loadFiles(paths []string, vars map[string]string) (*Config, error) {
	sources := l.readAll(paths)
	if len(l.faults) > 0 {
		return nil, l.config.report.join(l.faults)
	}
	return l.load(sources, vars)
}

func newLoader(schemas Schemas) *loader {
	return &loader{
		config:    &Config{report: report{sources: map[string]*source{}}},
		schemas:   schemas,
		arena:     event.NewArena(),
		variables: map[string]*variable{},
		manifests: map[[2]string]manifestResult{},
	}
}

func (l *loader) load(sources []*source, vars map[string]string) (*Config, error) {
	for _, s := range sources {
		l.config.report.sources[s.name] = s
		l.parse(s)
	}
	if slices.ContainsFunc(sources, func(s *source) bool { return s.body == nil }) {
		// Going on would only report what the broken file was to declare.
		l.learnSecretNames()
		return nil, l.config.report.join(l.faults)
	}
	var variables, pipelines, tests []*hclsyntax.Block
	for _, s := range sources {
		top := l.open(s.body, "a pipeline file")
		variables = append(variables, top.blocks("variable")...)
		pipelines = append(pipelines, top.blocks("pipeline")...)
		tests = append(tests, top.blocks("test")...)
		top.close()
	}
	l.declareVariables(variables, vars)
	names := map[string]hcl.Range{}
	for _, block := range pipelines {
		if name, ok := l.label(block); ok {
			l.claim(names, "pipeline name", name, block.LabelRanges[0])
			l.config.Pipelines = append(l.config.Pipelines, l.pipeline(name, block))
		}
	}
	if len(pipelines) == 0 && len(l.faults) == 0 {
		l.errorf(hcl.Range{}, `there is no pipeline "name" { ... } block in %s`, strings.Join(l.config.Files, ", "))
	}
	if l.withTests && len(l.faults) == 0 {
		l.needsNoSecrets = false
		l.tests(tests)
	}
	if len(l.faults) > 0 {
		return nil, l.config.report.join(l.faults)
	}
	l.arena.Freeze()
	return l.config, nil
}

func (l *loader) readAll(paths []string) (sources []*source) {
	if len(paths) == 0 {
		l.errorf(hcl.Range{}, "no pipeline file was given")
	}
	var seen []os.FileInfo
	for _, path := range paths {
		names, err := expand(path)
		if err != nil {
			l.errorf(hcl.Range{}, "cannot read pipeline files: %v", err)
		}
		for _, name := range names {
			info, err := os.Stat(name)
			if err == nil && slices.ContainsFunc(seen, func(other os.FileInfo) bool { return os.SameFile(info, other) }) {
				continue
			}
			s, err := l.read(name)
			if err != nil {
				l.errorf(hcl.Range{}, "cannot read a pipeline file: %v", err)
				continue
			}
			seen, sources = append(seen, info), append(sources, s)
		}
	}
	return sources
}

func (l *loader) read(name string) (*source, error) {
	path, err := filepath.Abs(name)
	if err != nil {
		return nil, err
	}
	text, err := readText(name)
	if !bytes.ContainsRune(text, '\n') {
		text = bytes.ReplaceAll(text, []byte("\r"), []byte("\n")) // or a first comment would swallow the file
	}
	l.config.Files = append(l.config.Files, path)
	return &source{name: name, dir: filepath.Dir(path), text: text}, err
}

// expand returns a file itself, or a folder's pipeline files in order of name.
func expand(path string) (names []string, err error) {
	if info, err := os.Stat(path); err != nil {
		return nil, err
	} else if !info.IsDir() {
		return []string{path}, nil
	}
	entries, err := os.ReadDir(path)
	for _, entry := range entries {
		// Editors keep their locks and backups in hidden files.
		if name := entry.Name(); !entry.IsDir() && name[0] != '.' && strings.EqualFold(filepath.Ext(name), ".hcl") {
			names = append(names, filepath.Join(path, name))
		}
	}
	if err == nil && len(names) == 0 {
		err = fmt.Errorf("the folder %s has no *.hcl file", path)
	}
	return names, err
}

func (l *loader) errorf(at hcl.Range, format string, args ...any) {
	l.faults = append(l.faults, fault{at, fmt.Sprintf(format, args...)})
}

func (l *loader) add(diags hcl.Diagnostics) {
	for _, diag := range diags {
		f := fault{message: diag.Summary}
		if diag.Detail != "" {
			f.message += ": " + diag.Detail
		}
		if diag.Subject != nil {
			f.at = *diag.Subject
		}
		l.faults = append(l.faults, f)
	}
}

func (l *loader) sourceOf(at hcl.Range) *source { return l.config.report.sources[at.Filename] }

// resolve makes a path absolute, from the folder of the file that holds it.
func (l *loader) resolve(path string, at hcl.Range) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(l.sourceOf(at).dir, path)
}

var namePattern = regexp.MustCompile(`^[A-Za-z0-9_-]{1,100}$`)

// claim checks a name that will appear in paths and URLs. Case does not tell
// two apart, since on some systems it does not tell folders apart.
func (l *loader) claim(taken map[string]hcl.Range, what, name string, at hcl.Range) {
	if !namePattern.MatchString(name) {
		l.errorf(at, "the %s %q must be 1 to 100 letters, digits, _ and -", what, name)
	} else if first, ok := taken[strings.ToLower(name)]; ok {
		l.errorf(at, "the %s %q is already used at %s", what, name, place(first))
	} else {
		taken[strings.ToLower(name)] = at
	}
}

func place(at hcl.Range) string { return fmt.Sprintf("%s:%d", at.Filename, at.Start.Line) }

func (l *loader) learnSecretNames() {
	plugins := slices.Concat(l.schemas.Inputs, l.schemas.InputCodecs, l.schemas.OutputCodecs)
	if bundle, err := l.manifest("", ""); err == nil {
		plugins = append(plugins, bundle.Plugins...)
	}
	for _, plugin := range plugins {
		for _, option := range plugin.Options {
			if elementType(option.Type) == abi.TypeSecret {
				l.config.report.secretNames = append(l.config.report.secretNames, regexp.QuoteMeta(option.Name))
			}
		}
	}
}
