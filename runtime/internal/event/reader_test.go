package event

import "testing"

func TestReaderAgreesWithGet(t *testing.T) {
	const text = `{"a":{"b":{"c":1},"list":[{"d":2},3],"none":null},"text":"x","gone":{"b":1},"@metadata":{"m":{"n":4}},"@version":"1"}`
	e := NewArena().NewJSON(text, String("2030-01-01T00:00:00.000Z"))
	e.Remove(Path{"gone", "b"})
	found := 0
	for _, path := range []Path{
		{}, {"a"}, {"a", "b", "c"}, {"a", "list", "0", "d"}, {"a", "list", "-1"}, {"a", "none"}, {"@version"}, {KeyMetadata, "m", "n"},
		{"a", "b", "c", "d"}, {"a", "list", "d"}, {"a", "none", "b"}, {"text", "0"}, {"gone", "b"}, {"absent", "b"}, {""},
	} {
		got, want := NewReader(path).Get(e), e.Get(path)
		if got != want {
			t.Errorf("%s: got %s, want %s", path, got.AppendJSON(nil), want.AppendJSON(nil))
		}
		if got != (Value{}) {
			found++
		}
	}
	if found != 8 {
		t.Errorf("%d paths were found, want 8", found)
	}
}
