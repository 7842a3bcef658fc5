package input

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/input/kube"
	"github.com/wasmpipe/wasmpipe/runtime/internal/input/tail"
)

func (k *kubernetesInput) isOwn(pod kube.PodID) bool {
	return pod.Namespace == k.own.Namespace && pod.Name == k.own.Name
}

func (k *kubernetesInput) selects(path string) bool {
	file, ok := kube.ParseLogPath(k.root, path)
	return ok && !k.isOwn(file.Pod)
}

func (k *kubernetesInput) find() tail.Listing {
	search, pods := k.search()
	if k.isRunning {
		k.reportFailure(search)
		k.retain(pods)
	}
	return search.Listing
}

// search lists rotated logs too: a container may have begun and rotated its log while nothing was reading.
func (k *kubernetesInput) search() (search *podSearch, pods map[kube.PodID]bool) {
	search = new(podSearch)
	pods = map[kube.PodID]bool{}
	if _, err := os.Stat(k.root); err != nil {
		search.failure = fmt.Errorf("%w: mount the node's folder of pod logs there, or mend path", err)
	}
	for _, folder := range search.readDir(k.root) {
		if pod, ok := kube.ParsePodFolder(folder.Name()); ok && !folder.Type().IsRegular() && !k.isOwn(pod) {
			pods[pod] = true
			search.addPod(filepath.Join(k.root, folder.Name()))
		}
	}
	return search, pods
}

// retain forgets the pods that neither have a folder nor a file that is still being read.
func (k *kubernetesInput) retain(pods map[kube.PodID]bool) {
	for path := range k.tailer.Paths() {
		if file, ok := kube.ParseLogPath(k.root, path); ok {
			pods[file.Pod] = true
		}
	}
	k.cache.Retain(pods)
	// The containers of a pod that keeps restarting leave a source for each restart.
	isCrowded := len(k.sources) > 16*len(pods)
	maps.DeleteFunc(k.sources, func(_ string, s podSource) bool { return isCrowded || !pods[s.pod] })
}

func (k *kubernetesInput) reportFailure(search *podSearch) {
	failure := search.failure
	dangling := map[string]time.Time{}
	for _, path := range search.dangling {
		dangling[path] = cmp.Or(k.dangling[path], time.Now())
		if failure == nil && time.Since(dangling[path]) >= rotationGap {
			target, _ := os.Readlink(path)
			failure = fmt.Errorf("%s is a link to %s, which is not there: mount that folder at the same path", path, target)
		}
	}
	k.dangling = dangling
	if failure != nil {
		k.Problems.Raise(pathUnreadable, failure.Error())
	} else {
		k.Problems.Clear(pathUnreadable)
	}
}

// podSearch is one walk through the kubelet's folders.
type podSearch struct {
	tail.Listing
	// failure is the first.
	failure  error
	dangling []string
}

// fail overlooks what has just been deleted.
func (s *podSearch) fail(err error) {
	if s.failure == nil && !errors.Is(err, fs.ErrNotExist) {
		s.failure = err
	}
}

func (s *podSearch) readDir(dir string) []fs.DirEntry {
	entries, err := os.ReadDir(dir)
	s.fail(err)
	s.Folders = append(s.Folders, dir)
	s.Effort += len(entries)
	return entries
}

func (s *podSearch) addPod(dir string) {
	for _, container := range s.readDir(dir) {
		if !container.Type().IsRegular() {
			s.addContainer(filepath.Join(dir, container.Name()))
		}
	}
}

func (s *podSearch) addContainer(dir string) {
	for _, entry := range s.readDir(dir) {
		if _, ok := kube.LiveName(entry.Name()); !ok {
			continue
		}
		path := filepath.Join(dir, entry.Name())
		info, err := os.Stat(path)
		switch {
		case errors.Is(err, fs.ErrNotExist) && entry.Type()&fs.ModeSymlink != 0:
			s.dangling = append(s.dangling, path)
		case err != nil:
			s.fail(err)
		case info.Mode().IsRegular():
			s.Files = append(s.Files, tail.Match{Path: path, Info: info})
		}
	}
}
