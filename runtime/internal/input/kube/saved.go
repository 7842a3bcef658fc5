package kube

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/wasmpipe/wasmpipe/runtime/internal/storage/datadir"
)

const (
	savedName    = "pods.json"
	savedVersion = 1
)

// savedPods lets pods keep their metadata across a restart, though they are deleted or the server is down. docs/storage.md describes it.
type savedPods struct {
	Version    int            `json:"version"`
	Pods       []*description `json:"pods"`
	Namespaces []*description `json:"namespaces,omitempty"`
}

// load goes on without a file that it cannot use, since the server has nearly all of it.
func (c *Cache) load() {
	var saved savedPods
	text, err := os.ReadFile(filepath.Join(c.StateDir, savedName))
	if err == nil {
		err = json.Unmarshal(text, &saved)
	}
	if err == nil && (saved.Version != savedVersion || slices.Contains(saved.Pods, nil) || slices.Contains(saved.Namespaces, nil)) {
		err = fmt.Errorf("%s is damaged, or from a newer wasmpipe", savedName)
	}
	if err == nil {
		c.pods.restore(saved.Pods)
		c.namespaces.restore(saved.Namespaces)
	} else if !errors.Is(err, fs.ErrNotExist) {
		c.Log.Warn().Err(err).Msg("Cannot use the saved pods, so those that have been deleted since are not known")
	}
}

// save does nothing unless there is a change. After a failure, it tries again at the next change.
func (c *Cache) save() {
	c.mu.Lock()
	if !c.pods.isUnsaved && !c.namespaces.isUnsaved {
		c.mu.Unlock()
		return
	}
	saved := savedPods{savedVersion, c.pods.toSave(), c.namespaces.toSave()}
	c.pods.isUnsaved = false
	c.namespaces.isUnsaved = false
	c.mu.Unlock()

	text, _ := json.Marshal(saved) // strings always encode
	if err := datadir.ReplaceFile(filepath.Join(c.StateDir, savedName), text); err != nil {
		c.Log.Warn().Err(err).Msg("Cannot save the pods, so the next run will not know those that are deleted by then")
	}
}
