package files

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/wasmpipe/wasmpipe/runtime/internal/host/grant"
)

func TestReadingFollowsLinksThatStayInside(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("links need a privilege on Windows")
	}
	dir := t.TempDir()
	in := func(name string) string { return filepath.Join(dir, name) }
	must(t, os.MkdirAll(in("granted/v1"), 0o700))
	must(t, os.WriteFile(in("granted/v1/a"), []byte("inside"), 0o600))
	must(t, os.WriteFile(in("private"), []byte("outside"), 0o600))
	for link, target := range map[string]string{
		"alias":              in("granted"),
		"granted/absolute":   in("granted/v1/a"),
		"granted/aliased":    in("alias/v1/a"),
		"granted/roundabout": "../granted/v1/a",
		"granted/current":    in("granted/v1"),
		"granted/escape":     in("private"),
		"granted/up":         dir,
	} {
		must(t, os.Symlink(target, in(link)))
	}
	for _, base := range []string{in("granted"), in("alias")} {
		for _, name := range []string{"absolute", "aliased", "roundabout", "current/a"} {
			place := grant.Place{Base: base, Inner: name}
			data, err := Read(place, 100)
			_, statErr := Stat(place)
			if string(data) != "inside" || err != nil || statErr != nil {
				t.Errorf("%s: got %q, %v, %v", place.Path(), data, err, statErr)
			}
		}
		for _, name := range []string{"escape", "up/private"} {
			if data, err := Read(grant.Place{Base: base, Inner: name}, 100); err == nil {
				t.Errorf("%s gave %q", name, data)
			}
		}
		for _, c := range []struct {
			inner, glob string
			want        []string
		}{
			{"current", "*", []string{"current/a"}},
			{"", "current/*", []string{"current/a"}},
			{"", "[ac]*", []string{"absolute", "aliased"}},
			{"", "absolute", []string{"absolute"}},
			{"", "up/*", nil},
			{"", "../*", nil},
		} {
			for i := range c.want {
				c.want[i] = filepath.Join(base, c.want[i])
			}
			if got, err := List(grant.Place{Base: base, Inner: c.inner}, c.glob); err != nil || !slices.Equal(got, c.want) {
				t.Errorf("listing %q in %q: got %q, %v", c.glob, c.inner, got, err)
			}
		}
	}
}
