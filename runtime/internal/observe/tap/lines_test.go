package tap

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

func TestAChangeShowsWhereItIs(t *testing.T) {
	x := func(n int) string { return strings.Repeat("x", n) }
	for _, c := range []struct {
		name, before, after string
		want                []string
	}{
		{"short", `"a  b"`, `1.0`, []string{`    ~ [f] "a  b" -> 1.0`}},
		{"at the end", `"` + x(5000) + `a"`, `"` + x(5000) + `b"`, []string{`    ~ [f] …(4981 characters)…` + x(20) + `a" -> …(4981 characters)…` + x(20) + `b"`}},
		{"at both ends", `"a` + x(200) + `b"`, `"c"`, []string{`    ~ [f] "a` + x(29) + `…(142 characters)…` + x(29) + `b" -> "c"`}},
		{"a repeat", `"` + x(100) + `"`, `"` + x(101) + `"`, []string{`    ~ [f] …(81 characters)…` + x(20) + `" -> …(81 characters)…` + x(21) + `"`}},
		{"right to left", `"שלום"`, `"עולם"`, []string{`    ~ [f] "שלום"`, `      -> "עולם"`}},
	} {
		if got := (Change{"[f]", []byte(c.before), []byte(c.after)}).lines(); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestExcerptsSplitNoEscapeOrCharacter(t *testing.T) {
	before, _ := Change{"[f]", []byte(`"\u001bé\n"`), []byte(`"\u001cè\t"`)}.Excerpts()
	if want := []Part{{Text: `"`}, {Text: `\u001bé\n`, IsChanged: true}, {Text: `"`}}; !slices.Equal(before, want) {
		t.Errorf("got %+v", before)
	}
}

func TestVisibleKeepsTheMeaningOfJSON(t *testing.T) {
	const text = "a  é\u202e\u009b\u007f\u00a0\u200b\u2028\U000e0041שלום"
	shown := Visible(`"` + text + `"`)
	if want := `"a  é\u202e\u009b\u007f\u00a0\u200b\u2028\udb40\udc41שלום"`; shown != want {
		t.Errorf("got %s, want %s", shown, want)
	}
	var read string
	if err := json.Unmarshal([]byte(shown), &read); err != nil || read != text {
		t.Errorf("it reads as %q: %v", read, err)
	}
}
