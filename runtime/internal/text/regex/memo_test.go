package regex

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// findMemoized returns the spans of a search that remembers failures from its first step, or nil.
func findMemoized(m *Matcher, re *Regexp, s string, from int) []int32 {
	m.left = DefaultBudget(len(s))
	if len(s)-from < re.compiled().plan.minBytes || m.searchMemoized(re.compiled(), s, from) != Match {
		return nil
	}
	for _, start := range re.compiled().unsureStarts {
		if m.slots[start+1] < 0 {
			m.slots[start] = -1
		}
	}
	return m.slots[:2*len(re.names)]
}

func TestAmbiguousPatternsFinishWithinTheBudget(t *testing.T) {
	commas := func(n, size int) string { return strings.Repeat(strings.Repeat("x", size)+",", n) }
	as := strings.Repeat("a", 300)
	var m Matcher
	for _, c := range []struct {
		pattern, subject string
		want             Result
	}{
		{`^(?:(.*),){30}$`, commas(30, 1000), Match},
		{`(?:(.*),){31}`, commas(30, 1000), NoMatch},
		{`(?:(.*?),){20}\d`, commas(2000, 10), NoMatch},
		{`(?:(.+),(.+?),){10}\d`, commas(2000, 10), NoMatch},
		{`^(?:(é*).){20}\d`, strings.Repeat("é", 500), NoMatch},
		{`(a+)+$`, as + "!", NoMatch},
		{`(a*)*\d`, as, NoMatch},
		{`(?:a|aa)*\d`, as, NoMatch},
		{`^(?:a?){40}a{40}$`, as[:40], Match},
		{`^(?:a{1,3}){50}\d`, as, NoMatch},
		{`^(?=(?:a|aa)*\d)`, as, NoMatch},
		{`^(?!(?:a+)+\d)`, as, Match},
		{`^(?>(?:a+)+\d|a)a`, as, Match},
		{`^(a)\1(?:a+)+\d`, as, NoMatch},
	} {
		if got := m.Find(mustCompile(t, c.pattern), c.subject, 0, DefaultBudget(len(c.subject))); got != c.want {
			t.Errorf("%s: result %d after %d steps, want %d", c.pattern, got, m.Steps(), c.want)
		}
	}
}

// The subjects have few distinct characters, so that states are reached again and again.
func TestRememberingFailuresChangesNoResult(t *testing.T) {
	var plain, memoizing Matcher
	for seed := range uint64(700) {
		g := &generator{Rand: rand.New(rand.NewPCG(seed, 7))}
		pattern := "(?:" + g.pattern(2).ruby + ")" + pick(g.Rand, "*", "+", "*?", "{3}") + pick(g.Rand, "b$", `\z`, "ab", "é")
		re := mustCompile(t, pattern)
		for range 6 {
			var s string
			for range g.IntN(12) {
				s += pick(g.Rand, "a", "a", "a", "b", "é")
			}
			plain.left = 20_000
			var want []int32
			switch plain.search(re.compiled(), s, 0) {
			case OutOfSteps:
				continue
			case Match:
				want = plain.slots[:2*len(re.names)]
			}
			if got := findMemoized(&memoizing, re, s, 0); !slices.Equal(got, want) {
				t.Fatalf("%s on %q: got %v, want %v", pattern, s, got, want)
			}
		}
	}
}

func TestAFailureThatDependsOnMoreThanThePositionIsNotRemembered(t *testing.T) {
	for pattern, s := range map[string]string{
		// After the a, the inner group fails in a pass that is empty, and must then succeed in one that is not.
		`^.*(?=(?:a?(?:e?|f?)|d)*x)(?<![adx])`: "adx",
		// The run is reached at one position with two different captures.
		`^(?:(a)b|a(b)).*\2`: "ab-b",
	} {
		if findMemoized(new(Matcher), mustCompile(t, pattern), s, 0) == nil {
			t.Errorf("%s does not match %q", pattern, s)
		}
	}
}

func TestTheTableOfFailuresIsBoundedAndReleased(t *testing.T) {
	var m Matcher
	re := mustCompile(t, `(?:.*,){200}\d`)
	for _, size := range []int{100_000, 64 * maxMemoWords / 100} {
		m.Find(re, strings.Repeat("x,", size/2), 0, 10*maxMemoWords/4)
		if cap(m.failed) > keptMemoWords {
			t.Errorf("%d bytes of text: %d words kept", size, cap(m.failed))
		}
	}
}
