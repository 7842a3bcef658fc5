package regex

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestClues(t *testing.T) {
	for pattern, want := range map[string][]string{
		`\w+ opened \d+|\w+ closed`:      {" opened ", " closed"},
		`(?:first|second) a (third)+`:    {"first+ a ", "second+ a "},
		`\w+ opened|\d+`:                 nil,
		`(?:first|second)?\d`:            nil,
		`(?!first|second)\d`:             nil,
		`(?i)first|second`:               nil,
		`one|three`:                      nil,
		`ab\x{FFFD}cd|second`:            nil,
		`(?>first)\d|second\d|\d(first)`: {"first", "second", "first"},
	} {
		tree, err := parse(pattern, Options{})
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, c := range cluesOf(tree.root) {
			got = append(got, strings.Join(append([]string{c.text}, c.companions...), "+"))
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", pattern, got, want)
		}
	}
}

func TestCluesChangeNoResult(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	words := []string{"open", "opened", "opens", "été", "shut", "o", " ", "1"}
	around := []string{"", "", `\w+`, `\d?`, `(?:open)?`, `(?=shut)`, `(?<=open)`, `(?:shut|opens)+`, `\b`, "1", " .?o"}
	var with, without Matcher
	matches := 0
	for range 500 {
		var branches []string
		for range 2 + r.IntN(3) {
			branches = append(branches, pick(r, around...)+"("+pick(r, words[:5]...)+")"+pick(r, around...))
		}
		pattern := strings.Join(branches, "|")
		re, plain := mustCompile(t, pattern), mustCompile(t, pattern)
		plain.compiled().plan.clues = nil
		for range 20 {
			s := ""
			for range r.IntN(6) {
				s += pick(r, words...)
			}
			if with.Find(re, s, 0, DefaultBudget(len(s))) == Match {
				matches++
			}
			without.Find(plain, s, 0, DefaultBudget(len(s)))
			if !slices.Equal(with.Spans(), without.Spans()) {
				t.Fatalf("%s on %q: got %v, want %v", pattern, s, with.Spans(), without.Spans())
			}
		}
	}
	if matches < 1000 {
		t.Errorf("only %d subjects matched", matches)
	}
}

func TestSuccessiveMatchesDoNotEachLookForACompanion(t *testing.T) {
	const lines = 4000
	re := mustCompile(t, `\w+ denied \d+ times|token=\w+`)
	s := strings.Repeat("access denied for token=abc\n", lines)
	var m Matcher
	budget, found := DefaultBudget(len(s)), 0
	for from := 0; m.Find(re, s, from, budget) == Match; from = int(m.Spans()[1]) {
		budget -= m.Steps()
		found++
	}
	if found != lines {
		t.Errorf("one budget lasted for %d matches of %d", found, lines)
	}
}
