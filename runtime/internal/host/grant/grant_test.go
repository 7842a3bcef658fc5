package grant

import (
	"errors"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wasmpipe/wasmpipe/abi"
)

func newSet(t *testing.T, dir string, kind abi.Grant, value string) *Set {
	s := &Set{Dir: dir}
	if err := s.Add(kind, value); err != nil {
		t.Fatal(err)
	}
	return s
}

func TestLocate(t *testing.T) {
	const read, write = abi.GrantFileRead, abi.GrantFileWrite
	dir := t.TempDir()
	for _, c := range []struct {
		kind, other             abi.Grant
		value, granted, refused string
	}{
		{write, read, "out/a.log", "out/a.log out/./b/../a.log", "out out/b.log out/a.log/b out/a.log2"},
		{write, read, "out/app-%{a}/%{b}.log", "out/a out/a/b", "out out/ out2/a out/../a out/a/../../a"},
		{write, read, "%{a}", "a a/b", ". .. ../a"},
		{read, write, "in", "in in/a/b", ". in2 in/../a"},
	} {
		s := newSet(t, dir, c.kind, c.value)
		for _, name := range strings.Fields(c.granted) {
			for _, path := range []string{name, filepath.Join(dir, name)} {
				if place, err := s.Locate(c.kind, path); err != nil || place.Path() != filepath.Join(dir, name) {
					t.Errorf("%s, %s: got %v, %v", c.value, path, place, err)
				}
			}
			if _, err := s.Locate(c.other, name); !errors.Is(err, ErrDenied) {
				t.Errorf("%s grants %s of %s", c.kind, c.other, name)
			}
		}
		for _, name := range strings.Fields(c.refused) {
			if place, err := s.Locate(c.kind, name); !errors.Is(err, ErrDenied) {
				t.Errorf("%s, %s: got %v, %v", c.value, name, place, err)
			}
		}
	}
}

func TestWhatCannotBeGranted(t *testing.T) {
	s := new(Set)
	if s.Add(abi.GrantFileRead, "") == nil || s.Add("teleport", "a") == nil || len(s.Grants) > 0 {
		t.Errorf("granted %v", s.Grants)
	}
}

func TestNoPathLeavesItsFolder(t *testing.T) {
	dir, random, granted := t.TempDir(), rand.New(rand.NewPCG(1, 2)), 0
	s, base := newSet(t, dir, abi.GrantFileWrite, "out/%{a}"), filepath.Join(dir, "out")
	pieces := []string{"out", "out/", "/", "/", "..", "../", ".", `\`, "a", dir}
	for range 20_000 {
		var path strings.Builder
		for range random.IntN(8) {
			path.WriteString(pieces[random.IntN(len(pieces))])
		}
		if place, err := s.Locate(abi.GrantFileWrite, path.String()); err == nil {
			if granted++; place.Base != base || !strings.HasPrefix(place.Path(), base+string(filepath.Separator)) {
				t.Fatalf("%q leads to %v", &path, place)
			}
		}
	}
	if granted < 100 {
		t.Errorf("only %d paths were granted", granted)
	}
}
