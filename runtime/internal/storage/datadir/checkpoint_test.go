package datadir

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var numbersFormat = CheckpointFormat[[]int]{
	Subject: "the numbers", FileName: "numbers.json", Version: 1, Member: "numbers", Empty: []int{},
	Check: func(numbers []int) error {
		if slices.Contains(numbers, -1) {
			return errors.New("a number is negative")
		}
		return nil
	},
}

func openNumbers(t *testing.T, dir string) *Checkpoint[[]int] {
	t.Helper()
	c, err := numbersFormat.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Close)
	return c
}

func TestACheckpointIsKeptToOneUserAndOutlivesItsFolder(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "state")
	c := openNumbers(t, dir)
	onDamage := func(detail string) { t.Error(detail) }
	if _, isFirst, err := c.Load(onDamage); !isFirst || err != nil {
		t.Errorf("a new folder gave %t, %v", isFirst, err)
	}
	if _, err := numbersFormat.Open(dir); !errors.Is(err, ErrLocked) || !strings.Contains(err.Error(), "--data-dir") {
		t.Errorf("a second opening gave %v", err)
	}
	if err := errors.Join(os.RemoveAll(dir), c.Save([]int{1, 2})); err != nil {
		t.Fatal(err)
	}
	if got, isFirst, err := c.Load(onDamage); !slices.Equal(got, []int{1, 2}) || isFirst || err != nil {
		t.Errorf("got %v, %t, %v", got, isFirst, err)
	}
}

func TestACheckpointThatFailsItsCheckIsSetAsideOnce(t *testing.T) {
	dir := t.TempDir()
	c := openNumbers(t, dir)
	if err := c.Save([]int{1, -1}); err != nil {
		t.Fatal(err)
	}
	var damages []string
	for range 2 {
		got, isFirst, err := c.Load(func(detail string) { damages = append(damages, detail) })
		if len(got) != 0 || isFirst || err != nil {
			t.Errorf("got %v, %t, %v", got, isFirst, err)
		}
	}
	copies, _ := filepath.Glob(filepath.Join(dir, "numbers.json.*.damaged"))
	if len(copies) != 1 || !slices.Equal(damages, []string{"a number is negative; a copy is in " + copies[0]}) {
		t.Errorf("the damages are %q, and the copies %q", damages, copies)
	}
}
