package aggregate

import (
	"time"
	"unsafe"

	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

// maxHeldBytes leaves the garbage collector room within the default memory limit.
const maxHeldBytes = 32 << 20

// Why a task ended, as its result's metadata gives it.
const (
	byEndTag   = "end_tag"
	byTimeout  = "timeout"
	byEviction = "eviction"
	byShutdown = "shutdown"
)

type task struct {
	id           string
	opened       time.Time
	events       int
	bytes        int
	tallies      []tally // by measure
	older, newer *task
}

// filter takes events one at a time, so that only the timeout depends on how they are batched.
type filter struct {
	*options
	idColumn, tagsColumn sdk.Column
	idField, endedBy     sdk.Field
	measures             []measure

	tasks                 map[string]*task
	oldest, newest        *task
	heldEvents, heldBytes int
	scratch               []byte
}

func (f *filter) run(b *sdk.Batch) {
	if b.Len() == 0 {
		return
	}
	now := sdk.Now()
	f.expire(b.Event(0), now)
	for i := range b.Len() {
		f.absorb(b.Event(i), now)
	}
	b.Holding(f.heldEvents)
}

func (f *filter) flush(b *sdk.Batch, final bool) {
	f.expire(b.All(), sdk.Now())
	for final && f.oldest != nil {
		f.end(f.oldest, b.All(), byShutdown)
	}
	b.Holding(f.heldEvents)
}

func (f *filter) expire(after sdk.Event, now time.Time) {
	for f.oldest != nil && now.Sub(f.oldest.opened) >= f.Timeout {
		f.end(f.oldest, after, byTimeout)
	}
}

func (f *filter) absorb(e sdk.Event, now time.Time) {
	id := e.Get(f.idColumn)
	if id.Kind == sdk.Missing {
		e.Unmatched()
		return
	}
	t := f.tasks[string(id.Data)]
	if t == nil {
		t = f.open(string(id.Data), now)
	}
	t.events++
	f.heldEvents++
	for i := range f.measures {
		if m := &f.measures[i]; e.Get(m.source).Exists() {
			f.charge(t, t.tallies[i].add(m.operation, e.Get(m.source), &f.scratch))
		}
	}
	if f.EndTag != "" && hasTag(e.Get(f.tagsColumn), f.EndTag) {
		f.end(t, e, byEndTag)
	}
	for len(f.tasks) > f.MaxTasks || f.heldBytes > maxHeldBytes {
		f.end(f.oldest, e, byEviction)
	}
	if f.DropOriginals {
		e.Drop()
	}
}

func hasTag(tags sdk.Value, tag string) bool {
	for have := range tags.Items() {
		if string(have.Data) == tag {
			return true
		}
	}
	return tags.Kind == sdk.String && string(tags.Data) == tag
}

func (f *filter) charge(t *task, bytes int) {
	t.bytes += bytes
	f.heldBytes += bytes
}

func (f *filter) open(id string, now time.Time) *task {
	t := &task{id: id, opened: now, tallies: make([]tally, len(f.measures)), older: f.newest}
	if f.newest == nil {
		f.oldest = t
	} else {
		f.newest.newer = t
	}
	f.newest, f.tasks[id] = t, t
	f.charge(t, int(unsafe.Sizeof(task{}))+len(id)+len(f.measures)*int(unsafe.Sizeof(tally{})))
	return t
}

func (f *filter) forget(t *task) {
	if t.older == nil {
		f.oldest = t.newer
	} else {
		t.older.newer = t.newer
	}
	if t.newer == nil {
		f.newest = t.older
	} else {
		t.newer.older = t.older
	}
	delete(f.tasks, t.id)
	f.heldEvents -= t.events
	f.heldBytes -= t.bytes
}

// end emits a task's result after an event.
func (f *filter) end(t *task, after sdk.Event, reason string) {
	f.forget(t)
	result := after.Emit()
	result.SetString(f.idField, t.id)
	result.SetString(f.endedBy, reason)
	if f.Count.IsSet() {
		result.SetInt(f.Count, int64(t.events))
	}
	truncated := false
	for i, m := range f.measures {
		result.Set(m.target, t.tallies[i].result(m.operation, &f.scratch))
		truncated = truncated || t.tallies[i].truncated
	}
	if truncated {
		result.Tag("_aggregatetruncated")
	}
	if reason == byEviction {
		result.Tag("_aggregateevicted")
	}
}
