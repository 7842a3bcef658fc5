package config

import (
	"fmt"
	"strings"

	"github.com/agext/levenshtein"
)

// closest returns the candidate that name is most likely a misspelling of, or "".
func closest(name string, candidates []string) string {
	const longest = 100
	if len(name) > longest {
		return ""
	}
	name = strings.ToLower(name)
	best := ""
	bestDistance := min(2+len(name)/8, len(name)-1) + 1
	for _, candidate := range candidates {
		lower := strings.ToLower(candidate)
		distance := levenshtein.Distance(name, lower, nil)
		if len(name) >= 4 && strings.HasPrefix(lower, name) {
			distance = min(distance, 2)
		}
		if distance < bestDistance {
			best = candidate
			bestDistance = distance
		}
	}
	return best
}

// suggest ends a message with the closest candidate or, failing that, with all of them.
func suggest(name string, candidates []string) string {
	if best := closest(name, candidates); best != "" {
		return fmt.Sprintf("; did you mean %q?", best)
	}
	if len(candidates) == 0 {
		return ""
	}
	return "; expected one of: " + strings.Join(candidates, ", ")
}
