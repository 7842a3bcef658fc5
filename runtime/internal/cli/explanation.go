package cli

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/api"
)

func printExplanation(w io.Writer, answer api.Explanation) {
	for _, name := range slices.Sorted(maps.Keys(answer.Pipelines)) {
		d := answer.Pipelines[name]
		fmt.Fprintf(w, "%s: %s (%s)\n", printable(name), d.Verdict, printable(d.Plugin))
		printDetail(w, "Evidence", d.Evidence)
		printDetail(w, "Advice", d.Advice)
	}
	for _, p := range answer.Problems {
		place := strings.TrimSuffix(p.Pipeline+"."+p.Plugin, ".")
		if place == "" {
			place = "the process"
		}
		fmt.Fprintf(w, "\nProblem %s\n", printable(fmt.Sprintf("%s (%s) in %s: %s", p.Code, p.Status, place, p.Headline())))
		printDetail(w, "Since", p.Since)
		printDetail(w, "Cause", p.Cause)
		printDetail(w, "Advice", p.Advice)
	}
}

// printDetail indents the lines of a text under its first.
func printDetail(w io.Writer, label, text string) {
	label += ":"
	for line := range strings.Lines(text) {
		fmt.Fprintf(w, "  %-9s %s\n", label, printable(strings.TrimRight(line, "\r\n")))
		label = ""
	}
}
