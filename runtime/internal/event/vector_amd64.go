//go:build !purego

package event

// The assembly uses only SSE2, which every amd64 processor has. It reads and writes nothing outside its arguments.

const (
	vectorSize = 16
	// blockSize is the bytes whose specials one word can mark.
	blockSize = 64
)

func findMembers(text string, i int, spans *[maxSpans]span) (found, end int) {
	if len(text) < blockSize {
		return findMembersPlain(text, i, spans)
	}
	return findMembersVector(text, i, spans)
}

func copyUntilSpecial(to []byte, text string) int {
	if len(text) < vectorSize {
		return copyUntilSpecialPlain(to, text)
	}
	return copyUntilSpecialVector(&to[:len(text)][0], text)
}

// findMembersVector is findMembersPlain for a text of at least blockSize.
//
//go:noescape
func findMembersVector(text string, i int, spans *[maxSpans]span) (found, end int)

// copyUntilSpecialVector is copyUntilSpecialPlain for a text of at least vectorSize.
//
//go:noescape
func copyUntilSpecialVector(to *byte, text string) int
