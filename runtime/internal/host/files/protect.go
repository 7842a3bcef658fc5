package files

import (
	"errors"
	"fmt"
	"os"
	slashpath "path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// ErrProtected is wrapped by a refusal to write to wasmpipe's own files.
var ErrProtected = errors.New("plugins may not write to configuration, modules or state")

// Protect makes files, and all that is inside folders, unwritable. They need not exist yet.
func (w *Writer) Protect(paths ...string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, path := range paths {
		if absolute, err := filepath.Abs(path); err == nil {
			path = absolute
		}
		w.protected[path] = true
	}
}

// ProtectMatches makes whatever absolute globs, with forward slashes, would match unwritable.
func (w *Writer) ProtectMatches(patterns ...string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, pattern := range patterns {
		if !slices.Contains(w.protectedGlobs, pattern) {
			w.protectedGlobs = append(w.protectedGlobs, pattern)
		}
	}
}

// matchesGlob reports whether a glob would find a file at path, or at target, where the links of path lead.
func matchesGlob(pattern, path, target string) bool {
	base, rest := doublestar.SplitPattern(pattern)
	base = filepath.FromSlash(base)
	for _, pair := range [][2]string{{base, path}, {resolve(base), target}} {
		if inner, err := filepath.Rel(pair[0], pair[1]); err == nil && filepath.IsLocal(inner) && doublestar.MatchUnvalidated(rest, filepath.ToSlash(inner)) {
			return true
		}
	}
	// A folder that the pattern passes through may itself be a link.
	folders, _ := doublestar.Glob(os.DirFS(base), slashpath.Dir(rest), doublestar.WithNoFollow())
	return doublestar.MatchUnvalidated(slashpath.Base(rest), filepath.Base(target)) &&
		slices.ContainsFunc(folders, func(folder string) bool { return resolve(filepath.Join(base, folder)) == filepath.Dir(target) })
}

// CheckWritable refuses a path that is, or leads to, something protected.
func (w *Writer) CheckWritable(path string) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.checkWritable(path)
}

func (w *Writer) checkWritable(path string) error {
	refusal := fmt.Errorf("%s: %w", path, ErrProtected)
	target := resolve(path)
	// A new file of these kinds could be picked up by the next start or reload.
	for _, name := range []string{path, target} {
		if extension := strings.ToLower(filepath.Ext(name)); extension == ".hcl" || extension == ".wasm" {
			return refusal
		}
	}
	if slices.ContainsFunc(w.protectedGlobs, func(pattern string) bool { return matchesGlob(pattern, path, target) }) {
		return refusal
	}
	info, _ := os.Stat(target)
	for protected := range w.protected {
		if inner, err := filepath.Rel(resolve(protected), target); err == nil && filepath.IsLocal(inner) {
			return refusal
		}
		if other, err := os.Stat(protected); err == nil && info != nil && os.SameFile(info, other) {
			return refusal
		}
	}
	return nil
}

// resolve returns where a file made at path would be. It follows links also to what does not exist yet.
func resolve(path string) string {
	linksLeft := 40
	return follow(path, &linksLeft)
}

func follow(path string, linksLeft *int) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	// Dir would remove a ".." before the links ahead of it are followed. Split leaves it in place.
	parent, name := filepath.Split(strings.TrimRight(filepath.FromSlash(path), string(filepath.Separator)))
	if parent == "" || name == "" {
		return path
	}
	parent = follow(parent, linksLeft)
	path = filepath.Join(parent, name)
	target, err := os.Readlink(path)
	if err != nil || *linksLeft == 0 {
		return path
	}
	*linksLeft--
	if !filepath.IsAbs(target) {
		target = parent + string(filepath.Separator) + target
	}
	return follow(target, linksLeft)
}
