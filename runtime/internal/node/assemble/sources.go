package assemble

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/wasmpipe/wasmpipe/runtime/internal/config"
)

// Stamps tells, for each file or folder that pipelines are made from, one state of it from another.
type Stamps map[string]string

// Stamps looks at all that the last reading of the files used, or tried to. Any goroutine may call it.
func (a *Assembler) Stamps() Stamps {
	stamps := Stamps{}
	for _, path := range recall(&a.sources) {
		stamps[path] = stampOf(path, func(name string) bool { return !isHidden(name) })
	}
	for _, path := range a.Paths {
		stamps[path] = stampOf(path, isPipelineFile)
	}
	for _, pattern := range recall(&a.globs) {
		var stamp strings.Builder
		for _, path := range config.Glob(pattern) {
			fmt.Fprintln(&stamp, stampOf(path, isPipelineFile))
		}
		stamps["glob "+pattern] = stamp.String()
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

func recall(list *atomic.Pointer[[]string]) []string {
	if names := list.Load(); names != nil {
		return *names
	}
	return nil
}

// remember records what a reading used. One that failed may not have got to everything, so the earlier ones stay.
func remember(list *atomic.Pointer[[]string], names []string, isComplete bool) {
	if !isComplete {
		names = slices.Concat(names, recall(list))
	}
	names = slices.Sorted(slices.Values(names))
	list.Store(new(slices.Compact(names)))
}

// protect keeps plugins from writing to what a reload would take for configuration or code.
func (a *Assembler) protect(c *config.Config) {
	a.Host.Protect(append([]string{a.State.Root()}, c.Files...)...)
	a.Host.ProtectMatches(recall(&a.globs)...)
	for _, p := range c.Pipelines {
		for _, plugin := range p.Plugins() {
			// Other files that filters read, such as dictionaries, are data, which a pipeline may keep up to date.
			if script := plugin.Options.Get("path").Text(); plugin.Name == "ruby" && script != "" {
				if !filepath.IsAbs(script) {
					script = filepath.Join(plugin.Dir, script)
				}
				a.Host.Protect(script)
			}
		}
	}
}
