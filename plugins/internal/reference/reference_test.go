package reference

import "testing"

func TestBracketed(t *testing.T) {
	for reference, want := range map[string]string{
		"a": "[a]", "[a][b]": "[a][b]", "[[a][b]]": "[a][b]", "[[a]][[b][[c]]]": "[a][b][c]",
		"[[a]": "[[a]", "[a]][[b]": "[a]][[b]",
	} {
		if got := Bracketed(reference); got != want {
			t.Errorf("%s is %s, want %s", reference, got, want)
		}
	}
}

func TestNestedReferencesOverlapAsFlatOnesDo(t *testing.T) {
	if !MayOverlap("[[a][b]][c]", "[a][b]") || !MayOverlap("[a][[b]]", "[a][b][c]") || MayOverlap("[[a][b]][c]", "[a][c]") {
		t.Error("a nested reference was not read as its keys")
	}
}
