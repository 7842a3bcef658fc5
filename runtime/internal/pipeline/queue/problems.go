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
)

func (q *Persisted) reportDamage(d seglog.Damage) {
	line, message := q.settings.Log.Error(), "Set aside a damaged part of the persisted queue"
	if d.Torn {
		line, message = q.settings.Log.Warn(), "Repaired the torn tail of the persisted queue; nothing in it had been acknowledged"
	}
	line.Str("segment", d.Segment).Int64("offset", d.Offset).Int64("bytes", d.Bytes).Str("saved_as", d.SavedAs).AnErr("error", d.Err).Msg(message)
}
