package node

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// watchPeriod is how often files are looked at. Polling sees through replaced
// links, as in a mounted ConfigMap, where change notices do not.
const watchPeriod = 250 * time.Millisecond

// Watch reloads whenever the pipeline files or their modules have changed and then held still, until ctx ends.
func (n *Node) Watch(ctx context.Context) {
	loaded := n.look()
	go func() {
		for last := loaded; ; {
			select {
			case <-ctx.Done():
				return
			case <-time.After(watchPeriod):
			}
			now := n.look()
			if !now.differs(last) && now.differs(loaded) {
				n.Reload()
				// Files that the reload newly named count as they are now; the rest, as they were before it.
				loaded = n.look()
				for path := range loaded {
					if stamp, ok := now[path]; ok {
						loaded[path] = stamp
					}
				}
			}
			last = now
		}
	}()
}

// stamps tells, for each path, one state of it from another.
type stamps map[string]string

func (s stamps) differs(other stamps) bool { return !maps.Equal(s, other) }

func (n *Node) look() stamps {
	seen := stamps{}
	for _, path := range n.assembler.Sources() {
		seen[path] = stampOf(path)
	}
	return seen
}

func stampOf(path string) string {
	info, err := os.Stat(path)
	if err != nil {
		return ""
	}
	if !info.IsDir() {
		target, _ := filepath.EvalSymlinks(path)
		return fmt.Sprint(target, info.Size(), info.ModTime().UnixNano())
	}
	var stamp strings.Builder
	entries, _ := os.ReadDir(path)
	for _, entry := range entries {
		if strings.EqualFold(filepath.Ext(entry.Name()), ".hcl") && !entry.IsDir() {
			fmt.Fprintln(&stamp, stampOf(filepath.Join(path, entry.Name())))
		}
	}
	return stamp.String()
}
