package regex

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
)

type runeRange struct{ lo, hi rune }

// runeSet is a sorted list of ranges that neither overlap nor touch. Its
// methods return new sets.
type runeSet []runeRange

// setOf builds a set from pairs of first and last characters.
func setOf(pairs ...rune) runeSet {
	var ranges []runeRange
	for i := 0; i < len(pairs); i += 2 {
		ranges = append(ranges, runeRange{pairs[i], pairs[i+1]})
	}
	return normalize(ranges)
}

// normalize sorts and merges ranges in place.
func normalize(ranges []runeRange) runeSet {
	slices.SortFunc(ranges, func(a, b runeRange) int { return cmp.Compare(a.lo, b.lo) })
	out := ranges[:0]
	for _, r := range ranges {
		if n := len(out); n > 0 && r.lo <= out[n-1].hi+1 {
			out[n-1].hi = max(out[n-1].hi, r.hi)
		} else {
			out = append(out, r)
		}
	}
	return out
}

func (s runeSet) union(t runeSet) runeSet { return normalize(slices.Concat(s, t)) }

func (s runeSet) intersect(t runeSet) runeSet { return s.negate().union(t.negate()).negate() }

func (s runeSet) negate() runeSet {
	var out runeSet
	next := rune(0)
	for _, r := range s {
		if r.lo > next {
			out = append(out, runeRange{next, r.lo - 1})
		}
		next = r.hi + 1
	}
	if next <= unicode.MaxRune {
		out = append(out, runeRange{next, unicode.MaxRune})
	}
	return out
}

func (s runeSet) has(r rune) bool {
	i, _ := slices.BinarySearchFunc(s, r, func(a runeRange, r rune) int { return cmp.Compare(a.hi, r) })
	return i < len(s) && s[i].lo <= r
}

// literal returns the set's only character. U+FFFD does not count, since it
// also stands for invalid bytes.
func (s runeSet) literal() (rune, bool) {
	if len(s) != 1 || s[0].lo != s[0].hi {
		return 0, false
	}
	return s[0].lo, s[0].lo != unicode.ReplacementChar
}

// fold adds the other cases of each character.
func (s runeSet) fold() runeSet {
	out := slices.Clone(s)
	addCases := func(lo, hi rune) {
		for c := lo; c <= hi; c++ {
			for f := unicode.SimpleFold(c); f != c; f = unicode.SimpleFold(f) {
				if !s.has(f) {
					out = append(out, runeRange{f, f})
				}
			}
		}
	}
	for _, r := range s {
		if r.hi-r.lo < 256 {
			addCases(r.lo, r.hi)
			continue
		}
		addCases(r.lo, r.lo+255)
		for _, cased := range unicode.CaseRanges {
			addCases(max(r.lo+256, rune(cased.Lo)), min(r.hi, rune(cased.Hi)))
		}
	}
	return normalize(out)
}

func setOfTables(tables ...*unicode.RangeTable) runeSet {
	var ranges []runeRange
	add := func(lo, hi, stride rune) {
		if stride == 1 {
			ranges = append(ranges, runeRange{lo, hi})
			return
		}
		for c := lo; c <= hi; c += stride {
			ranges = append(ranges, runeRange{c, c})
		}
	}
	for _, t := range tables {
		for _, r := range t.R16 {
			add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
		}
		for _, r := range t.R32 {
			add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
		}
	}
	return normalize(ranges)
}

// posixSet returns the Unicode meaning of a name in [[:name:]].
func posixSet(name string) (runeSet, bool) {
	switch name {
	case "alnum":
		return setOfTables(unicode.L, unicode.M, unicode.Nd), true
	case "alpha":
		return setOfTables(unicode.L, unicode.M), true
	case "ascii":
		return setOf(0, 0x7F), true
	case "blank":
		return setOfTables(unicode.Zs).union(setOf('\t', '\t')), true
	case "cntrl":
		return setOfTables(unicode.Cc), true
	case "digit":
		return setOfTables(unicode.Nd), true
	case "graph":
		return setOfTables(unicode.L, unicode.M, unicode.N, unicode.P, unicode.S, unicode.Cf, unicode.Co), true
	case "lower":
		return setOfTables(unicode.Ll), true
	case "print":
		graph, _ := posixSet("graph")
		return graph.union(setOfTables(unicode.Zs)), true
	case "punct":
		return setOfTables(unicode.P).union(setOf('!', '/', ':', '@', '[', '`', '{', '~')), true
	case "space":
		return setOfTables(unicode.White_Space), true
	case "upper":
		return setOfTables(unicode.Lu), true
	case "word":
		return setOfTables(unicode.L, unicode.M, unicode.Nd, unicode.Pc), true
	case "xdigit":
		return setOf('0', '9', 'A', 'F', 'a', 'f'), true
	}
	return nil, false
}

// propertySet looks up the name in \p{name}, where case, spaces, dashes and
// underscores do not count.
func propertySet(name string) (runeSet, bool) {
	name = looseName(name)
	switch name {
	case "any":
		return setOf(0, unicode.MaxRune), true
	case "punct":
		return setOfTables(unicode.P), true
	case "xposixpunct":
		return posixSet("punct")
	}
	if set, ok := posixSet(name); ok {
		return set, true
	}
	for alias, short := range unicode.CategoryAliases {
		if looseName(alias) == name {
			return setOfTables(unicode.Categories[short]), true
		}
	}
	for _, tables := range []map[string]*unicode.RangeTable{unicode.Categories, unicode.Scripts, unicode.Properties} {
		for key, table := range tables {
			if looseName(key) == name {
				return setOfTables(table), true
			}
		}
	}
	return nil, false
}

func looseName(name string) string {
	return strings.Map(func(r rune) rune {
		if r == ' ' || r == '_' || r == '-' {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}
