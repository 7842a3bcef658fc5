package main

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// noticesName is the file of each package that has the notices of the third-party code in the binary.
const noticesName = "THIRD-PARTY-NOTICES"

var noticeFile = regexp.MustCompile(`(?i)^(licen[cs]e|copying|notice|patents)([.-].*)?$`)

// notices gathers those of Go, of the modules in the binary for a system and in its Go guests, and of the other bundled modules.
func notices(root, system string) ([]byte, error) {
	folders, err := sourceFolders(root, []string{"GOOS=" + system}, "./runtime/cmd/wasmpipe")
	if err != nil {
		return nil, err
	}
	ofGuests, err := sourceFolders(root, []string{"GOOS=wasip1", "GOARCH=wasm"}, "./plugins/bundle/guest/...")
	if err != nil {
		return nil, err
	}
	maps.Copy(folders, ofGuests)
	others, err := filepath.Glob(filepath.Join(root, "plugins/*/NOTICE"))
	if err != nil {
		return nil, err
	}
	for _, path := range others {
		folders["the bundled module "+filepath.Base(filepath.Dir(path))] = []string{filepath.Dir(path)}
	}
	var all bytes.Buffer
	for _, name := range slices.Sorted(maps.Keys(folders)) {
		text, err := noticesIn(folders[name])
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		fmt.Fprintf(&all, "######## %s\n\n%s", name, text)
	}
	return all.Bytes(), nil
}

// sourceFolders returns, for Go and for each dependency of some packages, its root and the folders of its packages that are used.
func sourceFolders(root string, env []string, packages string) (map[string][]string, error) {
	const format = `{{if .Standard}}Go|{{.Root}}|{{.Root}}{{else if not .Module.Main}}{{.Module.Path}} {{.Module.Version}}|{{.Module.Dir}}|{{.Dir}}{{end}}`
	list := exec.Command("go", "list", "-deps", "-f", format, packages)
	list.Dir = root
	list.Env = append(os.Environ(), env...)
	list.Stderr = os.Stderr
	out, err := list.Output()
	folders := map[string][]string{}
	for line := range strings.Lines(string(out)) {
		parts := strings.Split(strings.TrimSpace(line), "|")
		folders[parts[0]] = append(folders[parts[0]], parts[1:]...)
	}
	return folders, err
}

func noticesIn(folders []string) (text []byte, _ error) {
	slices.Sort(folders)
	for _, folder := range slices.Compact(folders) {
		entries, err := os.ReadDir(folder)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if entry.IsDir() || !noticeFile.MatchString(entry.Name()) || filepath.Ext(entry.Name()) == ".go" {
				continue
			}
			notice, err := os.ReadFile(filepath.Join(folder, entry.Name()))
			if err != nil {
				return nil, err
			}
			text = fmt.Appendf(text, "%s\n\n", bytes.TrimSpace(notice))
		}
	}
	if len(text) == 0 {
		return nil, fmt.Errorf("no licence is in %s", folders[0])
	}
	return text, nil
}

func addNotices(dir, system string) error {
	text, err := notices(".", system)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, noticesName), text, 0o644)
}
