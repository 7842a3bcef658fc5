package assemble

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Stamps tells, for each file or folder that pipelines are made from, one state of it from another.
type Stamps map[string]string

// Stamps looks at all that the last reading of the files used, or tried to. Any goroutine may call it.
func (a *Assembler) Stamps() Stamps {
	stamps := Stamps{}
	for _, path := range a.lastSources() {
		stamps[path] = stampOf(path, func(name string) bool { return !isHidden(name) })
	}
	for _, path := range a.Paths {
		stamps[path] = stampOf(path, isPipelineFile)
	}
	return stamps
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
	if !info.IsDir() {
		target, _ := filepath.EvalSymlinks(path)
		return fmt.Sprint(target, info.Size(), info.ModTime().UnixNano())
	}
	var stamp strings.Builder
	entries, _ := os.ReadDir(path)
	for _, entry := range entries {
		if counts(entry.Name()) && !entry.IsDir() {
			fmt.Fprintln(&stamp, stampOf(filepath.Join(path, entry.Name()), func(string) bool { return false }))
		}
	}
	return stamp.String()
}

func (a *Assembler) lastSources() []string {
	if sources := a.sources.Load(); sources != nil {
		return *sources
	}
	return nil
}

// noteSources records what a reading used. One that failed may not have got to everything, so the earlier ones stay.
func (a *Assembler) noteSources(sources []string, isComplete bool) {
	if !isComplete {
		sources = slices.Concat(sources, a.lastSources())
	}
	sources = slices.Sorted(slices.Values(sources))
	a.sources.Store(new(slices.Compact(sources)))
}
