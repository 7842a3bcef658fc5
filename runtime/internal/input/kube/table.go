package kube

import (
	"maps"
	"slices"
	"time"
)

const (
	// deletedWait is how long a deleted object is kept even though no file is known to need it.
	deletedWait = time.Minute
	// maxDeleted bounds those, since nothing looks for files while the pipeline is stalled.
	maxDeleted = 1000
)

// table is the copy of one kind of resource. A namespace's key has only a Name.
type table struct {
	// entries are from the last run until hasListed is set.
	entries   map[PodID]*entry
	hasListed bool
	// failure is why the copy is not being kept up to date, or nil.
	failure error
	// isUnsaved says that the entries in use have changed since they were saved.
	isUnsaved bool
}

type entry struct {
	*description
	// deleted is zero while the server has the object.
	deleted time.Time
	inUse   bool
}

// get returns what the last run saved only once the first list has failed, or has been waited for long enough.
func (t *table) get(id PodID, waited time.Duration) *description {
	if e := t.entries[id]; e != nil && (t.hasListed || t.failure != nil || waited >= firstListWait) {
		return e.description
	}
	return nil
}

func (t *table) restore(saved []*description) {
	for _, d := range saved {
		t.put(d).inUse = true
	}
}

// put keeps the description that it has if d says the same, so that what was built from that stays valid.
func (t *table) put(d *description) *entry {
	e := t.entries[d.id()]
	if e == nil {
		e = &entry{description: d}
		t.entries[d.id()] = e
	} else if !e.equal(d) {
		e.description = d
		t.isUnsaved = t.isUnsaved || e.inUse
	}
	e.deleted = time.Time{}
	return e
}

func (t *table) update(d *description, isDeleted bool) {
	e := t.put(d)
	if isDeleted {
		e.deleted = time.Now()
		t.trim()
	}
}

func (t *table) replace(all []*description) {
	t.hasListed = true
	now := time.Now()
	for _, e := range t.entries {
		if e.deleted.IsZero() {
			e.deleted = now
		}
	}
	for _, d := range all {
		t.put(d)
	}
	t.trim()
}

// trim forgets the oldest of the deleted objects that no file needs, if there are too many.
func (t *table) trim() {
	if len(t.entries) <= maxDeleted {
		return
	}
	spare := slices.DeleteFunc(slices.Collect(maps.Values(t.entries)), func(e *entry) bool { return e.inUse || e.deleted.IsZero() })
	slices.SortFunc(spare, func(a, b *entry) int { return a.deleted.Compare(b.deleted) })
	for _, e := range spare[:max(len(spare)-maxDeleted, 0)] {
		delete(t.entries, e.id())
	}
}

func (t *table) retain(inUse map[PodID]bool) {
	for id, e := range t.entries {
		t.isUnsaved = t.isUnsaved || e.inUse != inUse[id]
		e.inUse = inUse[id]
		if !e.inUse && !e.deleted.IsZero() && time.Since(e.deleted) >= deletedWait {
			delete(t.entries, id)
		}
	}
}

// toSave returns what the next run may need.
func (t *table) toSave() []*description {
	all := []*description{}
	for _, e := range t.entries {
		if e.inUse {
			all = append(all, e.description)
		}
	}
	return all
}
