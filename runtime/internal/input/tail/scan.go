package tail

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// search looks beside a file that was rotated for the rest of its text, and for rotations that came and went unseen.
type search struct {
	place
	until time.Time
}

func (t *Tailer) searchBeside(p place) {
	t.searches, t.stale = append(t.searches, search{p, time.Now().Add(t.patience.copy)}), true
}

// scan brings the files up to date with the disk, and queues those that may have something new.
func (t *Tailer) scan() error {
	listing, beside := t.Find(), folders{}
	t.scans++
	t.stale, t.kin = false, nil
	t.list(listing.Files)
	for _, f := range t.files {
		if f.seenIn != t.scans {
			t.trace(f, beside)
		}
	}
	now := time.Now()
	for _, s := range t.searches {
		t.search(s, beside)
	}
	t.searches = slices.DeleteFunc(t.searches, func(s search) bool { return now.After(s.until) })
	t.watch(listing.Folders)
	t.effort = listing.Effort + len(t.files)
	err := t.settleOrphans(now)
	t.scanned = time.Now()
	return err
}

// list takes in the files that were found. Of several names for a file, it keeps the one it knows.
func (t *Tailer) list(matches []Match) {
	ids := make([]fileID, len(matches))
	for i, m := range matches {
		ids[i] = idOf(m.Path, m.Info)
		if f := t.files[ids[i]]; f != nil && f.path == m.Path && !f.stray && !f.nameless {
			f.seenIn = t.scans
		}
	}
	for i, m := range matches {
		f := t.files[ids[i]]
		if f == nil {
			f = t.track(place{id: ids[i]})
		} else if f.seenIn == t.scans && f.path != m.Path {
			continue
		}
		if f.path != m.Path || f.stray || f.nameless || !f.caughtUp && f.handle == nil {
			// The name may be a link to a file that has moved.
			at, err := filepath.EvalSymlinks(m.Path)
			if err != nil {
				at = m.Path
			}
			t.move(f, at)
			f.path, f.home = m.Path, at
		}
		f.stray, f.tentative, f.nameless, f.dormant = false, false, false, false
		t.see(f, m.Info)
	}
}

func (t *Tailer) see(f *file, info fs.FileInfo) {
	f.seenIn = t.scans
	if _, isWaiting := t.waiting[f]; !f.isUnchanged(info) || !f.caughtUp && !isWaiting || t.Once && t.scans == 1 {
		t.enqueue(f)
	}
}

func (t *Tailer) move(f *file, at string) {
	if f.at == at {
		return
	}
	if f.at != "" && !f.dormant {
		t.searchBeside(f.place)
		t.enqueue(f)
	}
	f.at, f.changed, t.dirty = at, time.Now(), true
}

// trace follows a file that was not listed.
func (t *Tailer) trace(f *file, beside folders) {
	at := f.at
	info, err := os.Stat(at)
	if err != nil || idOf(at, info) != f.id {
		if f.nameless {
			t.enqueue(f) // nothing announces what is written to it
			return
		}
		at, info = beside.find(filepath.Dir(f.at), f.id)
		// Without text to check, an inode alone could be any file's by now.
		if info != nil && f.handle == nil && (f.stream == nil || f.stream.print.Length == 0) && !mayBeCopyOf(filepath.Base(f.home), filepath.Base(at)) {
			info = nil
		}
	}
	switch {
	case info != nil:
		t.move(f, at)
		if !f.stray && !f.dormant {
			f.stray, t.dirty = true, true
			t.enqueue(f)
		}
		f.nameless = false
		t.see(f, info)
	case f.handle != nil:
		f.nameless, f.changed = true, time.Now()
		t.searchBeside(f.place)
		t.enqueue(f)
	default:
		if f.stream == nil && !f.dormant && !f.modified.IsZero() {
			t.searchBeside(f.place)
		}
		t.forget(f)
	}
}

func (t *Tailer) search(s search, beside folders) {
	// Some file systems keep times to two seconds.
	earliest := s.modified.Add(-2 * time.Second)
	dir, name := filepath.Split(s.home)
	names := beside.names(filepath.Clean(dir))
	first, _ := slices.BinarySearch(names, stem(name))
	for _, other := range names[first:] {
		if !strings.HasPrefix(other, stem(name)) {
			break
		}
		if !mayBeCopyOf(name, other) || s.modified.IsZero() {
			continue
		}
		at := filepath.Join(dir, other)
		info, err := os.Lstat(at)
		if err != nil || !info.Mode().IsRegular() || info.ModTime().Before(earliest) {
			continue
		}
		id, wasMissed := idOf(at, info), isRotationOf(name, other) && info.ModTime().After(s.modified)
		if t.files[id] == nil && (wasMissed || len(t.orphans) > 0) {
			f := t.track(place{id: id, path: s.path, home: s.home, at: at})
			f.stray, f.tentative = true, !wasMissed
			t.enqueue(f)
		}
	}
}

// settleOrphans lets new files adopt orphans before giving up on those that have waited long enough.
func (t *Tailer) settleOrphans(now time.Time) error {
	if len(t.orphans) == 0 {
		return nil
	}
	for _, f := range slices.Clone(t.queue) {
		if f.stream == nil {
			if _, err := t.prepare(f); err != nil {
				return err
			}
			if f.isOpenGzip() && !f.nameless {
				t.shut(f) // it must not keep out those ahead of it in the queue
			}
		}
	}
	for s := range t.orphans {
		age := now.Sub(s.lost)
		if age < t.patience.copy {
			continue
		}
		if err := t.finish(s); err != nil {
			return err
		}
		if age < t.patience.orphan {
			continue
		}
		// A missing folder may be a disk that is yet to be mounted.
		if _, err := os.Stat(filepath.Dir(s.at)); err == nil || age > t.patience.folder {
			delete(t.orphans, s)
			t.dirty = true
		}
	}
	return nil
}

func (t *Tailer) watch(listed []string) {
	if t.watcher == nil {
		return
	}
	wanted := make(map[string]bool, len(listed))
	for _, dir := range listed {
		wanted[dir] = true
	}
	t.located = make(map[string]*file, len(t.files))
	for _, f := range t.files {
		if !f.nameless && !f.dormant {
			dir, _ := filepath.Split(f.at)
			t.located[f.at], wanted[filepath.Clean(dir)] = f, true
		}
	}
	// What happened in a folder before it was watched went unannounced.
	t.stale = t.watcher.watch(wanted) || t.stale
}

// folders keeps what one scan has read of the folders that files left.
type folders map[string]*folder

type folder struct {
	names []string
	byID  map[fileID]Match
}

func (all folders) names(dir string) []string {
	if all[dir] == nil {
		all[dir] = &folder{}
		entries, _ := os.ReadDir(dir) // one that cannot be read has nothing to offer
		for _, entry := range entries {
			all[dir].names = append(all[dir].names, entry.Name())
		}
	}
	return all[dir].names
}

func (all folders) find(dir string, id fileID) (string, fs.FileInfo) {
	names, known := all.names(dir), all[dir]
	if known.byID == nil {
		known.byID = map[fileID]Match{}
		for _, name := range names {
			path := filepath.Join(dir, name)
			if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() {
				known.byID[idOf(path, info)] = Match{path, info}
			}
		}
	}
	return known.byID[id].Path, known.byID[id].Info
}
