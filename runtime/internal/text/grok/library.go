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
	l := Library{definitions: map[string]string{}}
	for _, text := range files {
		if err := l.LoadFile(text); err != nil {
			panic("bundled grok patterns: " + err.Error())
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
}

// NewLibrary returns the bundled patterns. It compiles nothing.
func NewLibrary() *Library {
	return &Library{map[string]string{}, []func() map[string]string{ownDefinitions, vendorDefinitions}}
}

// UseECS makes the bundled patterns give ECS field names.
func (l *Library) UseECS() { l.bundled = slices.Insert(l.bundled, 0, ecsDefinitions) }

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
	if err := l.LoadFile(string(text)); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// Define adds a pattern or replaces one, also where other patterns refer to it.
func (l *Library) Define(name, pattern string) { l.definitions[name] = pattern }

// LoadFile defines the patterns in the text of a pattern file: on each line a
// name, blanks and the pattern. As in Logstash, blanks at the end of a line
// belong to the pattern.
func (l *Library) LoadFile(text string) error {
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
		switch {
		case strings.ContainsRune(name, 0):
			return fmt.Errorf("line %d: the file is not UTF-8 text (it may be UTF-16)", number)
		case pattern == "":
			return fmt.Errorf("line %d: %.60q has no pattern; a line is a name, a space and a pattern", number, name)
		}
		l.Define(name, pattern)
	}
	return nil
}
