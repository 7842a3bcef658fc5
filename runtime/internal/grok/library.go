// Package grok expands patterns such as %{IP:client} into regular expressions,
// from a library of named definitions.
package grok

import (
	_ "embed"
	"fmt"
	"strings"
)

var (
	//go:embed patterns/base
	basePatterns string
	//go:embed patterns/httpd
	httpdPatterns string
	//go:embed patterns/syslog
	syslogPatterns string
)

// Library is a set of named patterns. Goroutines may call Compile at the same
// time, but not while another calls Define or LoadFile.
type Library struct {
	definitions map[string]string
}

// NewLibrary returns the bundled patterns. It compiles nothing.
func NewLibrary() *Library {
	l := &Library{definitions: make(map[string]string, 128)}
	for _, text := range []string{basePatterns, httpdPatterns, syslogPatterns} {
		if err := l.LoadFile(text); err != nil {
			panic("bundled grok patterns: " + err.Error())
		}
	}
	return l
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
