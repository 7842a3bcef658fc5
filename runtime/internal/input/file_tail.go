package input

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/input/tail"
	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/problem"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
)

// rotationGap is how long a path that has matched may match nothing, as part of rotation.
const rotationGap = 10 * time.Second

var (
	pathUnreadable = problem.Kind{
		Code:    "path_unreadable",
		Summary: "not all that an input's path names can be read",
		Advice:  "mend the path or the permissions, or in a file input leave that part out with exclude",
	}
	pathUnmatched = problem.Kind{
		Code: "path_matches_nothing", IsQuiet: true,
		Summary: "a file input's path matches no file",
		Advice:  "mend the path, unless the file is yet to come: it is read as soon as it appears",
	}
)

// fileTailer is the file input in tail mode.
type fileTailer struct {
	*tail.Tailer
	base      base
	selection *selection
	// reported has the failures that the last search met, which need not be logged again.
	reported map[string]bool
	// unmatched has, for the failure of each path that matches nothing, when it becomes a problem.
	unmatched map[string]time.Time
	// collects says that files come and go, so that a path which has matched may well be empty.
	collects bool
	// isRunning is unset during Open, whose reload may yet fail.
	isRunning bool
}

func newFileTailer(b base, selection *selection) *fileTailer {
	f := &fileTailer{base: b, selection: selection, collects: b.Options.Get("mode").Text() == "collect"}
	config := f.base.tailConfig(selection)
	config.StartAtEnd = b.Options.Get("start_position").Text() == "end"
	config.EndsQuietLines = f.collects
	config.Forgets = b.Options.Get("keep_offsets").Kind() == abi.False
	config.Find = func() tail.Listing {
		listing, failures := selection.listing()
		f.log(failures)
		if f.isRunning {
			f.reportUnreadable(failures)
			f.reportUnmatched(failures)
		}
		return listing
	}
	config.Failed = func(path string, err error) {
		b.Log.Error().Err(readFailure(path, err)).Msg("Cannot read a file; the others go on, and it will be tried again")
	}
	f.Tailer = tail.New(config)
	return f
}

func (f *fileTailer) Open() error { return errors.Join(f.base.Open(), f.Tailer.Open()) }

func (f *fileTailer) Run(ctx context.Context, sink record.Sink) error {
	f.isRunning = true
	return f.Tailer.Run(ctx, sink)
}

// log takes the failures of one search.
func (f *fileTailer) log(failures []error) {
	current := make(map[string]bool, len(failures))
	for _, err := range failures {
		current[err.Error()] = true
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
}

func (f *fileTailer) reportUnreadable(failures []error) {
	for _, err := range slices.Backward(failures) {
		if !errors.Is(err, errNoMatch) && !errors.Is(err, fs.ErrNotExist) {
			f.base.Problems.Raise(pathUnreadable, err.Error())
			return
		}
	}
	f.base.Problems.Clear(pathUnreadable)
}

func (f *fileTailer) reportUnmatched(failures []error) {
	now := time.Now()
	unmatched := map[string]time.Time{}
	var causes []string
	for _, err := range failures {
		if !errors.Is(err, errNoMatch) {
			continue
		}
		due, isKnown := f.unmatched[err.Error()]
		switch {
		case isKnown:
		case f.unmatched == nil: // the first search
			due = now
		case f.collects:
			continue
		default:
			due = now.Add(rotationGap)
		}
		unmatched[err.Error()] = due
		if !now.Before(due) {
			causes = append(causes, err.Error())
		}
	}
	f.unmatched = unmatched
	if len(causes) > 0 {
		f.base.Problems.Raise(pathUnmatched, strings.Join(causes, "\n"))
	} else {
		f.base.Problems.Clear(pathUnmatched)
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
