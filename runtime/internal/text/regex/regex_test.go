package regex

import (
	"errors"
	"slices"
	"strings"
	"testing"
)

func mustCompile(t testing.TB, pattern string) *Regexp {
	t.Helper()
	re, err := Compile(pattern, Options{})
	if err != nil {
		t.Fatalf("%s: %v", pattern, err)
	}
	return re
}

func TestRubySyntax(t *testing.T) {
	const none = "no match"
	for _, c := range [][3]string{
		{`\w+`, "Łódź", "d"},
		{`(?u)\w+`, "Łódź", "Łódź"},
		{`\d|\s`, "٣\u00a0", none},
		{`\bd`, "Łódź", none},
		{`(?a)\bd`, "Łódź", "d"},
		{`[[:alpha:]]+`, "1Łódź2", "Łódź"},
		{`(?a)[[:alpha:]]+`, "1Łódź2", "d"},
		{`[[:^digit:][:punct:]]+`, "1a$2", "a$"},
		{`\p{Han}\P{Han}\p{^L}\p{uppercase letter}`, "李a1B", "李a1B"},
		{`[a-w&&[^c-g]z]+`, "cabhz", "abh"},
		{`[]a]+[^]][\w-.]+[a-]`, "]ab-._-", "]ab-._-"},
		{`[\b]\e\cA\0\101\x42\u0043\x{44}\xC3\xA9`, "\b\x1b\x01\x00ABCDé", "\b\x1b\x01\x00ABCDé"},
		{`a\Rb\R\n`, "a\r\nb\r\n", none},
		{`a\Rb`, "a\r\nb", "a\r\nb"},
		{`^b$`, "a\nb\nc", "b"},
		{`^$`, "a\n", none},
		{`a.b`, "a\nb", none},
		{`(?m)a.b`, "a\nb", "a\nb"},
		{"(?x) a + # more\n [ ] b(?#c\\))", "aa b", "aa b"},
		{`a(?i)b|c`, "C aC", "aC"},
		{`(?:(?i)a)b`, "AB Ab", "Ab"},
		{`(?i)[^a-c]ß`, "AßdẞE", "dẞ"},
		{`(?i)\W`, "ks", none},
		{`a{,2}`, "aaa", "aa"},
		{`a{2}?b`, "ab", "b"},
		{`a{1,2}+a`, "aaaa", "aaaa"},
		{`a{,}{x`, "a{,}{x", "a{,}{x"},
		{`a++a`, "aaa", none},
		{`(?:a|)*b`, "aab", "aab"},
		{`(?<q>['"]).*?\k<q>`, `"a'b"`, `"a'b"`},
		{`(?:(?<n>a)|(?<n>b))\k<n>`, "ab bb", "bb"},
		{`(?i)(é)\k<-1>`, "éÉ", "éÉ"},
		{`\Ga`, "ba", none},
		{`a.b`, "a\xffb", "a\xffb"},
	} {
		var m Matcher
		got := none
		if m.Find(mustCompile(t, c[0]), c[1], 0, 10_000) == Match {
			got = c[1][m.Spans()[0]:m.Spans()[1]]
		}
		if got != c[2] {
			t.Errorf("%s on %q: got %q, want %q", c[0], c[1], got, c[2])
		}
	}
}

func TestNamedOnly(t *testing.T) {
	for pattern, want := range map[string][]string{
		`(a)(?<[x][y]>b)(?<a-b.c>c)(?<a-b.c>d)`: {"", "[x][y]", "a-b.c", "a-b.c"},
		`(a)(?<x>b)\1`:                          {"", "", "x"},
	} {
		re, err := Compile(pattern, Options{NamedOnly: true})
		if err != nil || !slices.Equal(re.GroupNames(), want) {
			t.Errorf("%s: want %q (error: %v)", pattern, want, err)
		}
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct {
		pattern, reason string
		offset          int
	}{
		{`a(b`, "closing )", 1},
		{`ab)`, "unmatched", 2},
		{`a[b`, "closing ]", 1},
		{`a|*`, "nothing to repeat", 2},
		{`[z-a]`, "wrong order", 1},
		{`a{3,1}`, "wrong order", 1},
		{`a{99999999999999999999}`, "above", 1},
		{`a\`, "backslash", 1},
		{`\p{Nope}`, "unknown character property", 0},
		{`[[:alfa:]]`, "unknown POSIX class", 1},
		{`(?<=a+)`, "fixed length", 0},
		{`(a)\2`, "does not exist", 3},
		{`(?s)`, "unknown group flag", 0},
		{`(?P<a>b)`, "without the P", 0},
		{`\g<0>`, "not supported", 0},
		{`\xE9`, "not UTF-8", 0},
		{"a\xff", "invalid UTF-8", 1},
		{`((ab){1000}){1000}`, "instructions", 0},
		{`(?:(?:(?:){9999}){9999}){9999}`, "instructions", 0},
		{strings.Repeat("(", 1000), "nested", maxNesting},
		{strings.Repeat("[", 1000), "nested", maxNesting},
		{strings.Repeat("a", MaxPatternBytes+1), "longer", 0},
	} {
		_, err := Compile(c.pattern, Options{})
		var e *Error
		if !errors.As(err, &e) || !strings.Contains(e.Reason, c.reason) || e.Offset != c.offset {
			t.Errorf("%.30s: got %v, want %q at %d", c.pattern, err, c.reason, c.offset)
		}
	}
}

func TestPathologicalPatternsCostTheirBudget(t *testing.T) {
	var m Matcher
	next := mustCompile(t, `(a)!`)
	for pattern, s := range map[string]string{
		`(a+)+\1$`:         strings.Repeat("a", 100) + "!",
		`(?:a.*){99}\d`:    strings.Repeat("a", 5000) + "!",
		`(?:(?=a*)a)*+\d`:  strings.Repeat("a", 5000) + "!",
		`(?<=\w{4000}\d)a`: strings.Repeat("a", 5000) + "!",
		`(a*)\1\1\d`:       strings.Repeat("a", 5000) + "!",
	} {
		const budget = 100_000
		if got := m.Find(mustCompile(t, pattern), s, 0, budget); got != OutOfSteps || m.Steps() != budget {
			t.Errorf("%s: result %d after %d steps", pattern, got, m.Steps())
		}
		if m.Find(next, "aa!", 0, budget) != Match || !slices.Equal(m.Spans(), []int32{1, 3, 1, 2}) {
			t.Errorf("after %s: spans %v", pattern, m.Spans())
		}
	}
}

func TestLongSubjectsTakeLinearSteps(t *testing.T) {
	s := strings.Repeat("abcd", 1<<16) + "é"
	var m Matcher
	for pattern, want := range map[string]Result{
		`.*\d`: NoMatch, `(.+?)\d`: NoMatch, `(\w+)\s`: NoMatch, `\b\S+\d`: NoMatch, `(?m)(.*)a(.*)=`: NoMatch,
		`^(?:[a-c]|d)*é`: Match, `^(.*?)(\p{L})$`: Match, `(?<=d)é`: Match, `^(?:(a)|.)*$`: Match,
	} {
		if got := m.Find(mustCompile(t, pattern), s, 0, 16*len(s)); got != want {
			t.Errorf("%s: result %d after %d steps, want %d", pattern, got, m.Steps(), want)
		}
	}
}

func TestStackIsBoundedAndReleased(t *testing.T) {
	var m Matcher
	const budget = 1 << 30
	if got := m.Find(mustCompile(t, `^(?:(a)|ab)*\d`), strings.Repeat("a", maxFrames), 0, budget); got != OutOfSteps {
		t.Errorf("result %d", got)
	}
	if len(m.stack) > keptFrames {
		t.Errorf("%d frames kept", len(m.stack))
	}
}

func TestFindDoesNotAllocate(t *testing.T) {
	var m Matcher
	re := mustCompile(t, `(?i)(?:(\w+)|é)+ (?=x)(.*?)\1$`)
	if n := testing.AllocsPerRun(10, func() { m.Find(re, "- abé x AB", 0, 10_000) }); n != 0 || len(m.Spans()) == 0 {
		t.Errorf("%v allocations, spans %v", n, m.Spans())
	}
}

func TestQuote(t *testing.T) {
	text := "é李"
	for r := range rune(128) {
		text += string(r)
	}
	var m Matcher
	for _, pattern := range []string{Quote(text), "(?x)" + Quote(text), "[" + Quote(text) + "]+"} {
		if m.Find(mustCompile(t, `\A`+pattern+`\z`), text, 0, 10_000) != Match {
			t.Errorf("%s does not match", pattern)
		}
	}
}

// FuzzFind checks that spans are sound, and that the search plan rules out no
// match: the same program, tried at every start, must agree.
func FuzzFind(f *testing.F) {
	f.Add(`(?<a>\w+?)\k<a>|[^é]{2,}+$`, "abab é")
	f.Add(`(?i)\b(?<!x|yz)(?>\p{L}*)ab(?=\d)`, "Éab1\xff")
	f.Add(`^.*?=[[:digit:]&&[^0]]\R`, "a\nb=1\r\n")
	f.Fuzz(func(t *testing.T, pattern, s string) {
		re, err := Compile(pattern, Options{})
		if err != nil {
			return
		}
		var m, plain Matcher
		if m.Find(re, s, 0, 100_000) == OutOfSteps {
			return
		}
		for _, pos := range m.Spans() {
			if int(pos) > len(s) || pos < -1 || pos >= 0 && insideChar(s, int(pos)) {
				t.Fatalf("spans %v", m.Spans())
			}
		}
		plain.left = 1_000_000
		result := NoMatch
		for start := 0; start <= len(s) && result == NoMatch; start++ {
			if plain.clearSlots(re.compiled()); !insideChar(s, start) {
				result = plain.exec(re.compiled(), s, start, 0)
			}
		}
		if result == Match {
			plain.spans = 2 * len(re.names)
		}
		if result != OutOfSteps && !slices.Equal(m.Spans(), plain.Spans()) {
			t.Fatalf("got %v, want %v", m.Spans(), plain.Spans())
		}
	})
}

func TestWhatTheTableReplacesIsFreed(t *testing.T) {
	re := mustCompile(t, `(?:Jan|Feb|Mar|Apr|May|Jun) \d\d:\d\d:\d\d(?: é)?`)
	kept := 0
	for _, in := range re.compiled().program {
		if in != nil {
			kept++
		}
	}
	if all := len(re.compiled().program); kept > all/2 {
		t.Errorf("%d of %d instructions are kept", kept, all)
	}
	var m Matcher
	for subject, want := range map[string]Result{"é Mar 10:00:00 é": Match, "May 10:00:00": Match, "May 10:0é": NoMatch, "Ju": NoMatch} {
		if got := m.Find(re, subject, 0, 1000); got != want {
			t.Errorf("%q: got %v, want %v", subject, got, want)
		}
	}
}
