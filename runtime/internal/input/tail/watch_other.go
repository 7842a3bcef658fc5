//go:build !linux

package tail

import "github.com/rs/zerolog"

// watcher announces nothing on this system, which leaves everything to scans.
type watcher struct{ ready chan struct{} }

func newWatcher(zerolog.Logger) *watcher                          { return &watcher{} }
func (*watcher) watch(map[string]bool) (added bool)               { return false }
func (*watcher) isComplete() bool                                 { return false }
func (*watcher) take() (written map[string]bool, rearranged bool) { return nil, false }
func (*watcher) close()                                           {}
