package kube

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// PodID is what the name of a pod's log folder tells. For a static pod, UID is the hash of its configuration.
type PodID struct{ Namespace, Name, UID string }

// ParsePodFolder reads NAMESPACE_POD_UID.
func ParsePodFolder(name string) (id PodID, ok bool) {
	parts := strings.Split(strings.ToValidUTF8(name, "\uFFFD"), "_")
	if len(parts) != 3 {
		return id, false
	}
	id = PodID{parts[0], parts[1], parts[2]}
	return id, id.Namespace != "" && id.Name != "" && id.UID != ""
}

// LiveName returns N.log for that name and for its rotations, N.log.YYYYMMDD-HHMMSS and the same with .gz.
func LiveName(name string) (live string, ok bool) {
	restarts, suffix, ok := strings.Cut(name, ".log")
	if !ok || restarts == "" || strings.Trim(restarts, "0123456789") != "" {
		return "", false
	}
	if suffix != "" {
		if _, err := time.Parse(".20060102-150405", strings.TrimSuffix(suffix, ".gz")); err != nil {
			return "", false
		}
	}
	return name[:len(name)-len(suffix)], true
}

// LogFile is what the path of a container's log tells.
type LogFile struct {
	Pod       PodID
	Container string
	// Live is the path that the file had before any rotation.
	Live string
}

// ParseLogPath reads ROOT/NAMESPACE_POD_UID/CONTAINER/N.log, or the path of a rotation. Both paths must be clean.
func ParseLogPath(root, path string) (file LogFile, ok bool) {
	containerDir := filepath.Dir(path)
	podDir := filepath.Dir(containerDir)
	live, isLog := LiveName(filepath.Base(path))
	pod, isPod := ParsePodFolder(filepath.Base(podDir))
	file = LogFile{pod, strings.ToValidUTF8(filepath.Base(containerDir), "\uFFFD"), filepath.Join(containerDir, live)}
	return file, isLog && isPod && filepath.Dir(podDir) == root
}

// OwnPod returns the pod that this process runs in, without its UID. Outside a pod, the namespace is empty.
func OwnPod(serviceAccountDir string) PodID {
	own := PodID{Namespace: os.Getenv("POD_NAMESPACE")}
	if own.Namespace == "" {
		own.Namespace, _ = readWord(filepath.Join(serviceAccountDir, "namespace"))
	}
	host, _ := os.Hostname()
	own.Name = cmp.Or(os.Getenv("POD_NAME"), host)
	return own
}
