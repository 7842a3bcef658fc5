package tail

import (
	"iter"
	"time"
)

// Verdict says what becomes of the text that a file has now.
type Verdict int

const (
	// Read makes events of it.
	Read Verdict = iota
	// Discard moves past it.
	Discard
	// Hold leaves it in the file, which is still followed through rotation.
	Hold
)

// heldWait is how long a deleted file is kept open for a verdict.
const heldWait = 10 * time.Minute

// judge begins the turn of a file that has a stream, and reports whether it may be read.
func (t *Tailer) judge(f *file) bool {
	if t.Judge == nil {
		return true
	}
	s := f.stream
	verdict, source := t.Judge(s.path)
	if verdict != Hold {
		delete(t.held, f)
		s.source = source
		s.discards = verdict == Discard
		return true
	}
	if !f.isDecompressing() {
		s.knownLength = max(s.knownLength, f.size)
	}
	f.stopDecompressing()
	t.held[f] = true
	if f.unlinked && time.Since(f.changed) >= heldWait {
		t.forget(f)
	}
	return false
}

// rejudge gives the held files a turn. So does each scan.
func (t *Tailer) rejudge() {
	for f := range t.held {
		t.enqueue(f)
	}
}

// Paths yields the names that Judge may yet be asked about, even if Find no longer lists them. Only Find may call it.
func (t *Tailer) Paths() iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, f := range t.files {
			if !f.unselected && !yield(f.path) {
				return
			}
		}
	}
}
