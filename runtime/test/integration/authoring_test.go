//go:build integration && unix

package integration

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestANewPluginWorksInAnEmptyFolder(t *testing.T) {
	eachLanguage(t, func(t *testing.T, language string) {
		for kind, want := range map[string]string{"filter": `"message":"HELLO"`, "output": `> {"@timestamp"`} {
			dir := filepath.Join(t.TempDir(), "with space")
			must(t, os.Mkdir(dir, 0o755))
			shell(t, dir, `wasmpipe plugin new my-plugin --lang "$1" --kind "$2"`, language, kind)
			readme, err := os.ReadFile(filepath.Join(dir, "my-plugin", "README.md"))
			must(t, err)
			if got := follow(t, filepath.Join(dir, "my-plugin"), string(readme)); !strings.Contains(got, want) || !strings.Contains(got, " 0 failed") {
				t.Errorf("the %s's README gave:\n%s", kind, got)
			}
		}
	})
}

func TestTutorials(t *testing.T) {
	eachLanguage(t, func(t *testing.T, language string) {
		tutorial, err := os.ReadFile(app.Path("docs/tutorials/" + language + ".md"))
		must(t, err)
		got := follow(t, t.TempDir(), string(tutorial))
		for _, want := range []string{"1 passed, 0 failed", `"domain":"example.org"`, `> {"@timestamp"`} {
			if !strings.Contains(got, want) || strings.Contains(got, "WARNING") {
				t.Errorf("want %s and no warning in:\n%s", want, got)
			}
		}
	})
}

var instruction = regexp.MustCompile("(?s)(?:Replace `([^`]+)` with:\n\n```\\w+|```sh)\n(.*?)```")

// follow runs a page's shell blocks, and writes the files that it says to replace.
func follow(t *testing.T, dir, page string) (printed string) {
	t.Helper()
	for _, step := range instruction.FindAllStringSubmatch(page, -1) {
		if file, text := step[1], step[2]; file != "" {
			must(t, os.WriteFile(filepath.Join(dir, file), []byte(text), 0o644))
		} else {
			printed += shell(t, dir, text)
		}
	}
	return printed
}

func TestCBuildsWithZigAlone(t *testing.T) {
	got := shell(t, t.TempDir(), `
		wasmpipe plugin new shout --lang c
		PATH=$(dirname "$(command -v zig)") "$(command -v wasmpipe)" plugin build shout
		wasmpipe test shout`)
	if !strings.Contains(got, "2 passed") {
		t.Error(got)
	}
}
