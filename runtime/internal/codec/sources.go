package codec

import "path/filepath"

// Sources returns the absolute paths of the pattern files and folders that the codec reads.
func (s Spec) Sources() (paths []string) {
	for _, dir := range s.Options.Get("patterns_dir").All() {
		path := dir.Text()
		if !filepath.IsAbs(path) {
			path = filepath.Join(s.Dir, path)
		}
		paths = append(paths, path)
	}
	return paths
}
