package assemble

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// State is an absolute data folder, and says what goes where in it.
type State string

// Root is the folder that holds everything wasmpipe stores.
func (s State) Root() string { return filepath.Join(string(s), "pipelines") }

// Pipeline is the folder of all that one pipeline stores.
func (s State) Pipeline(name string) string { return filepath.Join(s.Root(), name) }

// Keys is the file that says which of a pipeline's blocks has which key.
func (s State) Keys(pipeline string) string {
	return filepath.Join(s.Pipeline(pipeline), "blocks.json")
}

// DeadLetters is the folder of a pipeline's dead-letter queue.
func (s State) DeadLetters(pipeline string) string {
	return filepath.Join(s.Pipeline(pipeline), "dead_letters")
}

// Queue is the folder of a pipeline's persisted queue.
func (s State) Queue(pipeline string) string { return filepath.Join(s.Pipeline(pipeline), "queue") }

// Buffers is the folder of a pipeline's persisted buffers.
func (s State) Buffers(pipeline string) string { return filepath.Join(s.Pipeline(pipeline), "buffers") }

// Requests is the folder through which commands reach the process that has a pipeline's dead-letter queue open.
func (s State) Requests(pipeline string) string {
	return filepath.Join(s.Pipeline(pipeline), "requests")
}

// Input is the folder for what an input remembers.
func (s State) Input(pipeline, key string) string {
	return filepath.Join(s.Pipeline(pipeline), "inputs", key)
}

// FindState returns the folder that was given, else the one that systemd gives,
// else one in the user's state folder for this set of pipeline files.
func FindState(given string, configPaths []string) (State, error) {
	if given == "" {
		given, _, _ = strings.Cut(os.Getenv("STATE_DIRECTORY"), string(os.PathListSeparator))
	}
	if given != "" {
		absolute, err := filepath.Abs(given)
		return State(absolute), err
	}
	base, err := userStateDir()
	if err != nil {
		return "", fmt.Errorf("finding a data folder: %w; pass --data-dir", err)
	}
	var paths []string
	for _, path := range configPaths {
		absolute, err := filepath.Abs(path)
		if err != nil {
			return "", err
		}
		paths = append(paths, absolute)
	}
	slices.Sort(paths)
	digest := sha256.Sum256([]byte(strings.Join(slices.Compact(paths), "\x00")))
	// A glob may hold what no folder's name can.
	name := strings.NewReplacer("*", "_", "?", "_").Replace(strings.TrimSuffix(filepath.Base(paths[0]), ".hcl"))
	return State(filepath.Join(base, "wasmpipe", fmt.Sprintf("%s-%x", name, digest[:6]))), nil
}

func userStateDir() (string, error) {
	if runtime.GOOS == "windows" || runtime.GOOS == "darwin" {
		return os.UserConfigDir()
	}
	if dir := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(dir) {
		return dir, nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".local", "state"), err
}
