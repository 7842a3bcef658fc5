package input

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/wasmpipe/wasmpipe/runtime/internal/input/tail"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
)

// fileTailer is the file input in tail mode.
type fileTailer struct {
	*tail.Tailer
	base      base
	selection *selection
	// reported has the problems that the last search met, which need not be logged again.
	reported map[string]bool
}

func newFileTailer(b base, selection *selection) *fileTailer {
	f := &fileTailer{base: b, selection: selection}
	config := f.base.tailConfig(selection)
	config.StartAtEnd = b.Options.Get("start_position").Text() == "end"
	config.Find = func() tail.Listing {
		listing, problems := selection.listing()
		f.report(problems)
		return listing
	}
	config.Failed = func(path string, err error) {
		b.Log.Error().Err(readFailure(path, err)).Msg("Cannot read a file; the others go on, and it will be tried again")
	}
	f.Tailer = tail.New(config)
	return f
}

func (f *fileTailer) Open() error { return errors.Join(f.base.Open(), f.Tailer.Open()) }

func (f *fileTailer) report(problems []error) {
	current := make(map[string]bool, len(problems))
	for _, problem := range problems {
		if current[problem.Error()] = true; f.reported[problem.Error()] {
			continue
		}
		// After the first search, a name that is missing for a moment is part of rotation.
		if !errors.Is(problem, errNoMatch) {
			f.base.Log.Warn().Err(problem).Msg("Cannot follow all that path names")
		} else if f.reported == nil {
			f.base.Log.Warn().Err(problem).Msg("Waiting for files to appear")
		}
	}
	f.reported = current
}

func (b *base) tailConfig(selection *selection) tail.Config {
	return tail.Config{
		Selects:  selection.selector(),
		Source:   func(path string) *record.Source { return b.source(path, true) },
		Decoding: b.decoding, StateDir: b.StateDir, Log: b.Log,
	}
}

// listing finds the regular files, under all their names.
func (s *selection) listing() (listing tail.Listing, problems []error) {
	looked := survey{folders: map[string]bool{}}
	files, problems := s.search(&looked)
	for _, file := range files {
		if file.regular {
			listing.Files = append(listing.Files, tail.Match{Path: file.path, Info: file.info})
		} else {
			problems = append(problems, fmt.Errorf(`%s is not a regular file: write mode = "read" for a pipe or device`, file.path))
		}
	}
	listing.Folders, listing.Effort = slices.Collect(maps.Keys(looked.folders)), looked.effort
	return listing, problems
}

// newResumer reads the regular files for a reader that has resume set.
func (f *fileReader) newResumer() *tail.Tailer {
	config := f.tailConfig(f.selection)
	config.Once = true
	config.Find = func() tail.Listing {
		listing, _ := f.selection.listing() // Open has noted the problems
		return listing
	}
	config.Failed = func(path string, err error) { f.failures = append(f.failures, readFailure(path, err)) }
	config.Finished = func(size int64) { f.done.Store(min(f.total, f.done.Load()+size)) }
	return tail.New(config)
}
