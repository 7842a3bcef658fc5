package tail

import (
	"cmp"
	"time"
)

// snapshot returns what the next run needs to know.
func (t *Tailer) snapshot() []entry {
	entries := make([]entry, 0, len(t.files)+len(t.orphans))
	for _, f := range t.files {
		if f.tentative {
			continue
		}
		e := newEntry(f.location, f.stream)
		e.Size = f.size
		e.Stray = f.stray
		isSafe := f.stream == nil || f.stream.safe.offset == f.stream.read.Length
		// A skipped file is judged again by the next run, whose charset may be another.
		e.Complete = f.caughtUp && isSafe && t.failures[f] == "" && !f.skipped
		entries = append(entries, e)
	}
	for s := range t.orphans {
		e := newEntry(s.location, s)
		e.Lost = s.orphaned
		e.Truncated = s.truncated
		entries = append(entries, e)
	}
	for _, s := range t.searches {
		if !s.hasRun {
			// An orphan without text makes the next run search in that place.
			e := newEntry(s.location, nil)
			e.Lost = time.Now()
			entries = append(entries, e)
		}
	}
	return entries
}

func newEntry(l location, s *stream) entry {
	e := entry{Path: l.path, Device: l.id.device, Inode: l.id.inode, Modified: l.modified}
	if l.home != l.path {
		e.Home = l.home
	}
	if l.at != l.home {
		e.At = l.at
	}
	if s != nil {
		// A copy can be shorter than what was read of its original.
		e.Offset = min(s.safe.offset, s.read.Length)
		e.Unread = max(s.knownLength-e.Offset, 0)
		e.Codec = s.safe.codec
		e.fingerprint = s.read
		e.Rotated = s.rotated
	}
	return e
}

func (t *Tailer) restore(entries []entry) {
	for _, e := range entries {
		l := location{
			id:   fileID{e.Device, e.Inode},
			path: e.Path, home: cmp.Or(e.Home, e.Path), at: cmp.Or(e.At, e.Home, e.Path),
			modified: e.Modified,
		}
		from := checkpoint{e.Offset, e.Codec}
		s := &stream{
			location: l, read: e.fingerprint, knownLength: e.Offset + e.Unread, pushed: from, safe: from,
			rotated: e.Rotated, orphaned: e.Lost, truncated: e.Truncated,
		}
		isSelected := t.Selects(e.Path)
		if !e.Lost.IsZero() {
			t.orphans[s] = true
			if isSelected {
				t.searchBeside(l)
			}
			continue
		}
		f := t.track(l)
		f.size = e.Size
		f.stray = e.Stray
		f.caughtUp = e.Complete
		f.unselected = !isSelected
		if e.Length > 0 || e.Complete && e.Size > 0 {
			f.stream = s
			s.file = f
		} else {
			f.firstScan++ // it has yet to be compared with the others
		}
	}
}
