package journal

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"
)

// findFirstPlace decides where an input that has nothing saved begins.
func (r *Reader) findFirstPlace(ctx context.Context) error {
	var newest cursor
	// All that comes into a directory that is yet to be made is new.
	if _, err := os.Stat(r.Directory); r.Directory == "" || !errors.Is(err, fs.ErrNotExist) {
		if newest, err = r.journalctl.newest(ctx); err != nil {
			return err
		}
	}
	r.place = place{Directory: r.Directory, Since: newest.micros()}
	if r.StartAtEnd {
		r.place.Cursor = newest
	}
	r.hasPlace = true
	r.isPlaceNew = true
	return nil
}

// locate returns the entry to follow from, or "" if the journal is empty. That is the last one
// read, if it is still there: --after-cursor would skip an unread entry in place of one that is gone.
func (r *Reader) locate(ctx context.Context) (cursor, error) {
	last := r.place.Cursor
	// A place with neither a cursor nor a directory may stand for a damaged one, after which nothing is skipped.
	if last == "" && r.place.Directory != "" && r.place.Directory != r.Directory {
		return r.startAfresh(ctx)
	}
	if last == "" {
		return r.journalctl.first(ctx)
	}
	next, err := r.journalctl.from(ctx, last)
	if err != nil || last.isSameEntry(next) {
		return next, err
	}
	if r.place.Directory != r.Directory {
		return r.startAfresh(ctx)
	}
	oldest, err := r.journalctl.first(ctx)
	if err != nil || oldest == "" {
		return "", err
	}
	// After a crash, the next boot may use the numbers of lost entries again, so they alone do not prove the order.
	if last.distanceTo(next) > 0 && (next == oldest || last.isSameBoot(next)) {
		r.reportGap(next)
		r.place.Cursor = ""
		return next, nil
	}
	if next, err = r.journalctl.from(ctx, last.atTime()); err != nil {
		return "", err
	}
	if next == "" || last.micros() < oldest.micros() {
		next = oldest
	}
	r.Problems.Lose(placeLost, 1, fmt.Sprintf("the entry of %s is gone, and reading goes on with that of %s", timeOf(last), timeOf(next)))
	r.place.Cursor = ""
	return next, nil
}

// startAfresh is locate for a place in another journal.
func (r *Reader) startAfresh(ctx context.Context) (cursor, error) {
	r.Log.Info().Msg("The saved cursor is of another journal, so this one is read as at a first start")
	if err := r.findFirstPlace(ctx); err != nil {
		return "", err
	}
	r.saveFirstPlace(ctx)
	return r.locate(ctx)
}

// reportGap counts the numbers that are missing between the last entry read and next.
func (r *Reader) reportGap(next cursor) {
	last := r.place.Cursor
	if missing := last.distanceTo(next) - 1; missing > 0 && next.micros() > r.place.Since {
		r.Problems.Lose(entriesLost, missing, fmt.Sprintf("%d are missing between those of %s and %s", missing, timeOf(last), timeOf(next)))
	}
}

func timeOf(c cursor) string { return time.UnixMicro(int64(c.micros())).UTC().Format(time.RFC3339) }
