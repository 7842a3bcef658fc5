package dlq

import (
	"fmt"

	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/problem"
	"github.com/wasmpipe/wasmpipe/runtime/internal/storage/seglog"
)

var (
	lettersDropped = problem.Kind{
		Code:    "dead_letters_dropped",
		Summary: "dropped the oldest dead letters to make room",
		Advice:  "replay or purge the letters, or raise the dead-letter queue's max_bytes",
		Unit:    "letters",
	}
	lettersDamaged = problem.Kind{
		Code:    "dead_letters_damaged",
		Summary: "dead letters were found damaged or missing",
		Advice:  "check the disk, and that nothing else changes the data folder",
		Unit:    "letters",
	}
	segmentDamaged = problem.Kind{
		Code:    "dead_letter_segments_damaged",
		Summary: "a file of the dead-letter queue was damaged, and it is not known whether letters were lost",
		Advice:  "check the disk, and that nothing else changes the data folder",
		Unit:    "segments",
	}
)

func (q *Queue) reportDamage(d seglog.Damage) {
	if d.Torn {
		q.log.Warn().Str("segment", d.Segment).Int64("offset", d.Offset).Int64("bytes", d.Bytes).
			Str("saved_as", d.SavedAs).Err(d.Err).Msg("Cut an unfinished write from the dead-letter queue")
		return
	}
	// The list of problems logs only the first, and each names a different file.
	q.log.Error().Str("segment", d.Segment).Int64("offset", d.Offset).Int64("bytes", d.Bytes).Int("letters", d.Records).
		Bool("missing", d.Missing).Str("saved_as", d.SavedAs).Err(d.Err).Msg("Skipped a damaged or missing part of the dead-letter queue")
	if d.Records > 0 {
		q.problems.Lose(lettersDamaged, int64(d.Records), d.String())
	} else {
		q.problems.Lose(segmentDamaged, 1, d.String())
	}
	_ = q.noteError(fmt.Errorf("%v; letters lost: %d", d, d.Records))
	q.wakeWriters()
}
