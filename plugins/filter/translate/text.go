package translate

import (
	"bytes"
	"errors"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/wasmpipe/wasmpipe/plugins/internal/values"
	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

// decode refuses bytes that are not text, since a key in which they had been replaced would never match.
func decode(data []byte) ([]byte, error) {
	text := values.View(data)
	if strings.HasPrefix(text, "\xff\xfe") || strings.HasPrefix(text, "\xfe\xff") {
		return sdk.DecodeText("utf-16", data)
	}
	for i, r := range text {
		if r == 0 || r == utf8.RuneError && !strings.HasPrefix(text[i:], "\uFFFD") {
			line := 1 + max(strings.Count(text[:i], "\n"), strings.Count(text[:i], "\r"))
			return nil, errors.New("line " + strconv.Itoa(line) + " is not UTF-8 text: save the file as UTF-8")
		}
	}
	return bytes.TrimPrefix(data, []byte("\uFEFF")), nil
}

// doubtAbout says why the rows of a CSV file, which Logstash would take too, may not have been split as meant.
func doubtAbout(text []byte, entries sdk.Map[sdk.Value], unsplit []string) string {
	const advice = `; a first line such as "sep=;" names the separator`
	switch {
	case len(unsplit) > 0:
		return "rows without a separator, " + strconv.Itoa(len(unsplit)) + " in all, translate to null, starting with " + strconv.Quote(unsplit[0]) + advice
	case len(entries) == 0 || bytes.HasPrefix(text, []byte("sep=")) || bytes.IndexByte(text, '"') >= 0:
		return ""
	}
	for _, other := range []string{",", ";", "\t", "|"} {
		lacks := func(e sdk.Entry[sdk.Value]) bool {
			return !strings.Contains(e.Key, other) && !strings.Contains(values.View(e.Value.Data), other)
		}
		if !slices.ContainsFunc(entries, lacks) {
			return "every row could also be split at " + strconv.Quote(other) + ", and the first key is read as " + strconv.Quote(entries[0].Key) + advice
		}
	}
	return ""
}
