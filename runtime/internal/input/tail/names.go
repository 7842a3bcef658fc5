package tail

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/wasmpipe/wasmpipe/runtime/internal/input/content"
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

// isRotationOf reports whether the other name is name with a number or date added, and perhaps a compressor's suffix.
func isRotationOf(name, other string) bool {
	rest, ok := strings.CutPrefix(content.TrimSuffix(other), name)
	return ok && len(rest) > 1 && strings.ContainsAny(rest[:1], separators) && strings.Trim(rest, separators+"0123456789") == ""
}

// streamIndex finds the streams that a file could continue, without a look at all of them.
type streamIndex struct {
	byStem  map[string][]*stream
	byInode map[uint64][]*stream
}

func (x *streamIndex) add(s *stream) {
	key := stem(filepath.Base(s.home))
	x.byStem[key] = append(x.byStem[key], s)
	x.byInode[s.id.inode] = append(x.byInode[s.id.inode], s)
}

// relatedStreams returns those that share an inode or a stem with f. It may repeat one, or include one that has since been forgotten.
func (t *Tailer) relatedStreams(f *file) []*stream {
	if t.index == nil {
		t.index = &streamIndex{map[string][]*stream{}, map[uint64][]*stream{}}
		for s := range t.orphans {
			t.index.add(s)
		}
		for _, other := range t.files {
			if other.stream != nil {
				t.index.add(other.stream)
			}
		}
	}
	name := filepath.Base(f.at)
	found := slices.Concat(t.index.byInode[f.id.inode], t.index.byStem[name])
	for i := 1; i < len(name); i++ {
		if strings.IndexByte(separators, name[i]) >= 0 {
			found = append(found, t.index.byStem[name[:i]]...)
		}
	}
	return found
}
