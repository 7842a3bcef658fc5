package dlq

import (
	"errors"
	"io"

	"github.com/wasmpipe/wasmpipe/runtime/internal/storage/seglog"
)

// leadingWithin returns how many letters, from the first, fit in limit bytes, and their stored size.
func leadingWithin(letters []Letter, limit int64) (n int, size int64) {
	var record []byte
	for ; n < len(letters); n++ {
		record = appendLetter(record[:0], &letters[n])
		if size+storedBytes(record) > limit {
			break
		}
		size += storedBytes(record)
	}
	return n, size
}

// leadingBytes is the stored size of the letters that fit in limit bytes, or of the first if none does.
func leadingBytes(letters []Letter, limit int64) int64 {
	if n, size := leadingWithin(letters, limit); n > 0 {
		return size
	}
	return storedBytes(appendLetter(nil, &letters[0]))
}

// dropToFit drops old letters until the new ones fit under MaxBytes.
func (q *Queue) dropToFit(letters []Letter, o Options) error {
	store, size := q.store.Load(), leadingBytes(letters, o.MaxBytes)
	_, err := q.drop(store, func(int64) bool { return o.hasRoom(store.Outstanding(), size) })
	q.compact(store, o.allowedWaste(store.Outstanding().Bytes))
	return err
}

// dropForDisk drops as many bytes as the new letters take, and reports whether
// there was anything to drop.
func (q *Queue) dropForDisk(letters []Letter) bool {
	store := q.store.Load()
	if store == nil {
		return false
	}
	size := leadingBytes(letters, 1<<20)
	n, _ := q.drop(store, func(freed int64) bool { return freed >= size })
	q.reclaimDisk()
	return n > 0
}

// drop releases the oldest letters until enough says so, or none is left.
func (q *Queue) drop(store *seglog.Log, enough func(freed int64) bool) (n int64, err error) {
	q.admission.Lock()
	defer q.admission.Unlock()
	if q.oldest == nil {
		q.oldest = store.Cursor()
	}
	// A cursor sees only synced letters. If this fails, their writers are told.
	_ = store.Sync(store.End())
	for freed := int64(0); err == nil && !enough(freed); {
		var ref seglog.Ref
		if ref, _, err = q.oldest.Next(); err == nil && store.Release(ref) {
			n++
			freed += ref.Bytes()
		}
	}
	if n > 0 {
		q.mu.Lock()
		q.dropped += n
		q.mu.Unlock()
		q.problems.Lose(lettersDropped, n, "the dead-letter queue in "+q.dir+" or its disk is full")
	}
	if err == nil || errors.Is(err, io.EOF) {
		return n, nil
	}
	return n, q.noteError(err)
}
