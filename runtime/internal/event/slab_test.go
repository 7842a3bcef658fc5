package event

import (
	"bytes"
	"testing"
)

func TestLargeCopiesAreApartAndReused(t *testing.T) {
	a := NewArena()
	texts := [][]byte{bytes.Repeat([]byte("a"), 60<<10), bytes.Repeat([]byte("b"), 20<<10), bytes.Repeat([]byte("c"), 100<<10)}
	batch := func() {
		a.Reset()
		var copies [3]string
		for i, text := range texts {
			copies[i] = a.Copy(text)
		}
		for i, text := range texts {
			if copies[i] != string(text) {
				t.Fatalf("copy %d was overwritten", i)
			}
		}
	}
	batch()
	if allocations := testing.AllocsPerRun(10, batch); allocations > 0 {
		t.Errorf("a batch like the last made %v allocations", allocations)
	}
}
