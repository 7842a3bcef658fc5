package tail

import (
	"path/filepath"
	"slices"
	"strings"
)

const separators = ".-_~"

// stem is what a file's name shares with its rotations: "app" of app.log, app.log.1 and app-2024.log.gz.
func stem(name string) string {
	if i := strings.IndexByte(name[min(1, len(name)):], '.'); i >= 0 {
		return name[:i+1]
	}
	return name
}

// mayBeCopyOf reports whether rotation could give a file the other name.
func mayBeCopyOf(name, other string) bool {
	rest, ok := strings.CutPrefix(other, stem(name))
	return ok && other != name && len(other) >= len(name) && strings.ContainsAny(rest[:min(1, len(rest))], separators)
}

// isRotationOf reports whether the other name is name with a number or date added, and perhaps ".gz".
func isRotationOf(name, other string) bool {
	rest, ok := strings.CutPrefix(strings.TrimSuffix(other, ".gz"), name)
	return ok && len(rest) > 1 && strings.ContainsAny(rest[:1], separators) && strings.Trim(rest, separators+"0123456789") == ""
}

// kin finds the streams that a file could continue, without a look at all of them.
type kin struct {
	byStem  map[string][]*stream
	byInode map[uint64][]*stream
}

func (k *kin) add(s *stream) {
	key := stem(filepath.Base(s.home))
	k.byStem[key] = append(k.byStem[key], s)
	k.byInode[s.id.inode] = append(k.byInode[s.id.inode], s)
}

// relatives may repeat a stream, and leaves out those that began since the last scan and still have their files.
func (t *Tailer) relatives(f *file) []*stream {
	if t.kin == nil {
		t.kin = &kin{map[string][]*stream{}, map[uint64][]*stream{}}
		for s := range t.orphans {
			t.kin.add(s)
		}
		for _, other := range t.files {
			if other.stream != nil {
				t.kin.add(other.stream)
			}
		}
	}
	name := filepath.Base(f.at)
	found := slices.Concat(t.kin.byInode[f.id.inode], t.kin.byStem[name])
	for i := 1; i < len(name); i++ {
		if strings.IndexByte(separators, name[i]) >= 0 {
			found = append(found, t.kin.byStem[name[:i]]...)
		}
	}
	return found
}
