package input

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"
)

// selection is the path and exclude options: which files an input is to read.
type selection struct {
	dir             string
	paths, excludes []string
}

type match struct {
	path    string
	size    int64
	regular bool
	info    fs.FileInfo
}

var errNoMatch = errors.New("matches no file")

func newSelection(dir string, paths, excludes []string) (*selection, error) {
	if len(paths) == 0 {
		return nil, errors.New("path must name at least one file")
	}
	for _, pattern := range slices.Concat(paths, excludes) {
		if pattern == "" || !doublestar.ValidatePattern(filepath.ToSlash(pattern)) {
			return nil, fmt.Errorf("%q is not a valid glob: it must not be empty, and each [ or { must be closed, or written as [[] or [{]", pattern)
		}
	}
	return &selection{dir, paths, excludes}, nil
}

// find returns the files sorted by path, each once however many names lead to
// it, and an error for each path or file that is of no use.
func (s *selection) find() (files []match, failures []error) {
	files, failures = s.search(&searchTrace{folders: map[string]bool{}})
	return distinct(files), failures
}

// search is like find, but lists a file under each name that leads to it.
func (s *selection) search(trace *searchTrace) (files []match, failures []error) {
	excluded := s.exclusion()
	for _, pattern := range s.paths {
		g := s.anchor(pattern)
		paths, err := g.expand(trace)
		if err != nil {
			failures = append(failures, fmt.Errorf("path %q: %w", pattern, err))
		}
		matched := err != nil
		for _, path := range paths {
			if excluded(path) {
				matched = true
				continue
			}
			info, err := os.Stat(path)
			switch {
			case err != nil:
				failures = append(failures, readFailure(path, err))
			case info.Mode().IsRegular():
				files = append(files, match{path, info.Size(), true, info})
			case info.IsDir() && g.rest == "":
				failures = append(failures, fmt.Errorf("path %q is a folder: write %q for the files in it", pattern, filepath.Join(pattern, "*")))
			case info.Mode()&fs.ModeNamedPipe != 0 || g.rest == "":
				files = append(files, match{path: path})
			default:
				continue
			}
			matched = true
		}
		if !matched {
			failures = append(failures, fmt.Errorf("path %q %w: looked for %s", pattern, errNoMatch, filepath.Join(g.base, g.rest)))
		}
	}
	slices.SortFunc(files, func(a, b match) int { return strings.Compare(a.path, b.path) })
	return files, failures
}

// selector returns a test of whether a file of some name would be found. It looks at the disk when first used.
func (s *selection) selector() func(path string) bool {
	excluded := sync.OnceValue(s.exclusion)
	globs := sync.OnceValue(func() (globs []glob) {
		for _, pattern := range s.paths {
			globs = append(globs, s.anchor(pattern))
		}
		return globs
	})
	return func(path string) bool {
		return slices.ContainsFunc(globs(), func(g glob) bool { return g.matches(path) }) && !excluded()(path)
	}
}

func distinct(files []match) (kept []match) {
	seen := make(map[string]bool, len(files))
	for _, file := range files {
		target, err := filepath.EvalSymlinks(file.path)
		if err != nil {
			target = file.path
		}
		if !seen[target] {
			seen[target] = true
			kept = append(kept, file)
		}
	}
	return kept
}

func (s *selection) exclusion() func(path string) bool {
	var names []string
	var globs []glob
	for _, pattern := range s.excludes {
		if strings.Contains(filepath.ToSlash(pattern), "/") {
			globs = append(globs, s.anchor(pattern))
		} else {
			names = append(names, pattern)
		}
	}
	return func(path string) bool {
		name := filepath.Base(path)
		return slices.ContainsFunc(names, func(pattern string) bool { return pattern == name || doublestar.MatchUnvalidated(pattern, name) }) ||
			slices.ContainsFunc(globs, func(g glob) bool { return g.matches(path) })
	}
}

// glob is a pattern split into a path, which is plain text, and what is left to match below it.
type glob struct{ base, rest string }

// anchor splits a pattern. Leading names that exist as they are written go into base, even if they look like globs.
func (s *selection) anchor(pattern string) glob {
	base := s.dir
	if filepath.IsAbs(pattern) {
		volume := filepath.VolumeName(pattern)
		base = volume + string(filepath.Separator)
		pattern = pattern[len(volume):]
	} else if absolute, err := filepath.Abs(base); err == nil {
		base = absolute
	}
	rest := filepath.ToSlash(filepath.Clean(pattern))
	for rest != "" {
		name, after, _ := strings.Cut(rest, "/")
		next := filepath.Join(base, name)
		// A stray file named * must not hide its neighbours.
		if _, err := os.Lstat(next); err != nil || strings.Contains(name, "*") && after == "" {
			break
		}
		base = next
		rest = after
	}
	return glob{base, rest}
}

func (g glob) matches(path string) bool {
	if g.rest == "" {
		return path == g.base
	}
	below, err := filepath.Rel(g.base, path)
	return err == nil && filepath.IsLocal(below) && doublestar.MatchUnvalidated(g.rest, filepath.ToSlash(below))
}

// expand returns what it can find even along with an error.
func (g glob) expand(trace *searchTrace) ([]string, error) {
	if g.rest == "" {
		trace.folders[filepath.Dir(g.base)] = true
		return []string{g.base}, nil
	}
	trace.folders[g.base] = true
	tree := &walk{
		base: g.base, trace: trace, isDeep: strings.Contains(g.rest, "**"),
		resolved: map[string]string{}, followed: map[string]bool{},
	}
	paths, err := doublestar.Glob(tree, g.rest, doublestar.WithFailOnIOErrors())
	if err != nil {
		err = fmt.Errorf("searching %s: %w", g.base, err)
		paths, _ = doublestar.Glob(tree, g.rest)
	}
	for i := range paths {
		paths[i] = tree.path(paths[i])
	}
	return paths, err
}
