package config

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/config/hcl"
	"github.com/wasmpipe/wasmpipe/runtime/internal/config/logstash"
	"github.com/wasmpipe/wasmpipe/runtime/internal/config/syntax"
)

// Logstash is what a command line says about pipelines in Logstash's language, besides naming their files.
type Logstash struct {
	// Path is -f, Text is -e, and SettingsDir is --path.settings.
	Path, Text, SettingsDir string
	// Flags are settings by Logstash's names. They beat logstash.yml, and an entry of pipelines.yml beats them.
	Flags map[string]string
}

// IsGiven reports whether the flags name any pipeline.
func (g *Logstash) IsGiven() bool { return g.Path != "" || g.Text != "" || g.SettingsDir != "" }

// ProcessSettings returns those of logstash.yml by name. It leaves any error in that file for Load to report.
func (g *Logstash) ProcessSettings() map[string]string {
	texts := map[string]string{}
	for name, setting := range newLoader(Request{Logstash: *g}, Schemas{}).readSettings() {
		texts[name] = setting.Text
	}
	return texts
}

// logstashPipeline is the files of one such pipeline.
type logstashPipeline struct {
	sources  []*source
	settings logstash.Settings
	isInline bool
}

// findLogstashPipelines follows Logstash: files on the command line, or else those of logstash.yml, take the place of pipelines.yml.
func (l *loader) findLogstashPipelines(named []*source) (pipelines []logstashPipeline) {
	given := &l.request.Logstash
	settings := l.readSettings()
	l.noteUnused(settings)
	for name, text := range given.Flags {
		settings[name] = logstash.Setting{Text: text}
	}
	if len(named) > 0 || given.Path != "" || given.Text != "" {
		settings["path.config"] = logstash.Setting{Text: given.Path}
		settings["config.string"] = logstash.Setting{Text: given.Text}
	}
	if len(named) > 0 || settings["path.config"].Text != "" || settings["config.string"].Text != "" {
		return []logstashPipeline{l.gather(settings, named)}
	}
	if given.SettingsDir == "" {
		return nil
	}
	list := l.readYAML("pipelines.yml")
	if list == nil {
		l.errorf(Range{}, "%s has no pipelines.yml, and no pipeline file is named", given.SettingsDir)
		return nil
	}
	entries, errs := logstash.ParsePipelines(list.forLogstash())
	l.errors = append(l.errors, errs...)
	for _, entry := range entries {
		l.noteUnused(entry)
		if entry["path.config"].Text == "" && entry["config.string"].Text == "" {
			l.errorf(entry["pipeline.id"].Range, "this pipeline needs path.config or config.string")
			continue
		}
		pipelines = append(pipelines, l.gather(settings.With(entry), nil))
	}
	return pipelines
}

func (l *loader) readSettings() logstash.Settings {
	dir := l.request.Logstash.SettingsDir
	if dir == "" {
		return logstash.Settings{}
	}
	if _, err := os.ReadDir(dir); err != nil {
		l.errorf(Range{}, "--path.settings: %v", err)
	}
	s := l.readYAML("logstash.yml")
	if s == nil {
		return logstash.Settings{}
	}
	settings, errs := logstash.ParseSettings(s.forLogstash())
	l.errors = append(l.errors, errs...)
	return settings
}

// readYAML returns nil if the folder of settings has no such file.
func (l *loader) readYAML(name string) *source {
	path := filepath.Join(l.request.Logstash.SettingsDir, name)
	l.noteGlob(literalGlob(path))
	s, err := l.read(path)
	if err != nil {
		if !errors.Is(err, fs.ErrNotExist) {
			l.errorf(Range{}, "cannot read settings: %v", err)
		}
		return nil
	}
	return l.addLogstashSource(s)
}

func (l *loader) noteUnused(settings logstash.Settings) {
	if names := settings.Unused(); len(names) > 0 {
		l.note(settings[names[0]].Range, "These settings have no meaning here: "+strings.Join(names, ", "))
	}
}

func (l *loader) note(at Range, message string) {
	l.config.Notes = append(l.config.Notes, place(at)+": "+message)
}

func (s *source) forLogstash() logstash.File {
	return logstash.File{Name: s.name, Dir: s.home, Text: s.text}
}

// addLogstashSource makes a file known to messages. As in Logstash, its relative paths start at the current folder.
func (l *loader) addLogstashSource(s *source) *source {
	if known := l.config.report.sources[s.name]; known != nil {
		return known
	}
	s.parse = nil
	s.home = s.dir
	if dir, err := os.Getwd(); err == nil {
		s.dir = dir
	}
	l.register(s)
	return s
}

// gather reads the files that a pipeline's settings name.
func (l *loader) gather(settings logstash.Settings, named []*source) logstashPipeline {
	p := logstashPipeline{settings: settings}
	if path := settings["path.config"]; path.Text != "" {
		for _, name := range l.match(path) {
			if s, err := l.read(name); err != nil {
				l.errorf(path.Range, "cannot read a pipeline file: %v", err)
			} else {
				named = append(named, s)
			}
		}
	}
	if text := settings["config.string"]; text.Text != "" {
		name := "-e"
		if text.Range != (Range{}) {
			name = place(text.Range) + " (config.string)"
		}
		p.isInline = len(named) == 0 && name == "-e"
		named = append(named, &source{name: name, text: []byte(strings.ReplaceAll(text.Text, "\r\n", "\n"))})
	}
	for _, s := range named {
		p.sources = append(p.sources, l.addLogstashSource(s))
	}
	return p
}

// match lists the files of a path.config. A relative one in a settings file may also start at that file's folder.
func (l *loader) match(path logstash.Setting) []string {
	patterns := []string{globOf(path.Text)}
	if path.Range != (Range{}) && !filepath.IsAbs(path.Text) {
		beside := filepath.Join(l.request.Logstash.SettingsDir, path.Text)
		patterns = append(patterns, globOf(beside))
	}
	for _, pattern := range patterns {
		l.noteGlob(pattern)
		if names := Glob(pattern); len(names) > 0 {
			return names
		}
	}
	l.errorf(path.Range, "no pipeline file matches %s", path.Text)
	return nil
}

// globOf returns a pattern for a file, for all the files of a folder, or as it is written.
func globOf(path string) string {
	switch info, err := os.Stat(path); {
	case err != nil:
		return filepath.ToSlash(filepath.Clean(path))
	case info.IsDir():
		return literalGlob(path) + "/*"
	}
	return literalGlob(path)
}

func literalGlob(path string) string {
	escaper := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`)
	return escaper.Replace(filepath.ToSlash(filepath.Clean(path)))
}

func (l *loader) noteGlob(pattern string) {
	if l.request.BeforeGlob == nil {
		return
	}
	if dir, err := os.Getwd(); err == nil && !filepath.IsAbs(pattern) {
		pattern = path.Join(literalGlob(dir), pattern)
	}
	l.request.BeforeGlob(pattern)
}

// Glob lists, sorted, the pipeline files that a pattern with forward slashes matches.
// Like Logstash, it leaves out the hidden files and backups of editors.
func Glob(pattern string) []string {
	base, rest := doublestar.SplitPattern(pattern)
	// A bad pattern matches nothing, which the caller reports.
	names, _ := doublestar.Glob(os.DirFS(base), rest, doublestar.WithNoFollow())
	var files []string
	for _, name := range names {
		isHidden := strings.Contains("/"+name, "/.") && !strings.Contains("/"+rest, "/.")
		file := filepath.Join(base, name)
		if info, err := os.Stat(file); err == nil && !info.IsDir() && !isHidden && !strings.HasSuffix(name, "~") {
			files = append(files, file)
		}
	}
	slices.Sort(files)
	return files
}

// translate returns the pipeline's tree, which has no body after a syntax error.
func (l *loader) translate(p logstashPipeline, usesChains bool) logstash.Result {
	described := logstash.Source{
		Name: cmp.Or(p.settings["pipeline.id"].Text, "main"), Settings: p.settings,
		IsInline: p.isInline, UsesChains: usesChains, Schema: l.schemaOf, ParseExpression: hcl.ParseEmbedded,
	}
	for _, s := range p.sources {
		described.Files = append(described.Files, s.forLogstash())
	}
	result := logstash.Translate(described)
	l.errors = append(l.errors, result.Errors...)
	if result.Body == nil {
		return result
	}
	for _, s := range p.sources {
		s.file = &syntax.File{Body: new(syntax.Body)}
	}
	for _, at := range result.Secrets {
		l.sourceOf(at).hide(at)
	}
	for _, note := range result.Notes {
		l.note(note.Range, note.Message)
	}
	if !usesChains {
		l.concealByName(result.Body)
	}
	return result
}

// schemaOf returns nil for a plugin that cannot be found, which reading its block will report.
func (l *loader) schemaOf(kind, name, module string) *abi.Plugin {
	if module != "" {
		module, _ = filepath.Abs(module)
	}
	manifest, err := l.manifest(module, "")
	if err != nil {
		return nil
	}
	i := slices.IndexFunc(manifest.Plugins, func(p abi.Plugin) bool { return string(p.Kind) == kind && p.Name == name })
	if i < 0 {
		return nil
	}
	return &manifest.Plugins[i]
}
