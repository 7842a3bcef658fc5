package useragent

import (
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	minWordBytes = 2
	// maxSpellings bounds how far alternatives are multiplied out.
	maxSpellings = 64
	maxNeeds     = 8
)

// need is lower-case words, one of which is in any text that an expression matches.
type need []string

// summary is what is known of the texts that part of an expression matches:
// all their spellings in lower case or, if that is nil, their needs.
type summary struct {
	spellings []string
	needs     []need
}

// needsOf returns nothing for an expression that Go's syntax lacks or would read in another way.
func needsOf(expression string) []need {
	parsed, err := syntax.Parse(expression, syntax.Perl)
	if err != nil || strings.Contains(expression, "{,") || strings.Contains(expression, "&&") || hasNestedClass(expression) {
		return nil
	}
	needs := summarize(parsed).allNeeds()
	return needs[:min(len(needs), maxNeeds)]
}

func hasNestedClass(expression string) bool {
	isInClass := false
	for i := 0; i < len(expression); i++ {
		switch c := expression[i]; {
		case c == '\\':
			i++
		case c == '[' && isInClass:
			return true
		case c == '[' || c == ']':
			isInClass = c == '['
		}
	}
	return false
}

func (s summary) allNeeds() []need {
	if s.spellings == nil {
		return s.needs
	}
	if shortest(s.spellings) < minWordBytes {
		return nil
	}
	return []need{s.spellings}
}

func shortest(words []string) int {
	return len(slices.MinFunc(words, func(a, b string) int { return len(a) - len(b) }))
}

func summarize(re *syntax.Regexp) summary {
	switch re.Op {
	case syntax.OpEmptyMatch, syntax.OpBeginLine, syntax.OpEndLine, syntax.OpBeginText, syntax.OpEndText, syntax.OpWordBoundary, syntax.OpNoWordBoundary:
		return summary{spellings: []string{""}}
	case syntax.OpLiteral:
		if slices.Max(re.Rune) < utf8.RuneSelf {
			return summary{spellings: []string{strings.ToLower(string(re.Rune))}}
		}
	case syntax.OpCharClass:
		return summary{spellings: spellClass(re.Rune)}
	case syntax.OpCapture:
		return summarize(re.Sub[0])
	case syntax.OpQuest:
		if inner := summarize(re.Sub[0]); inner.spellings != nil {
			return summary{spellings: append(inner.spellings, "")}
		}
	case syntax.OpPlus, syntax.OpRepeat:
		if re.Op == syntax.OpPlus || re.Min > 0 {
			return summary{needs: summarize(re.Sub[0]).allNeeds()}
		}
	case syntax.OpConcat:
		return summarizeSequence(re.Sub)
	case syntax.OpAlternate:
		return summarizeChoice(re.Sub)
	}
	return summary{}
}

// spellClass returns the characters of a small ASCII class, or nil.
func spellClass(ranges []rune) (spellings []string) {
	const most = 4
	for i := 0; i < len(ranges); i += 2 {
		for c := ranges[i]; c <= ranges[i+1]; c++ {
			if c >= utf8.RuneSelf || len(spellings) > most {
				return nil
			}
			if lower := string(unicode.ToLower(c)); !slices.Contains(spellings, lower) {
				spellings = append(spellings, lower)
			}
		}
	}
	return spellings
}

func summarizeSequence(parts []*syntax.Regexp) summary {
	var needs []need
	run := summary{spellings: []string{""}}
	isWhole := true
	for _, part := range parts {
		next := summarize(part)
		if next.spellings != nil && len(run.spellings)*len(next.spellings) <= maxSpellings {
			run.spellings = product(run.spellings, next.spellings)
			continue
		}
		isWhole = false
		needs = slices.Concat(needs, run.allNeeds(), next.needs)
		run.spellings = next.spellings
		if next.spellings == nil {
			run.spellings = []string{""}
		}
	}
	if isWhole {
		return run
	}
	return summary{needs: append(needs, run.allNeeds()...)}
}

func product(heads, tails []string) (joined []string) {
	for _, head := range heads {
		for _, tail := range tails {
			joined = append(joined, head+tail)
		}
	}
	return joined
}

// summarizeChoice joins the most telling need of each alternative into one.
func summarizeChoice(alternatives []*syntax.Regexp) summary {
	var spellings []string
	var anyOf need
	allSpelled, allNeed := true, true
	for _, alternative := range alternatives {
		s := summarize(alternative)
		spellings = append(spellings, s.spellings...)
		allSpelled = allSpelled && s.spellings != nil
		if needs := s.allNeeds(); len(needs) > 0 {
			anyOf = append(anyOf, slices.MaxFunc(needs, func(a, b need) int { return shortest(a) - shortest(b) })...)
		} else {
			allNeed = false
		}
	}
	switch {
	case allSpelled:
		return summary{spellings: spellings}
	case allNeed:
		return summary{needs: []need{anyOf}}
	}
	return summary{}
}
