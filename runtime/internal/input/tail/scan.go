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
	location
	until  time.Time
	hasRun bool
}

func (t *Tailer) searchBeside(l location) {
	t.searches = append(t.searches, search{location: l, until: time.Now().Add(copyWait)})
	t.stale = true
}

// scan brings the files up to date with the disk, and queues those that may have something new.
func (t *Tailer) scan() error {
	listing := t.Find()
	beside := folderCache{}
	t.scans++
	t.stale = false
	t.index = nil
	t.list(listing.Files)
	for _, f := range t.files {
		if f.lastScan != t.scans {
			t.relocate(f, beside)
		}
	}
	now := time.Now()
	for i, s := range t.searches {
		t.search(s, beside)
		t.searches[i].hasRun = true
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
		if f := t.files[ids[i]]; f != nil && f.path == m.Path && !f.stray && !f.unlinked {
			f.lastScan = t.scans
		}
	}
	for i, m := range matches {
		f := t.files[ids[i]]
		if f == nil {
			f = t.track(location{id: ids[i]})
		} else if f.lastScan == t.scans && f.path != m.Path {
			continue
		}
		if f.path != m.Path || f.stray || f.unlinked || !f.caughtUp && f.handle == nil {
			// The name may be a link to a file that has moved.
			at, err := filepath.EvalSymlinks(m.Path)
			if err != nil {
				at = m.Path
			}
			t.move(f, at)
			f.path = m.Path
			f.home = at
		}
		f.stray = false
		f.tentative = false
		f.unlinked = false
		f.unselected = false
		t.see(f, m.Info)
	}
}

// see notes that this scan found f, and queues it if it may have something to read.
func (t *Tailer) see(f *file, info fs.FileInfo) {
	f.lastScan = t.scans
	_, isWaiting := t.waiting[f]
	if !f.isUnchanged(info) || !f.caughtUp && !isWaiting || t.Once && t.scans == 1 {
		t.enqueue(f)
	}
}

func (t *Tailer) move(f *file, at string) {
	if f.at == at {
		return
	}
	if f.at != "" && !f.unselected {
		t.searchBeside(f.location)
		t.enqueue(f)
	}
	f.at = at
	f.changed = time.Now()
	t.dirty = true
}

// relocate finds what became of a tracked file that was not listed.
func (t *Tailer) relocate(f *file, beside folderCache) {
	at := f.at
	info, err := os.Stat(at)
	if err != nil || idOf(at, info) != f.id {
		if f.unlinked {
			t.enqueue(f) // nothing announces what is written to it
			return
		}
		at, info = beside.find(filepath.Dir(f.at), f.id)
		// Without text to check, an inode alone could be any file's by now.
		if info != nil && f.handle == nil && (f.stream == nil || f.stream.read.Length == 0) && !mayBeCopyOf(filepath.Base(f.home), filepath.Base(at)) {
			info = nil
		}
	}
	switch {
	case info != nil:
		t.move(f, at)
		if !f.stray && !f.unselected {
			f.stray = true
			t.dirty = true
			t.enqueue(f)
		}
		f.unlinked = false
		t.see(f, info)
	case f.handle != nil:
		f.unlinked = true
		f.changed = time.Now()
		t.searchBeside(f.location)
		t.enqueue(f)
	default:
		if f.stream == nil && !f.unselected && !f.modified.IsZero() {
			t.searchBeside(f.location)
		}
		t.forget(f)
	}
}

func (t *Tailer) search(s search, beside folderCache) {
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
		id := idOf(at, info)
		// A rotation that is newer than the last sight of the file was never read.
		wasMissed := isRotationOf(name, other) && info.ModTime().After(s.modified)
		if t.files[id] == nil && (wasMissed || len(t.orphans) > 0) {
			f := t.track(location{id: id, path: s.path, home: s.home, at: at})
			f.stray = true
			f.tentative = !wasMissed
			t.enqueue(f)
		}
	}
}

// settleOrphans lets new files adopt orphans before giving up on those that have waited long enough.
func (t *Tailer) settleOrphans(now time.Time) error {
	if len(t.orphans) == 0 {
		return nil
	}
	if err := t.prepareQueued(func(f *file) bool { return f.stream == nil }); err != nil || t.ctx.Err() != nil {
		return err
	}
	for s := range t.orphans {
		age := now.Sub(s.orphaned)
		if age < copyWait {
			continue
		}
		if err := t.finish(s); err != nil {
			return err
		}
		if s.knownLength > s.pushed.offset && t.mayYetBeAdopted(s, now) {
			continue
		}
		t.reportLoss(s, s.pushed.offset)
		if age < orphanWait {
			continue
		}
		// A missing folder may be a disk that is yet to be mounted.
		if _, err := os.Stat(filepath.Dir(s.at)); err == nil || age > folderWait || t.HasOwnFolders {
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
		if !f.unlinked && !f.unselected {
			dir, _ := filepath.Split(f.at)
			t.located[f.at] = f
			wanted[filepath.Clean(dir)] = true
		}
	}
	// What happened in a folder before it was watched went unannounced.
	added := t.watcher.watch(wanted)
	t.stale = t.stale || added
}

// folderCache keeps what one scan has read of the folders that files left.
type folderCache map[string]*folder

type folder struct {
	names []string
	byID  map[fileID]Match
}

func (all folderCache) names(dir string) []string {
	if all[dir] == nil {
		all[dir] = &folder{}
		entries, _ := os.ReadDir(dir) // one that cannot be read has nothing to offer
		for _, entry := range entries {
			all[dir].names = append(all[dir].names, entry.Name())
		}
	}
	return all[dir].names
}

func (all folderCache) find(dir string, id fileID) (string, fs.FileInfo) {
	names := all.names(dir)
	known := all[dir]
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
