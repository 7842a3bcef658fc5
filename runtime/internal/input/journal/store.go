package journal

import (
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/problem"
	"github.com/wasmpipe/wasmpipe/runtime/internal/storage/datadir"
)

const (
	formatVersion = 1
	cursorName    = "cursor.json"
)

// place is how far a journal has been read, as docs/storage.md describes it.
type place struct {
	// Cursor is empty before the first entry.
	Cursor    cursor `json:"cursor"`
	Directory string `json:"directory,omitempty"`
	// Since is the time of the newest entry at the first start. Gaps before it are no loss.
	Since uint64 `json:"since,omitempty"`
}

// store is the locked folder that holds the cursor.
type store struct {
	path string
	lock *datadir.Lock
}

func openStore(dir string) (*store, error) {
	lock, err := datadir.Acquire(dir)
	if errors.Is(err, datadir.ErrLocked) {
		return nil, fmt.Errorf("the cursor in %s is in use by another process: stop it, or pass another --data-dir", dir)
	} else if err != nil {
		return nil, fmt.Errorf("opening the folder for the cursor: %w", err)
	}
	return &store{filepath.Join(dir, cursorName), lock}, nil
}

func (s *store) close() { _ = s.lock.Release() } // the lock goes with the descriptor in any case

// load returns nil if nothing was ever saved.
func (s *store) load(problems problem.Reporter) (*place, error) {
	data, err := os.ReadFile(s.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("reading the cursor: %w", err)
	}
	version, saved, damage := parsePlace(data)
	if version > formatVersion {
		return nil, fmt.Errorf("%s has format version %d, and this wasmpipe reads up to %d: upgrade, or delete it to start afresh", s.path, version, formatVersion)
	}
	if damage == nil {
		return &saved, nil
	}
	// It is copied and then replaced, so that no crash can make the next start look like the first.
	aside := fmt.Sprintf("%s.%d.damaged", s.path, time.Now().UnixNano())
	if err := datadir.WriteFile(aside, data); err != nil {
		return nil, fmt.Errorf("setting the damaged cursor aside: %w", err)
	}
	problems.Lose(cursorDamaged, 1, fmt.Sprintf("%v; a copy is in %s", damage, aside))
	return &place{}, s.save(place{})
}

func parsePlace(data []byte) (version int, p place, err error) {
	var saved struct {
		Version         int
		Checksum, Place json.RawMessage
	}
	if err := json.Unmarshal(data, &saved); err != nil {
		return 0, p, err
	}
	if saved.Version != formatVersion || string(saved.Checksum) != fmt.Sprint(checksum(saved.Place)) {
		return saved.Version, p, errors.New("the version or the checksum is wrong")
	}
	err = json.Unmarshal(saved.Place, &p)
	return saved.Version, p, err
}

func (s *store) save(p place) error {
	text, err := json.Marshal(p)
	if err == nil {
		err = s.lock.Renew() // in case the folder has been removed
	}
	if err == nil {
		err = datadir.ReplaceFile(s.path, fmt.Appendf(nil, `{"version":%d,"checksum":%d,"place":%s}`+"\n", formatVersion, checksum(text), text))
	}
	if err != nil {
		return fmt.Errorf("saving the cursor: %w", err)
	}
	return nil
}

func checksum(data []byte) uint32 { return crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli)) }
