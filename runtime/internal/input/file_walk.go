package input

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
)

// searchTrace is where a search for files looked, and at how many names.
type searchTrace struct {
	folders map[string]bool
	effort  int
}

// walk is the folder tree below base, as one glob sees it.
type walk struct {
	base  string
	trace *searchTrace
	// isDeep is set for a glob with **, which links could lead around in circles.
	isDeep bool
	// resolved has each folder's path without links, or "" for one that is not to be entered.
	resolved map[string]string
	followed map[string]bool
}

func (w *walk) path(name string) string { return filepath.Join(w.base, filepath.FromSlash(name)) }

func (w *walk) Open(name string) (fs.File, error) { return os.Open(w.path(name)) }

// Stat describes a broken link as a file, so that it matters only if the glob matches it.
func (w *walk) Stat(name string) (fs.FileInfo, error) {
	w.trace.effort++
	w.trace.folders[w.path(path.Dir(name))] = true
	if info, err := os.Stat(w.path(name)); err == nil {
		return info, nil
	}
	return os.Lstat(w.path(name))
}

func (w *walk) ReadDir(name string) ([]fs.DirEntry, error) {
	if w.isDeep && w.resolve(path.Clean(name)) == "" {
		return nil, nil
	}
	entries, err := os.ReadDir(w.path(name))
	w.trace.folders[w.path(name)] = true
	w.trace.effort += 10 + len(entries) // opening a folder costs about as much as ten names
	return entries, err
}

// resolve returns a folder's path without links. It returns "" for a link that was
// already followed by another route, or that leads to a folder above itself.
func (w *walk) resolve(name string) (target string) {
	if known, ok := w.resolved[name]; ok {
		return known
	}
	defer func() { w.resolved[name] = target }()
	target, err := filepath.EvalSymlinks(w.path(name))
	if err != nil {
		return w.path(name) // reading it will say why
	}
	if name == "." {
		return target
	}
	parent := w.resolve(path.Dir(name))
	link := filepath.Join(parent, path.Base(name))
	if link == target {
		return target
	}
	below, err := filepath.Rel(target, parent)
	leadsUp := err == nil && filepath.IsLocal(below)
	if parent == "" || w.followed[link] || leadsUp {
		return ""
	}
	w.followed[link] = true
	return target
}
