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
	request Request
	config  *Config
	schemas Schemas
	arena   *event.Arena
	errors  []syntax.Error
	// unusable counts the uses of variables that have errors, which are not reported again.
	unusable int
	// rest becomes InvalidError.Rest.
	rest      []*Pipeline
	variables map[string]*variable
	chains    map[string]*chain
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

// Load reads pipeline files. The error's text shows every error that was found, each with its place and source line.
func Load(request Request, schemas Schemas) (*Config, error) {
	return newLoader(request, schemas).loadFiles()
}

// LoadWithTests is Load, but does not skip test blocks. Filters need their
// credentials only if the tests may contact servers.
func LoadWithTests(request Request, schemas Schemas, contactsServers bool) (*Config, error) {
	l := newLoader(request, schemas)
	l.withTests = true
	l.isOffline = !contactsServers
	l.secretsOptional = true
	return l.loadFiles()
}

func (l *loader) loadFiles() (*Config, error) {
	sources, translated := l.readAll()
	if len(l.errors) > 0 {
		return nil, l.failure()
	}
	return l.load(sources, translated)
}

func newLoader(request Request, schemas Schemas) *loader {
	return &loader{
		request:   request,
		config:    &Config{report: report{sources: map[string]*source{}}},
		schemas:   schemas,
		arena:     event.NewArena(),
		variables: map[string]*variable{},
		chains:    map[string]*chain{},
		manifests: map[[2]string]manifestResult{},
	}
}

// failure shows the errors so far.
func (l *loader) failure() error { return errors.New(l.config.report.render(l.errors...)) }

func (l *loader) register(s *source) {
	s.order = len(l.config.report.sources)
	l.config.report.sources[s.name] = s
}

// parseAll returns the top of each HCL file and of each translated pipeline, or nil for one with a syntax error.
func (l *loader) parseAll(sources []*source, translated []logstashPipeline) (bodies []*syntax.Body) {
	for _, s := range sources {
		l.register(s)
		bodies = append(bodies, l.parse(s))
	}
	for _, p := range translated {
		bodies = append(bodies, l.translate(p, false).Body)
	}
	return bodies
}

func (l *loader) load(sources []*source, translated []logstashPipeline) (*Config, error) {
	bodies := l.parseAll(sources, translated)
	if slices.Contains(bodies, nil) {
		// Going on would only report what the broken file was to declare.
		l.learnSecretNames()
		return nil, l.failure()
	}
	var variables, chains, pipelines, tests []*syntax.Block
	for _, body := range bodies {
		top := l.open(body, "a pipeline file")
		variables = append(variables, top.blocks("variable")...)
		chains = append(chains, top.blocks("chain")...)
		pipelines = append(pipelines, top.blocks("pipeline")...)
		tests = append(tests, top.blocks("test")...)
		top.close()
	}
	l.declareChains(chains)
	l.declareVariables(variables, l.request.Vars)
	names := map[string]Range{}
	for _, block := range pipelines {
		if name, ok := l.label(block); ok {
			l.claim(names, "pipeline name", name, block.Labels[0].Range)
			l.config.Pipelines = append(l.config.Pipelines, l.pipeline(name, block))
		}
	}
	l.checkUnusedChains()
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

func (l *loader) parse(s *source) *syntax.Body {
	var errs []syntax.Error
	s.file, errs = s.parse(s.name, s.text)
	l.errors = append(l.errors, errs...)
	if s.file == nil {
		return nil
	}
	l.concealByName(s.file.Body)
	return s.file.Body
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
