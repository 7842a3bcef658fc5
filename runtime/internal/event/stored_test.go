package event

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestASealedEventActsAsARestoredOne(t *testing.T) {
	uses := []func(e *Event) any{
		func(*Event) any { return nil },
		func(e *Event) any { return e.Get(Path{"k1"}).AppendJSON(nil) },
		func(e *Event) any { return e.Get(Path{KeyMetadata, "origin"}).AppendJSON(nil) },
		func(e *Event) any { return e.GetKey(NewKey("k2")).AppendJSON(nil) },
		func(e *Event) any { return e.Fields().Len() },
		func(e *Event) any { return fmt.Sprint(e.Time()) },
		func(e *Event) any { return e.Set(Path{"k1"}, Null()) },
		func(e *Event) any { return e.Set(Path{"new", "inner"}, Null()) },
		func(e *Event) any { return e.Set(Path{KeyMetadata, "new"}, Null()) },
		func(e *Event) any { return e.SetNewKey(NewKey("k1"), Null()) },
		func(e *Event) any { return e.Remove(Path{"k1"}).Kind() },
		func(e *Event) any { return e.Remove(Path{KeyMetadata}).Len() },
		func(e *Event) any { return e.Rename(Path{"k1"}, Path{KeyTimestamp}) },
		func(e *Event) any { return e.Replace(e.arena.Object()) },
		func(e *Event) any { return e.Clone().Set(Path{"k1"}, Null()) },
		func(e *Event) any { e.Merge(e.arena.Object(), Null()); return nil },
		func(e *Event) any { e.Tag("tag"); return nil },
	}
	origins := []*Origin{nil, {}, {Peer: "p"}, {Host: "h", Path: `c:\"é"`}, {Topic: "t", Partition: 3}}
	random, a := rand.New(rand.NewPCG(3, 4)), NewArena()
	for range 2000 {
		a.Reset()
		text := pick(random, "{}", randomJSON(random, 2), `{"k1":`+randomJSON(random, 2)+`,"@metadata":{"m":1},"k2":"\b"}`)
		e := a.NewJSON(text, String("2024-03-05T00:00:00.000Z"))
		e.SetOrigin(pick(random, origins...), random.Int64N(1000))
		if random.IntN(3) == 0 {
			e.Remove(Path{KeyTimestamp})
		}
		stored, size := e.AppendSealed([]byte("before"))
		stored = stored[len("before"):]
		e.Metadata()
		if want := e.AppendStored(nil); string(stored) != string(want) {
			t.Fatalf("stored as %s, and once its metadata is made as %s", stored, want)
		}
		restored, err := a.Restore(string(stored))
		if err != nil {
			t.Fatalf("%s: %v", stored, err)
		}
		use := pick(random, uses...)
		outcome := func(e *Event) string { return fmt.Sprintf("%v %s %s", use(e), e.AppendJSON(nil), e.AppendStored(nil)) }
		if got, want := outcome(a.RestoreSealed(string(stored), size)), outcome(restored); got != want {
			t.Fatalf("%s: got %s, want %s", stored, got, want)
		}
	}
}

func TestReadingASealedEventIsNotCountedAsUse(t *testing.T) {
	a := NewArena()
	text := `{"list":[` + strings.Repeat("1,", 10_000) + "1]}"
	e := a.RestoreSealed(text, len(text))
	before := a.Used()
	if n := e.Get(Path{"list"}).Len(); n != 10_001 || a.Used() != before {
		t.Errorf("read %d items, and used %d bytes", n, a.Used()-before)
	}
}
