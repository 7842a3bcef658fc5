package queue

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/wasmpipe/wasmpipe/runtime/internal/storage/datadir"
)

// docs/storage.md gives the format of this file.
const (
	boundsFile    = "batches.json"
	boundsVersion = 1
)

// bounds is where one batch begins and ends, by its entries' times in nanoseconds.
type bounds struct {
	First  int64 `json:"first"`
	Last   int64 `json:"last"`
	Events int   `json:"events"`
}

type storedBounds struct {
	Version int      `json:"version"`
	Batches []bounds `json:"batches"`
}

// boundsTable remembers the batches whose ids an output has asked for, so that they come out the same after a
// restart. An id follows from a batch's content alone, so wrong bounds can cause repeats, but never a loss.
// A nil table has no batches. It is safe for concurrent use.
type boundsTable struct {
	path string

	mu sync.Mutex
	// expected are the batches of earlier runs that have not been read yet, and current all the others.
	expected, current []bounds
	// saving is held while the file is written.
	saving sync.Mutex
}

func loadBounds(dir string, log zerolog.Logger) (*boundsTable, error) {
	t := &boundsTable{path: filepath.Join(dir, boundsFile)}
	text, err := os.ReadFile(t.path)
	if errors.Is(err, fs.ErrNotExist) {
		return t, nil
	}
	if err != nil {
		return nil, err
	}
	var stored storedBounds
	err = json.Unmarshal(text, &stored)
	switch {
	case stored.Version > boundsVersion:
		return nil, fmt.Errorf("%s was written by a newer version of wasmpipe", t.path)
	case err != nil:
		log.Warn().Err(err).Str("path", t.path).Msg("The bounds of the buffer's batches are damaged, so events that were being sent may arrive twice")
	default:
		t.expected = stored.Batches
	}
	return t, nil
}

// latest returns the time of the last entry that any batch has.
func (t *boundsTable) latest() time.Time {
	var last int64
	for _, b := range t.expected {
		last = max(last, b.Last)
	}
	return time.Unix(0, last)
}

// identify saves a batch's bounds, and returns its id.
func (t *boundsTable) identify(b *Batch) (string, error) {
	t.add(bounds{First: b.Parts[0].Received.UnixNano(), Last: b.Parts[len(b.Parts)-1].Received.UnixNano(), Events: len(b.Records)})
	if err := t.save(); err != nil {
		return "", fmt.Errorf("saving the bounds of a batch: %w", err)
	}
	digest := sha256.New()
	for _, part := range b.Parts {
		digest.Write(binary.LittleEndian.AppendUint64(nil, uint64(part.Received.UnixNano())))
	}
	digest.Write(b.Data)
	return hex.EncodeToString(digest.Sum(nil)), nil
}

func (t *boundsTable) add(b bounds) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !slices.Contains(t.current, b) {
		t.current = append(t.current, b)
	}
}

func (t *boundsTable) save() error {
	t.saving.Lock()
	defer t.saving.Unlock()
	t.mu.Lock()
	stored := storedBounds{Version: boundsVersion, Batches: slices.Concat(t.current, t.expected)}
	t.mu.Unlock()
	text, _ := json.Marshal(stored) // numbers always encode
	return datadir.ReplaceFile(t.path, text)
}

// startingAt returns the batch of an earlier run that begins with the entry of that time.
func (t *boundsTable) startingAt(received int64) (b bounds, isFound bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	i := slices.IndexFunc(t.expected, func(b bounds) bool { return b.First == received })
	if i < 0 {
		return b, false
	}
	b = t.expected[i]
	t.expected = slices.Delete(t.expected, i, i+1)
	t.current = append(t.current, b)
	return b, true
}

// forgetExpected is for when the whole backlog has been read: the batches that did not come had been released.
func (t *boundsTable) forgetExpected() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.expected = nil
}

// forgetReleased forgets the batches that begin with one of the entries, which are durably released.
func (t *boundsTable) forgetReleased(entries []deliveredEntry) {
	if t == nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.current = slices.DeleteFunc(t.current, func(b bounds) bool {
		return slices.ContainsFunc(entries, func(e deliveredEntry) bool { return e.received == b.First })
	})
}
