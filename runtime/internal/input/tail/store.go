package tail

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/problem"
	"github.com/wasmpipe/wasmpipe/runtime/internal/storage/datadir"
)

const (
	formatVersion = 1
	offsetsName   = "offsets.json"
)

// entry is one file or orphan, as docs/storage.md describes it.
type entry struct {
	Path     string    `json:"path"`
	Home     string    `json:"home,omitempty"`
	At       string    `json:"at,omitempty"`
	Device   uint64    `json:"device"`
	Inode    uint64    `json:"inode"`
	Size     int64     `json:"size"`
	Modified time.Time `json:"modified,omitzero"`
	Offset   int64     `json:"offset"`
	Unread   int64     `json:"unread,omitempty"`
	Codec    []byte    `json:"codec,omitempty"`
	fingerprint
	Complete  bool      `json:"complete,omitempty"`
	Stray     bool      `json:"stray,omitempty"`
	Rotated   bool      `json:"rotated,omitempty"`
	Lost      time.Time `json:"lost,omitzero"`
	Truncated bool      `json:"truncated,omitempty"`
}

// store is the locked folder that holds the offsets.
type store struct {
	path string
	lock *datadir.Lock
}

func openStore(dir string) (*store, error) {
	lock, err := datadir.Acquire(dir)
	if errors.Is(err, datadir.ErrLocked) {
		return nil, fmt.Errorf("the offsets in %s are in use by another process: stop it, or pass another --data-dir", dir)
	} else if err != nil {
		return nil, fmt.Errorf("opening the folder for offsets: %w", err)
	}
	return &store{filepath.Join(dir, offsetsName), lock}, nil
}

func (s *store) close() { _ = s.lock.Release() } // the lock goes with the descriptor in any case

// load reports as isFirst that nothing was ever saved.
func (s *store) load(problems problem.Reporter) (entries []entry, isFirst bool, err error) {
	data, err := os.ReadFile(s.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, true, nil
	} else if err != nil {
		return nil, false, fmt.Errorf("reading the offsets: %w", err)
	}
	version, entries, damage := parseOffsets(data)
	if version > formatVersion {
		return nil, false, fmt.Errorf("%s has format version %d, and this wasmpipe reads up to %d: upgrade, or delete it to read the files again", s.path, version, formatVersion)
	}
	if damage == nil {
		return entries, false, nil
	}
	// It is copied and then replaced, so that no crash can make the next start look like the first.
	aside := fmt.Sprintf("%s.%d.damaged", s.path, time.Now().UnixNano())
	if err := datadir.WriteFile(aside, data); err != nil {
		return nil, false, fmt.Errorf("setting the damaged offsets aside: %w", err)
	}
	problems.Lose(offsetsDamaged, 1, fmt.Sprintf("%v; a copy is in %s", damage, aside))
	return nil, false, s.save([]entry{})
}

func parseOffsets(data []byte) (version int, entries []entry, err error) {
	var saved struct {
		Version  int
		Checksum json.RawMessage
		Files    json.RawMessage
	}
	if err := json.Unmarshal(data, &saved); err != nil {
		return 0, nil, err
	}
	if saved.Version != formatVersion || string(saved.Checksum) != fmt.Sprint(checksum(saved.Files)) {
		return saved.Version, nil, errors.New("the version or the checksum is wrong")
	}
	if err := json.Unmarshal(saved.Files, &entries); err != nil {
		return saved.Version, nil, err
	}
	for _, e := range entries {
		if e.Offset < 0 || e.Offset > e.Length {
			return saved.Version, nil, fmt.Errorf("the offset of %s is out of range", e.Path)
		}
	}
	return saved.Version, entries, nil
}

func (s *store) save(entries []entry) error {
	files, err := json.Marshal(entries)
	if err == nil {
		err = s.lock.Renew() // in case the folder has been removed
	}
	if err == nil {
		err = datadir.ReplaceFile(s.path, fmt.Appendf(nil, `{"version":%d,"checksum":%d,"files":%s}`+"\n", formatVersion, checksum(files), files))
	}
	if err != nil {
		return fmt.Errorf("saving the offsets: %w", err)
	}
	return nil
}
