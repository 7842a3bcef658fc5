package dlq

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/wasmpipe/wasmpipe/runtime/internal/storage/seglog"
)

// maxPageBytes ends a page early, so that large letters do not fill memory.
const maxPageBytes = 32 << 20

// Visit offers the letters present when it begins, oldest first, in pages of at
// most pageSize that visit may keep. Letters marked in remove are durably
// removed, also if visit returns an error with them; a short or nil remove
// leaves the rest alone. An error from visit ends the Visit and is returned.
//
// Writes go on while visit runs, and visit may itself write. One Visit runs at
// a time; others wait until ctx ends.
func (q *Queue) Visit(ctx context.Context, pageSize int, visit func(page []Letter) (remove []bool, err error)) error {
	select {
	case q.visiting <- struct{}{}:
		defer func() { <-q.visiting }()
	case <-q.closed:
		return ErrClosed
	case <-ctx.Done():
		return ctx.Err()
	}
	store, err := q.storage(false)
	if store == nil {
		return err
	}
	cursor, end := store.Cursor(), store.End()
	for {
		if err := ctx.Err(); err != nil {
			return err
		}
		page, refs, err := q.readPage(cursor, end, max(pageSize, 1))
		if len(page) == 0 {
			return err
		}
		remove, visitErr := visit(page)
		if removeErr := q.remove(store, refs, remove); removeErr != nil {
			return errors.Join(visitErr, removeErr)
		}
		if visitErr != nil {
			return visitErr
		}
	}
}

// readPage reads letters that lie before end. With an error it returns none.
func (q *Queue) readPage(cursor *seglog.Cursor, end seglog.Pos, size int) (page []Letter, refs []seglog.Ref, err error) {
	for bytes := 0; len(page) < size && bytes < maxPageBytes; {
		ref, record, err := cursor.Next()
		if errors.Is(err, io.EOF) || err == nil && ref.Pos() >= end {
			break
		} else if err != nil {
			return nil, nil, q.noteError(fmt.Errorf("reading dead letters: %w", err))
		}
		letter, err := decodeLetter(record)
		if err != nil {
			q.warnings.Error().Err(q.noteError(err)).Msg("Left an unreadable letter in the dead-letter queue")
			continue
		}
		page, refs = append(page, letter), append(refs, ref)
		bytes += len(record)
	}
	return page, refs, nil
}

func (q *Queue) remove(store *seglog.Log, refs []seglog.Ref, marks []bool) error {
	removed := false
	for i, ref := range refs {
		if i < len(marks) && marks[i] {
			store.Release(ref)
			removed = true
		}
	}
	if !removed {
		return nil
	}
	defer q.wakeWriters()
	if err := store.Checkpoint(); err != nil {
		return q.noteError(fmt.Errorf("removing dead letters: %w", err))
	}
	o, _ := q.options()
	if allowed := o.allowedWaste(store.Outstanding().Bytes); store.Waste() > allowed {
		// On a full disk, a writer would take the space that compaction needs.
		q.admission.Lock()
		defer q.admission.Unlock()
		q.compact(store, allowed)
	}
	return nil
}

// Dir returns the folder, for List.
func (q *Queue) Dir() string { return q.dir }

// List calls each with every letter in dir, oldest first, until it returns an
// error. It writes nothing and takes no lock, so it is safe beside a running
// process. A missing folder is empty.
func List(dir string, each func(Letter) error) error {
	var unreadable, stopped error
	err := seglog.Scan(seglog.Dir(dir), func(record []byte, _ uint32) error {
		if letter, err := decodeLetter(record); err != nil {
			unreadable = err
		} else {
			stopped = each(letter)
		}
		return stopped
	})
	if stopped != nil {
		return stopped
	}
	if err = errors.Join(err, unreadable); err != nil {
		return fmt.Errorf("listing dead letters in %s: %w", dir, err)
	}
	return nil
}
