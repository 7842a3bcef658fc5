package config

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/wasmpipe/wasmpipe/runtime/internal/config/syntax"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
)

// loader is the state of one Load. Its methods record errors and carry on, so that one run finds them all.
type loader struct {
	config  *Config
	schemas Schemas
	arena   *event.Arena
	errors  []syntax.Error
	// unusable counts the uses of variables that have errors, which are not reported again.
	unusable int
	// rest becomes InvalidError.Rest.
	rest      []*Pipeline
	variables map[string]*variable
	// hasVariables is false while the defaults of variables are evaluated, which cannot use them.
	hasVariables bool
	manifests    map[[2]string]manifestResult
	withTests    bool
	// isOffline says that no plugin will contact a server.
	isOffline bool
	// secretsOptional lets env() and file() be absent, and skips TLS files. It is set
	// while reading what a test does not use: inputs, outputs and, offline, filters' credentials.
	secretsOptional bool
}

// Load reads pipeline files, and the *.hcl files of folders. vars overrides the
// defaults of variables. The error's text shows every error that was found,
// each with its place and source line.
func Load(paths []string, vars map[string]string, schemas Schemas) (*Config, error) {
	return newLoader(schemas).loadFiles(paths, vars)
}

// LoadWithTests is Load, but does not skip test blocks. Filters need their
// credentials only if the tests may contact servers.
func LoadWithTests(paths []string, vars map[string]string, schemas Schemas, contactsServers bool) (*Config, error) {
	l := newLoader(schemas)
	l.withTests = true
	l.isOffline = !contactsServers
	l.secretsOptional = true
	return l.loadFiles(paths, vars)
}

func (l *loader) loadFiles(paths []string, vars map[string]string) (*Config, error) {
	sources := l.readAll(paths)
	if len(l.errors) > 0 {
		return nil, errors.New(l.config.report.render(l.errors...))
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
	for i, s := range sources {
		s.order = i
		l.config.report.sources[s.name] = s
		l.parse(s)
	}
	if slices.ContainsFunc(sources, func(s *source) bool { return s.file == nil }) {
		// Going on would only report what the broken file was to declare.
		l.learnSecretNames()
		return nil, errors.New(l.config.report.render(l.errors...))
	}
	var variables, pipelines, tests []*syntax.Block
	for _, s := range sources {
		top := l.open(s.file.Body, "a pipeline file")
		variables = append(variables, top.blocks("variable")...)
		pipelines = append(pipelines, top.blocks("pipeline")...)
		tests = append(tests, top.blocks("test")...)
		top.close()
	}
	l.declareVariables(variables, vars)
	names := map[string]Range{}
	for _, block := range pipelines {
		if name, ok := l.label(block); ok {
			l.claim(names, "pipeline name", name, block.Labels[0].Range)
			l.config.Pipelines = append(l.config.Pipelines, l.pipeline(name, block))
		}
	}
	if len(pipelines) == 0 && len(l.errors) == 0 {
		l.errorf(Range{}, `there is no pipeline "name" { ... } block in %s`, strings.Join(l.config.Files, ", "))
	}
	if l.withTests && len(l.errors) == 0 {
		l.secretsOptional = false
		l.tests(tests)
	}
	l.arena.Freeze()
	if len(l.errors) > 0 {
		return nil, &InvalidError{Rest: &Config{Pipelines: l.rest, report: l.config.report}, text: l.config.report.render(l.errors...)}
	}
	return l.config, nil
}

func (l *loader) parse(s *source) {
	var errs []syntax.Error
	s.file, errs = s.parse(s.name, s.text)
	l.errors = append(l.errors, errs...)
	if s.file != nil {
		l.concealByName(s.file.Body)
	}
}

func (l *loader) errorf(at Range, format string, args ...any) {
	l.errors = append(l.errors, syntax.Error{Range: at, Message: fmt.Sprintf(format, args...)})
}

// failures grows whenever something that is read cannot be used.
func (l *loader) failures() int { return len(l.errors) + l.unusable }

func (l *loader) sourceOf(at Range) *source { return l.config.report.sources[at.Filename] }

// resolve makes a path absolute, from the folder of the file that holds it.
func (l *loader) resolve(path string, at Range) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(l.sourceOf(at).dir, path)
}

var namePattern = regexp.MustCompile(`^[A-Za-z0-9_-]{1,100}$`)

// claim checks a name that will appear in paths and URLs, and adds it to taken. Names that
// differ only in letter case clash, since some systems would give them the same folder.
func (l *loader) claim(taken map[string]Range, what, name string, at Range) {
	if !namePattern.MatchString(name) {
		l.errorf(at, "the %s %q must be 1 to 100 letters, digits, _ and -", what, name)
	} else if first, ok := taken[strings.ToLower(name)]; ok {
		l.errorf(at, "the %s %q is already used at %s", what, name, place(first))
	} else {
		taken[strings.ToLower(name)] = at
	}
}

func place(at Range) string { return fmt.Sprintf("%s:%d", at.Filename, at.Start.Line) }
