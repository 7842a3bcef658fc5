package event

import (
	"fmt"
	"strings"
	"testing"
)

func TestEditsLeaveAConstantAlone(t *testing.T) {
	var many strings.Builder
	for n := range 2 * indexFrom {
		fmt.Fprintf(&many, `"k%d":"v%d",`, n, n)
	}
	text := `{"name":"a\"b","labels":{` + many.String() + `"last":null},"list":[1,true,""]}`
	constant, err := NewConstant(strings.ReplaceAll(text, ":", ": "))
	if err != nil {
		t.Fatal(err)
	}
	// The arena that parsed it is used again.
	if _, err := NewConstant(strings.ToLower(strings.ReplaceAll(text, "k", "x"))); err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct {
		edit     func(*Event) error
		old, new string
	}{
		{func(*Event) error { return nil }, "", ""},
		{func(e *Event) error { return e.Set(Path{"c", "labels", "k40"}, Null()) }, `"v40"`, "null"},
		{func(e *Event) error { return e.Add(Path{"c", "list"}, Null()) }, `""]`, `"",null]`},
		{func(e *Event) error { return e.Rename(Path{"c", "labels", "k3"}, Path{"moved"}) }, `"k3":"v3",`, ""},
	} {
		e := NewArena().New(Null())
		e.SetKey(NewKey("c"), constant.Value())
		err := test.edit(e)
		if got := string(e.Get(Path{"c"}).AppendJSON(nil)); err != nil || got != strings.Replace(text, test.old, test.new, 1) {
			t.Errorf("changing %s gives %s, %v", test.old, got, err)
		}
		if got := string(constant.body.appendObject(nil)); got != text || constant.Value().At(Path{"labels", "k40"}).Text() != "v40" {
			t.Fatalf("changing %s made the constant %s", test.old, got)
		}
	}
	for _, bad := range []string{"", "[]", "{"} {
		if _, err := NewConstant(bad); err == nil {
			t.Errorf("%q was taken for an object", bad)
		}
	}
}
