package tail

import (
	"iter"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/codec"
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

// judge begins the turn of a file that has a stream, and reports whether it may be read. Only a failure of the sink is returned.
func (t *Tailer) judge(f *file) (mayRead bool, err error) {
	if t.Judge == nil {
		return true, nil
	}
	s := f.stream
	verdict, source := t.Judge(s.path)
	if verdict == Hold {
		t.hold(f)
		return false, nil
	}
	delete(t.held, f)
	if s.discards != (verdict == Discard) {
		if ok, err := t.flushUnderOldVerdict(f); !ok {
			return false, err
		}
	}
	s.source = source
	s.discards = verdict == Discard
	return true, nil
}

// flushUnderOldVerdict ends the multiline events whose lines have been read, so that the next verdict is not applied to them.
func (t *Tailer) flushUnderOldVerdict(f *file) (ok bool, err error) {
	s := f.stream
	if s.evicted {
		if ok, err := t.rebuildDecoder(f); !ok {
			return false, err
		}
	}
	if s.decoder != nil {
		err = t.decode(s, 0, (*codec.Decoder).Flush)
	}
	return err == nil, err
}

func (t *Tailer) hold(f *file) {
	s := f.stream
	if !f.isDecompressing() {
		s.knownLength = max(s.knownLength, f.size)
	}
	f.stopDecompressing()
	t.held[f] = true
	if f.unlinked && time.Since(f.changed) >= heldWait {
		t.forget(f)
	}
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
