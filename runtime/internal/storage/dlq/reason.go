package dlq

import (
	"slices"
	"strings"
)

const (
	// Only so much of a reason decides its group.
	mostReasonBytes, mostWords = 1000, 48
	// anyWord stands for a detail that varies. No word of a reason is empty.
	anyWord = ""
)

// statusLabels are the words after which a number is a cause, and no detail.
var statusLabels = []string{"http", "status", "code", "errno"}

// shortReason returns the start of a reason.
func shortReason(reason string) string {
	if len(reason) <= mostReasonBytes {
		return reason
	}
	return strings.ToValidUTF8(reason[:mostReasonBytes], "") + "…"
}

// appendWords splits a reason at spaces. A quotation is one word, so that its length does not shift the rest.
func appendWords(words []string, reason string) []string {
	previous := ""
	for len(words) < mostWords {
		reason = strings.TrimLeft(reason, " \t\r\n")
		if reason == "" {
			break
		}
		word := reason[:wordLength(reason)]
		reason = reason[len(word):]
		words = append(words, withoutNumbers(word, previous))
		if word != ":" {
			previous = word
		}
	}
	return words
}

func wordLength(text string) int {
	quote := text[0]
	if quote != '"' && quote != '\'' {
		if end := strings.IndexAny(text, " \t\r\n\""); end >= 0 {
			return end
		}
		return len(text)
	}
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case quote:
			return i + 1
		}
	}
	return len(text)
}

func isDigit(r rune) bool { return '0' <= r && r <= '9' }

// withoutNumbers leaves out what has a digit in it, as offsets, addresses, times and ids do.
func withoutNumbers(word, previous string) string {
	if !strings.ContainsFunc(word, isDigit) || isStatus(word, previous) {
		return word
	}
	if !strings.Contains(word, " ") {
		return anyWord
	}
	quoted := strings.Fields(word)
	for i := len(quoted) - 1; i >= 0; i-- {
		quoted[i] = withoutNumbers(quoted[i], quoted[max(i-1, 0)])
	}
	return strings.Join(quoted, " ")
}

func isStatus(word, previous string) bool {
	const punctuation = `"':,.;()[]{}`
	label := strings.Trim(previous, punctuation)
	return len(strings.Trim(word, punctuation)) <= 3 && slices.ContainsFunc(statusLabels, func(known string) bool { return strings.EqualFold(known, label) })
}
