package datadir

import (
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// CheckpointFormat describes a file of JSON, with a version and a checksum, in which an input saves how far it has read.
type CheckpointFormat[T any] struct {
	// Subject names the content in messages, such as "the offsets".
	Subject  string
	FileName string
	Version  int
	// Member is the name under which the content stands, beside "version" and "checksum".
	Member string
	// Empty is the content that replaces a damaged one.
	Empty T
	// Check, if set, finds damage that has a right checksum.
	Check func(T) error
}

// Checkpoint is such a file in a folder that it keeps locked.
type Checkpoint[T any] struct {
	format *CheckpointFormat[T]
	path   string
	lock   *Lock
}

// Open creates dir if need be, and locks it.
func (f *CheckpointFormat[T]) Open(dir string) (*Checkpoint[T], error) {
	lock, err := Acquire(dir)
	if errors.Is(err, ErrLocked) {
		return nil, fmt.Errorf("%s, the folder of %s, is %w: stop it, or pass another --data-dir", dir, f.Subject, err)
	} else if err != nil {
		return nil, fmt.Errorf("opening the folder for %s: %w", f.Subject, err)
	}
	return &Checkpoint[T]{f, filepath.Join(dir, f.FileName), lock}, nil
}

// Close unlocks the folder.
func (c *Checkpoint[T]) Close() { _ = c.lock.Release() } // the lock goes with the descriptor in any case

// Load reports as isFirst that nothing was ever saved. It tells onDamage of a damaged file, sets that aside and returns the empty content.
func (c *Checkpoint[T]) Load(onDamage func(detail string)) (content T, isFirst bool, err error) {
	f := c.format
	data, err := os.ReadFile(c.path)
	if errors.Is(err, fs.ErrNotExist) {
		return f.Empty, true, nil
	} else if err != nil {
		return f.Empty, false, fmt.Errorf("reading %s: %w", f.Subject, err)
	}
	version, content, damage := f.Parse(data)
	if version > f.Version {
		return f.Empty, false, fmt.Errorf("%s has format version %d, and this wasmpipe reads up to %d: upgrade, or delete it to start afresh", c.path, version, f.Version)
	}
	if damage == nil {
		return content, false, nil
	}
	// It is copied and then replaced, so that no crash can make the next start look like the first.
	aside := fmt.Sprintf("%s.%d.damaged", c.path, time.Now().UnixNano())
	if err := WriteFile(aside, data); err != nil {
		return f.Empty, false, fmt.Errorf("keeping a copy of the damaged %s: %w", c.path, err)
	}
	onDamage(fmt.Sprintf("%v; a copy is in %s", damage, aside))
	return f.Empty, false, c.Save(f.Empty)
}

// Parse returns the version even with an error, if the file shows one.
func (f *CheckpointFormat[T]) Parse(data []byte) (version int, content T, err error) {
	var members map[string]json.RawMessage
	if err := json.Unmarshal(data, &members); err != nil {
		return 0, content, err
	}
	text := members[f.Member]
	err = json.Unmarshal(members["version"], &version)
	if err != nil || version != f.Version || string(members["checksum"]) != fmt.Sprint(checksum(text)) {
		return version, content, errors.New("the version or the checksum is wrong")
	}
	err = json.Unmarshal(text, &content)
	if err == nil && f.Check != nil {
		err = f.Check(content)
	}
	return version, content, err
}

// Save durably replaces the content.
func (c *Checkpoint[T]) Save(content T) error {
	f := c.format
	text, err := json.Marshal(content)
	if err == nil {
		err = c.lock.Renew() // in case the folder has been removed
	}
	if err == nil {
		err = ReplaceFile(c.path, fmt.Appendf(nil, `{"version":%d,"checksum":%d,%q:%s}`+"\n", f.Version, checksum(text), f.Member, text))
	}
	if err != nil {
		return fmt.Errorf("saving %s: %w", f.Subject, err)
	}
	return nil
}

func checksum(data []byte) uint32 { return crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli)) }
