package input

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/input/tail"
	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/problem"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
)

var pathUnreadable = problem.Kind{
	Code:    "path_unreadable",
	Summary: "not all that a file input's path names can be read",
	Advice:  "mend the path or the permissions, or leave that part out with exclude",
}

// fileTailer is the file input in tail mode.
type fileTailer struct {
	*tail.Tailer
	base      base
	selection *selection
	// reported has the failures that the last search met, which need not be logged again.
	reported map[string]bool
}

func newFileTailer(b base, selection *selection) *fileTailer {
	f := &fileTailer{base: b, selection: selection}
	config := f.base.tailConfig(selection)
	config.StartAtEnd = b.Options.Get("start_position").Text() == "end"
	config.EndsQuietLines = b.Options.Get("mode").Text() == "collect"
	config.Forgets = b.Options.Get("keep_offsets").Kind() == abi.False
	config.Find = func() tail.Listing {
		listing, failures := selection.listing()
		f.report(failures)
		return listing
	}
	config.Failed = func(path string, err error) {
		b.Log.Error().Err(readFailure(path, err)).Msg("Cannot read a file; the others go on, and it will be tried again")
	}
	f.Tailer = tail.New(config)
	return f
}

func (f *fileTailer) Open() error { return errors.Join(f.base.Open(), f.Tailer.Open()) }

// report takes the failures of one search.
func (f *fileTailer) report(failures []error) {
	current := make(map[string]bool, len(failures))
	var lasting error
	for _, err := range failures {
		current[err.Error()] = true
		isMissing := errors.Is(err, errNoMatch) || errors.Is(err, fs.ErrNotExist)
		if !isMissing {
			lasting = err
		}
		switch {
		case f.reported[err.Error()]:
		case !errors.Is(err, errNoMatch):
			f.base.Log.Warn().Err(err).Msg("Cannot follow all that path names")
		case f.reported == nil:
			// After the first search, a name that is missing for a moment is part of rotation.
			f.base.Log.Warn().Err(err).Msg("Waiting for files to appear")
		}
	}
	f.reported = current
	if lasting != nil {
		f.base.Problems.Raise(pathUnreadable, lasting.Error())
	} else {
		f.base.Problems.Clear(pathUnreadable)
	}
}

func (b *base) tailConfig(selection *selection) tail.Config {
	var skips func(fs.FileInfo) bool
	if b.number("ignore_older") > 0 {
		skips = b.isTooOld
	}
	return tail.Config{
		Skips:           skips,
		Selects:         selection.selector(),
		Source:          func(path string) *record.Source { return b.source(path, true) },
		Decoding:        b.decoding,
		StateDir:        b.StateDir,
		Log:             b.Log,
		Problems:        b.Problems,
		Descriptors:     b.Descriptors.Reading,
		UnfinishedBytes: b.UnfinishedBytes,
	}
}

// listing finds the regular files, under all their names.
func (s *selection) listing() (listing tail.Listing, failures []error) {
	trace := searchTrace{folders: map[string]bool{}}
	files, failures := s.search(&trace)
	for _, file := range files {
		if file.regular {
			listing.Files = append(listing.Files, tail.Match{Path: file.path, Info: file.info})
		} else {
			failures = append(failures, fmt.Errorf(`%s is not a regular file: write mode = "read" for a pipe or device`, file.path))
		}
	}
	listing.Folders = slices.Collect(maps.Keys(trace.folders))
	listing.Effort = trace.effort
	return listing, failures
}

// newResumer reads the regular files for a reader that has resume set.
func (f *fileReader) newResumer() *tail.Tailer {
	config := f.tailConfig(f.selection)
	config.Once = true
	config.Find = func() tail.Listing {
		listing, _ := f.selection.listing() // Open has noted the failures
		return listing
	}
	config.Failed = func(path string, err error) { f.failures = append(f.failures, readFailure(path, err)) }
	config.Finished = func(size int64) { f.done.Store(min(f.total, f.done.Load()+size)) }
	return tail.New(config)
}
