package event

import "testing"

func TestMergeReadsNestedReferences(t *testing.T) {
	a := NewArena()
	now := String("2030-01-01T00:00:00.000Z")
	e := a.NewJSON(`{}`, now)
	object, _ := a.ParseJSON(`{"[[a][b]]":1,"[[@timestamp]]":"2020-01-01T00:00:00.000Z"}`)
	e.Merge(object, now)
	if e.Get(Path{"a", "b"}).Text() != "1" || e.Get(Path{KeyTimestamp}).Text() != "2020-01-01T00:00:00.000Z" {
		t.Errorf("got %s", e.AppendJSON(nil))
	}
}
