//go:build !amd64 || purego

package event

func findMembers(text string, i int, spans *[maxSpans]span) (found, end int) {
	return findMembersPlain(text, i, spans)
}

func copyUntilSpecial(to []byte, text string) int { return copyUntilSpecialPlain(to, text) }
