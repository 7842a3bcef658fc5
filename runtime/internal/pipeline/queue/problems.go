package queue

import (
	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/problem"
	"github.com/wasmpipe/wasmpipe/runtime/internal/storage/seglog"
)

var (
	cannotWrite = problem.Kind{
		Code:    "queue_cannot_write",
		Summary: "cannot write to the persisted queue",
		Advice:  "the inputs wait until that works: check the disk's free space and the limit on open files",
	}
	cannotRead = problem.Kind{
		Code:    "queue_cannot_read",
		Summary: "cannot open the persisted queue's files",
		Advice:  "its events wait until that works: raise the limit on open files",
	}
	cannotRelease = problem.Kind{
		Code:    "queue_cannot_release",
		Summary: "cannot release delivered events from the persisted queue",
		Advice:  "they stay in it until that works: check the disks of the queue and of the outputs' files",
	}
	eventsLost = problem.Kind{
		Code:    "queue_events_lost",
		Summary: "events in the persisted queue were found damaged or missing",
		Advice:  "check the disk, and that nothing else changes the data folder",
		Unit:    "events",
	}
	segmentDamaged = problem.Kind{
		Code:    "queue_segments_damaged",
		Summary: "a file of the persisted queue was damaged, and it is not known whether events were lost",
		Advice:  "check the disk, and that nothing else changes the data folder",
		Unit:    "segments",
	}
)

func (q *Persisted) reportDamage(d seglog.Damage) {
	log := q.settings.Log.With().Str("segment", d.Segment).Int64("offset", d.Offset).Int64("bytes", d.Bytes).
		Str("saved_as", d.SavedAs).AnErr("error", d.Err).Logger()
	if d.Torn {
		log.Warn().Msg("Repaired the torn tail of the persisted queue; nothing in it had been acknowledged")
		return
	}
	events := max(d.Weight, int64(d.Records)) // an entry holds at least one
	// The list of problems logs only the first, and each names a different file.
	log.Error().Bool("missing", d.Missing).Int64("events", events).Msg("Skipped a damaged or missing part of the persisted queue")
	if events > 0 {
		q.settings.Problems.Lose(eventsLost, events, d.String())
	} else {
		q.settings.Problems.Lose(segmentDamaged, 1, d.String())
	}
}
