// Package grok expands patterns such as %{IP:client} into regular expressions,
// from a library of named definitions.
package grok

import (
	_ "embed"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

var (
	//go:embed patterns/base
	basePatterns string
	//go:embed patterns/httpd
	httpdPatterns string
	//go:embed patterns/syslog
	syslogPatterns string
)

var ownDefinitions = sync.OnceValue(func() map[string]string { return parsed(basePatterns, httpdPatterns, syslogPatterns) })

func parsed(files ...string) map[string]string {
	l := Library{definitions: map[string]string{}, origins: map[string]origin{}}
	for _, text := range files {
		if err := l.LoadFile("bundled patterns", text); err != nil {
			panic(err)
		}
	}
	return l.definitions
}

// Library is a set of named patterns. Goroutines may call Compile at the same
// time, but not while another changes the library.
type Library struct {
	// definitions are the user's, which come before those of bundled, in order.
	definitions map[string]string
	bundled     []func() map[string]string
	// origins has the file and line of each definition that came from a file.
	origins map[string]origin
}

// NewLibrary returns the bundled patterns. It compiles nothing.
func NewLibrary() *Library {
	return &Library{
		definitions: map[string]string{}, origins: map[string]origin{},
		bundled: []func() map[string]string{ownDefinitions, vendorDefinitions},
	}
}

type origin struct {
	file string
	line int
}

// UseECS makes the bundled patterns give ECS field names.
func (l *Library) UseECS() { l.bundled = slices.Insert(l.bundled, 0, ecsDefinitions) }

// UseLogstashNames makes all bundled patterns give the names that Logstash's do, classic or ECS. It overrides UseECS.
func (l *Library) UseLogstashNames(isECS bool) {
	l.bundled = []func() map[string]string{classicDefinitions, ownDefinitions, logstashVendor}
	if isECS {
		l.bundled[0] = logstashECS
	}
}

func (l *Library) lookUp(name string) (pattern string, ok bool) {
	pattern, ok = l.definitions[name]
	for i := 0; !ok && i < len(l.bundled); i++ {
		pattern, ok = l.bundled[i]()[name]
	}
	return pattern, ok
}

func (l *Library) names() []string {
	names := slices.Collect(maps.Keys(l.definitions))
	for _, set := range l.bundled {
		names = slices.AppendSeq(names, maps.Keys(set()))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// LoadPath loads a pattern file, or all in a folder but the hidden ones.
func (l *Library) LoadPath(path string) error {
	entries, err := os.ReadDir(path)
	if err != nil {
		return l.loadFileAt(path)
	}
	for _, entry := range entries {
		if err == nil && !entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") {
			err = l.loadFileAt(filepath.Join(path, entry.Name()))
		}
	}
	return err
}

func (l *Library) loadFileAt(path string) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return l.LoadFile(path, string(text))
}

// Define adds a pattern or replaces one, also where other patterns refer to it.
func (l *Library) Define(name, pattern string) {
	l.definitions[name] = pattern
	delete(l.origins, name)
}

// LoadFile defines the patterns in the text of a pattern file: on each line a
// name, blanks and the pattern. As in Logstash, blanks at the end of a line
// belong to the pattern. A bad line is an error only for the patterns that use
// it, and that error names the file and the line.
func (l *Library) LoadFile(file, text string) error {
	if strings.IndexByte(text[:min(len(text), 4)], 0) >= 0 {
		return fmt.Errorf("%s is not UTF-8 text (it may be UTF-16)", file)
	}
	number := 0
	for line := range strings.Lines(strings.TrimPrefix(text, "\uFEFF")) {
		number++
		line = strings.TrimLeft(strings.TrimRight(line, "\r\n"), " \t")
		if line == "" || line[0] == '#' {
			continue
		}
		name, pattern := line, ""
		if i := strings.IndexAny(line, " \t"); i >= 0 {
			name, pattern = line[:i], strings.TrimLeft(line[i:], " \t")
		}
		l.definitions[name] = pattern
		l.origins[name] = origin{file, number}
	}
	return nil
}

// lacksPattern reports whether a name stands alone on its line of a pattern file.
func (l *Library) lacksPattern(name string) bool {
	_, isFromFile := l.origins[name]
	return isFromFile && l.definitions[name] == ""
}

// within names the definition that an error is in, unless it is in the pattern itself.
func (l *Library) within(name string, err error) error {
	if name == "" {
		return err
	}
	if at, ok := l.origins[name]; ok {
		return fmt.Errorf("in the definition of %s (%s:%d): %w", name, at.file, at.line, err)
	}
	return fmt.Errorf("in the definition of %s: %w", name, err)
}
