// Command cases prints Go's table of letter cases as C, so that the text module changes case as the Go filters do.
package main

import (
	"fmt"
	"unicode"
)

func main() {
	for _, r := range unicode.CaseRanges {
		fmt.Printf("{%d, %d, {%d, %d, %d}},\n", r.Lo, r.Hi, r.Delta[unicode.UpperCase], r.Delta[unicode.LowerCase], r.Delta[unicode.TitleCase])
	}
}
