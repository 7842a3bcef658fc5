package tail

import (
	"fmt"
	"path/filepath"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/problem"
)

// Unreadable is raised while a file that is to be read cannot be.
var Unreadable = problem.Kind{
	Code:    "file_unreadable",
	Summary: "a file cannot be read",
	Advice:  "mend its permissions or its damage, or in a file input leave it out with exclude",
}

var (
	textLost = problem.Kind{
		Code: "files_lost_unread", Unit: "files",
		Summary: "files were deleted or truncated before all of their text was read",
		Advice:  "keep rotated files for longer and beside the original, and prefer renaming to copytruncate",
	}
	offsetsDamaged = problem.Kind{
		Code: "file_offsets_damaged", Unit: "files",
		Summary: "the saved offsets are damaged, so every file is read again from its beginning",
		Advice:  "expect repeated events, and check the disk",
	}
	offsetsUnsaved = problem.Kind{
		Code:    "file_offsets_unsaved",
		Summary: "the offsets of files cannot be saved, so reading will pause",
		Advice:  "make room in the data folder, or mend its permissions",
	}
)

func (t *Tailer) reportFailure(f *file, err error) {
	if t.failures[f] == err.Error() {
		return
	}
	t.failures[f] = err.Error()
	t.Problems.Raise(Unreadable, fmt.Sprintf("%s: %v", f.at, err))
	t.Failed(f.at, err)
}

func (t *Tailer) clearFailure(f *file) {
	if t.failures[f] == "" {
		return
	}
	delete(t.failures, f)
	for other, cause := range t.failures {
		t.Problems.Raise(Unreadable, other.at+": "+cause)
		return
	}
	t.Problems.Clear(Unreadable)
}

// reportLoss is for a stream whose text now ends at that offset. It does nothing unless the text was known to be longer.
func (t *Tailer) reportLoss(s *stream, end int64) {
	if s.knownLength <= end {
		return
	}
	unread := s.knownLength - end
	s.knownLength = 0
	t.dirty = true
	// The list of problems logs only the first loss, so this names each file.
	t.Log.Warn().Str("path", s.at).Int64("offset", end).Int64("unread_bytes", unread).Msg("A file was deleted or truncated before it was read to its end")
	t.Problems.Lose(textLost, 1, fmt.Sprintf("%s had at least %d bytes more after offset %d", s.at, unread, end))
}

// mayYetBeAdopted reports whether a file that could be the orphan's copy is waiting to be compared with it.
func (t *Tailer) mayYetBeAdopted(s *stream, now time.Time) bool {
	if now.Sub(t.started) < copyWait {
		return true // an orphan of the last run has not had its search
	}
	for f := range t.waiting {
		if f.stream == nil && mayBeCopyOf(filepath.Base(s.home), filepath.Base(f.at)) {
			return true
		}
	}
	return false
}
