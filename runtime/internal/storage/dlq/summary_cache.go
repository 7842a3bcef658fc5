package dlq

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/storage/seglog"
)

// However many ask for a summary, about summaryBytes at most are read in each summaryPeriod.
const (
	summaryPeriod = time.Second
	summaryBytes  = 32 << 20
)

// ErrGone means that a letter has been replayed, purged or dropped.
var ErrGone = errors.New("the letter is no longer in the queue")

// summaryCache keeps a tally of each segment, so that only those that change are read again.
type summaryCache struct {
	mu      sync.Mutex
	tallies map[seglog.Span]tally
	latest  Summary
	madeAt  time.Time
}

// Summary groups the letters as they were at most a second ago. A long queue
// takes several calls, which read it from the newest letters back. The result must not be changed.
func (q *Queue) Summary() (Summary, error) { return q.summaryWithin(summaryBytes) }

func (q *Queue) summaryWithin(budget int64) (Summary, error) {
	store := q.store.Load()
	if store == nil {
		return Summary{}, nil
	}
	c := &q.summaries
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.madeAt) < summaryPeriod {
		return c.latest, nil
	}
	startedAt := time.Now()
	tallies, all, unread := map[seglog.Span]tally{}, tally{}, int64(0)
	for _, span := range slices.Backward(store.Spans()) {
		t, isKnown := c.tallies[span]
		if !isKnown && budget <= 0 {
			unread += span.Records
			continue
		}
		if !isKnown {
			var err error
			if t, err = tallySpan(store, span); err != nil {
				return Summary{}, err
			}
			budget -= span.Bytes
		}
		tallies[span] = t
		all.merge(t)
	}
	c.tallies = tallies
	c.latest = all.summary()
	c.latest.Unread = unread
	c.madeAt = startedAt
	return c.latest, nil
}

func tallySpan(store *seglog.Log, span seglog.Span) (tally, error) {
	t := tally{}
	for cursor := store.CursorAt(span.Start); ; {
		ref, record, err := cursor.Next()
		if errors.Is(err, io.EOF) || err == nil && ref.Pos() >= span.End {
			return t, nil
		} else if err != nil {
			return nil, fmt.Errorf("reading dead letters: %w", err)
		}
		// Like List, it leaves out a letter that it cannot decode.
		if letter, err := decodeLetter(record); err == nil {
			t.add(&letter, ref.Pos())
		}
	}
}

// LetterAt returns the newest letter of a Group, or ErrGone.
func (q *Queue) LetterAt(at Place) (Letter, error) {
	store := q.store.Load()
	if store == nil {
		return Letter{}, ErrGone
	}
	ref, record, err := store.CursorAt(at).Next()
	if errors.Is(err, io.EOF) || err == nil && ref.Pos() != at {
		return Letter{}, ErrGone
	} else if err != nil {
		return Letter{}, fmt.Errorf("reading a dead letter: %w", err)
	}
	return decodeLetter(record)
}
