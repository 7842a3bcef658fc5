package regex

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// twin is one pattern in Ruby's syntax and in regexp2's.
type twin struct {
	ruby, dotnet string
	nullable     bool
}

func (t twin) in(open, end string) twin {
	return twin{open + t.ruby + end, open + t.dotnet + end, t.nullable}
}

type generator struct {
	*rand.Rand
	opened int
	closed []int
}

func pick[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

func (g *generator) char() twin {
	if g.IntN(3) == 0 {
		pair := pick(g.Rand, [][2]string{
			{`\w`, `[0-9A-Za-z_]`}, {`\W`, `[^0-9A-Za-z_]`}, {`\d`, `[0-9]`}, {`\S`, `[^\t-\r ]`}, {`\h`, `[0-9a-fA-F]`},
			{`(?m:.)`, `(?s:.)`}, {`[[:alpha:]]`, `\p{L}`}, {`[a-c&&[^b]]`, `[ac]`}, {`(?i:a)`, `[aA]`}, {`(?i:É)`, `[éÉ]`},
		}...)
		return twin{ruby: pair[0], dotnet: pair[1]}
	}
	c := pick(g.Rand, "a", "a", "b", "b", "c", "1", " ", "(?:ab)", "é", "李", `\n`, ".", "[ab]", "[^a]", "[^ab]", "[^abc]", "[^é]", "[aé]", `\p{Ll}`, `\uFFFD`)
	return twin{ruby: c, dotnet: c}
}

func (g *generator) quantified(t twin) twin {
	q := pick(g.Rand, "*", "+", "?", "*", "+", "{2}", "{1,3}", "{0,2}", "{2,}", "{1,14}")
	if t.nullable {
		// Engines disagree on counted passes that take no text.
		q = pick(g.Rand, "*", "?")
	}
	t.nullable = t.nullable || q == "*" || q == "?" || q == "{0,2}"
	switch mode := g.IntN(5); {
	case mode == 0 && q != "{2}":
		return t.in("", q+"?")
	case mode == 1 && len(q) == 1:
		return twin{t.ruby + q + "+", "(?>" + t.dotnet + q + ")", t.nullable}
	}
	return t.in("", q)
}

func (g *generator) item(depth int) twin {
	switch n := g.IntN(16); {
	case n < 4:
		return g.char()
	case n < 8:
		return g.quantified(g.char())
	case n < 9:
		return pick(g.Rand, twin{`^`, `(?:\A|(?<=\n)(?!\z))`, true}, twin{`$`, `(?m:$)`, true}, twin{`\b`, `\b`, true},
			twin{`\B`, `\B`, true}, twin{`\A`, `\A`, true}, twin{`\z`, `\z`, true}, twin{`\Z`, `\Z`, true})
	case n < 10:
		a, b, c := g.char(), g.char(), g.char()
		if g.IntN(2) == 0 {
			a = twin{ruby: a.ruby + "|" + b.ruby + c.ruby, dotnet: a.dotnet + "|" + b.dotnet + c.dotnet}
		}
		a.nullable = true
		return a.in(pick(g.Rand, "(?<=", "(?<!"), ")")
	case n < 11 && len(g.closed) > 0:
		ref := fmt.Sprintf(`(?:\%d)`, pick(g.Rand, g.closed...))
		return twin{ref, ref, true}
	case depth == 0:
		return g.char()
	}
	open := pick(g.Rand, "(", "(", "(", "(?:", "(?:", "(?>", "(?=", "(?!")
	if open == "(" {
		g.opened++
		defer func(group int) { g.closed = append(g.closed, group) }(g.opened)
	}
	t := g.pattern(depth-1).in(open, ")")
	if open == "(?=" || open == "(?!" {
		t.nullable = true
	} else if g.IntN(2) == 0 {
		// The empty look-ahead keeps regexp2 from merging nested repeats.
		t.dotnet = "(?:" + t.dotnet + "(?=))"
		return g.quantified(t)
	}
	return t
}

func (g *generator) pattern(depth int) (all twin) {
	for i := range pick(g.Rand, 1, 1, 1, 2, 3) {
		if i > 0 {
			all = all.in("", "|")
		}
		nullable := true
		for range 1 + g.IntN(3) {
			t := g.item(depth)
			all.ruby, all.dotnet, nullable = all.ruby+t.ruby, all.dotnet+t.dotnet, nullable && t.nullable
		}
		all.nullable = all.nullable || nullable
	}
	return all
}

func (g *generator) subject() string {
	var b strings.Builder
	// One kind of invalid byte, since regexp2 cannot tell two apart.
	invalid := pick(g.Rand, "\xa9", "\xe6")
	for range g.IntN(pick(g.Rand, 6, 12, 30)) {
		b.WriteString(pick(g.Rand, "a", "a", "a", "b", "b", "c", "A", "1", " ", "\n", "é", "É", "李", "🚲", invalid))
	}
	return b.String()
}
