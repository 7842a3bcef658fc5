package assemble

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/wasmpipe/wasmpipe/runtime/internal/config"
)

// source is a file, folder or pattern that pipelines are made from.
type source struct {
	kind sourceKind
	name string
}

type sourceKind int

const (
	// namedSource is a file, or a folder with all its files.
	namedSource sourceKind = iota
	// argumentSource is a file on the command line, or a folder there with its files of HCL.
	argumentSource
	// globSource is the pipeline files that a pattern matches.
	globSource
)

func (s source) stamp() string {
	switch s.kind {
	case namedSource:
		return stampOf(s.name, func(name string) bool { return !isHidden(name) })
	case argumentSource:
		return stampOf(s.name, isPipelineFile)
	default:
		var stamp strings.Builder
		for _, path := range config.Glob(s.name) {
			fmt.Fprintln(&stamp, stampOf(path, isPipelineFile))
		}
		return stamp.String()
	}
}

// isHidden also holds for the lock and backup files that editors leave.
func isHidden(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "#") || strings.HasSuffix(name, "~")
}

func isPipelineFile(name string) bool {
	return !isHidden(name) && strings.EqualFold(filepath.Ext(name), ".hcl")
}

// stampOf covers, of a folder, the files whose names count.
func stampOf(path string, counts func(name string) bool) string {
	info, err := os.Stat(path)
	if err != nil {
		return ""
	}
	if info.Mode().IsRegular() {
		target, _ := filepath.EvalSymlinks(path)
		return fmt.Sprint(target, info.Size(), info.ModTime().UnixNano(), info.Mode()) // chmod may mend a failed reload
	}
	if !info.IsDir() {
		// A pipe's time moves as it is read, and a reload would wait for a writer that may never come again.
		return info.Mode().Type().String()
	}
	var stamp strings.Builder
	fmt.Fprintln(&stamp, "folder") // an empty one differs from none
	entries, _ := os.ReadDir(path)
	for _, entry := range entries {
		if counts(entry.Name()) && !entry.IsDir() {
			fmt.Fprintln(&stamp, stampOf(filepath.Join(path, entry.Name()), func(string) bool { return false }))
		}
	}
	return stamp.String()
}

// Stamps tells, for each source of pipelines, one state of it from another.
type Stamps map[source]string

// Now returns the stamps that the same sources have now.
func (s Stamps) Now() Stamps {
	now := make(Stamps, len(s))
	for source := range s {
		now[source] = source.stamp()
	}
	return now
}

// Stamps covers all that the last reading of the files used, or tried to. Each source was stamped
// before it was read, so that no edit can fall between the two unseen. Any goroutine may call it.
func (a *Assembler) Stamps() Stamps { return a.sources.stamps() }

// KeepStamps must come before the first reading if Stamps is to be used. Stamping hundreds of files slows a start.
func (a *Assembler) KeepStamps() { a.sources.isStamping = true }

// sourceLog stamps the sources of a reading as it comes to them. It is safe for concurrent use.
type sourceLog struct {
	// isStamping is false if only the sources' names are wanted.
	isStamping bool

	mu      sync.Mutex
	current Stamps
	// earlier has the sources of the readings before, until one completes: one that fails may not get to everything.
	earlier Stamps
}

func (l *sourceLog) beginReading() {
	var earlier Stamps
	if l.isStamping {
		earlier = l.stamps().Now()
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.earlier = earlier
	l.current = nil
}

func (l *sourceLog) completeReading() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.earlier = nil
}

func (l *sourceLog) noteFile(path string) { l.note(source{namedSource, path}) }

func (l *sourceLog) noteGlob(pattern string) { l.note(source{globSource, pattern}) }

// note keeps the first stamp of a source that is read more than once.
func (l *sourceLog) note(s source) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.current == nil {
		l.current = Stamps{}
	}
	stamp, isNoted := l.current[s]
	if !isNoted && l.isStamping {
		stamp = s.stamp()
	}
	l.current[s] = stamp
}

func (l *sourceLog) stamps() Stamps {
	l.mu.Lock()
	defer l.mu.Unlock()
	stamps := Stamps{}
	maps.Copy(stamps, l.earlier)
	maps.Copy(stamps, l.current)
	return stamps
}

// globs returns the patterns of the current reading.
func (l *sourceLog) globs() (patterns []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for s := range l.current {
		if s.kind == globSource {
			patterns = append(patterns, s.name)
		}
	}
	return patterns
}
