package host

import (
	"errors"

	"github.com/wasmpipe/wasmpipe/runtime/internal/host/files"
)

// SyncOutputs makes durable what the plugins of all pipelines have written to files.
func (h *Host) SyncOutputs() error { return h.syncOutputs(files.AnyPipeline) }

// OutputSyncer returns a SyncOutputs for one pipeline, which another pipeline's
// failing or slow file does not hold up. record.Sink describes its errors.
func (h *Host) OutputSyncer(pipeline string) func() error {
	return func() error {
		if _, forwards := h.forwarding.Load(pipeline); forwards {
			return h.SyncOutputs()
		}
		return h.syncOutputs(func(author string) bool { return author == pipeline })
	}
}

// NoteForwarding says that a pipeline sends events to others. Those acknowledge
// an event when they have written it, so the sender's syncs must cover their files.
func (h *Host) NoteForwarding(pipeline string) { h.forwarding.Store(pipeline, true) }

func (h *Host) syncOutputs(matches func(pipeline string) bool) error {
	return errors.Join(h.files.Sync(matches), h.stdout.Sync(matches))
}
