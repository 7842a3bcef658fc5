package identity

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"reflect"
	"sync"
	"syscall"

	"github.com/wasmpipe/wasmpipe/runtime/internal/storage/datadir"
)

const formatVersion = 1

// stored is the file's content.
type stored struct {
	Version int     `json:"version"`
	Blocks  []Block `json:"blocks"`
}

// Table is the keys of one pipeline's blocks. It is safe for concurrent use.
type Table struct {
	path string

	mu      sync.Mutex
	blocks  []Block
	isSaved bool
}

// Load reads the table at path. Without a file it is empty, so that every key starts as its block's id.
func Load(path string) (*Table, error) {
	t := &Table{path: path}
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return t, nil
	} else if err != nil {
		return nil, err
	}
	var file stored
	if err := json.Unmarshal(text, &file); err != nil {
		return nil, fmt.Errorf("%s is damaged (%w); delete it to have dead letters and offsets go by today's ids", path, err)
	}
	if file.Version > formatVersion {
		return nil, fmt.Errorf("%s was written by a newer wasmpipe: it has format %d, and this one reads up to %d", path, file.Version, formatVersion)
	}
	t.blocks = file.Blocks
	t.isSaved = true
	return t, nil
}

// Assignment is the keys of one reading of the files.
type Assignment struct {
	table  *Table
	blocks []Block
}

// Assign gives keys to blocks, which are in the order written. The table stays as it is until Commit.
func (t *Table) Assign(blocks []Block) *Assignment {
	t.mu.Lock()
	defer t.mu.Unlock()
	return &Assignment{table: t, blocks: assignKeys(t.blocks, blocks)}
}

// Keys returns the key of each id.
func (a *Assignment) Keys() map[string]string {
	keys := map[string]string{}
	for _, b := range a.blocks {
		if !b.IsGone {
			keys[b.ID] = b.Key
		}
	}
	return keys
}

// Commit is for when the blocks start to run. It writes nothing.
func (a *Assignment) Commit() {
	t := a.table
	t.mu.Lock()
	defer t.mu.Unlock()
	t.isSaved = t.isSaved && reflect.DeepEqual(t.blocks, a.blocks)
	t.blocks = a.blocks
}

// Save makes what was last committed to the assignment's table durable, unless it is already.
func (a *Assignment) Save() error {
	t := a.table
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.isSaved {
		return nil
	}
	text, err := json.Marshal(stored{Version: formatVersion, Blocks: t.blocks})
	if err == nil {
		err = datadir.ReplaceFile(t.path, text)
	}
	if err != nil {
		return fmt.Errorf("saving the keys of the pipeline's blocks: %w", err)
	}
	t.isSaved = true
	return nil
}
