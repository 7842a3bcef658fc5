//go:build integration

package regex

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/dlclark/regexp2"
)

func TestAgreesWithRegexp2(t *testing.T) {
	var m, memoizing Matcher
	matches := 0
	const patterns, subjects = 5000, 12
	for seed := range uint64(patterns) {
		g := &generator{Rand: rand.New(rand.NewPCG(seed, 1))}
		p := g.pattern(g.IntN(3))
		re, err := Compile(p.ruby, Options{})
		if err != nil {
			t.Fatalf("%s: %v", p.ruby, err)
		}
		oracle := regexp2.MustCompile(p.dotnet, regexp2.None)
		for range subjects {
			s := g.subject()
			var offsets []int32
			for i := range s {
				offsets = append(offsets, int32(i))
			}
			offsets = append(offsets, int32(len(s)))
			from := pick(g.Rand, 0, 0, g.IntN(len(offsets)))
			if m.Find(re, s, int(offsets[from]), DefaultBudget(len(s))) == OutOfSteps {
				continue
			}
			found, err := oracle.FindRunesMatchStartingAt([]rune(s), from)
			if err != nil {
				t.Fatal(err)
			}
			var want []int32
			if found != nil {
				matches++
				for _, group := range found.Groups() {
					if len(group.Captures) == 0 {
						want = append(want, -1, -1)
					} else {
						want = append(want, offsets[group.Index], offsets[group.Index+group.Length])
					}
				}
			}
			if !slices.Equal(m.Spans(), want) {
				t.Errorf("%s on %q from %d: got %v, want %v", p.ruby, s, offsets[from], m.Spans(), want)
				break
			}
			if got := findMemoized(&memoizing, re, s, int(offsets[from])); !slices.Equal(got, want) {
				t.Errorf("%s on %q from %d, remembering failures: got %v, want %v", p.ruby, s, offsets[from], got, want)
				break
			}
		}
	}
	if matches < patterns*subjects/4 {
		t.Errorf("only %d subjects matched", matches)
	}
}
