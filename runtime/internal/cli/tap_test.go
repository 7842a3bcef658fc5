package cli

import (
	"strings"
	"testing"
)

func TestOnlyATerminalGetsEscapesInJSON(t *testing.T) {
	for isForTerminal, want := range map[bool]string{true: `{"a":"\u202e\u009b"}` + "\n", false: "{\"a\":\"\u202e\u009b\"}\n"} {
		var out strings.Builder
		if err := writeJSONLine(&out, []byte("{\"a\":\"\u202e\u009b\"}"), isForTerminal); err != nil || out.String() != want {
			t.Errorf("got %q, %v; want %q", out.String(), err, want)
		}
	}
}
