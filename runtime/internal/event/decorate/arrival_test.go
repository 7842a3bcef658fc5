package decorate

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
)

func TestArrivalAlsoAfterStoring(t *testing.T) {
	own, err := Compile(Spec{AddField: []AddField{{Field: "late", Values: []string{"%{port}"}}}})
	if err != nil {
		t.Fatal(err)
	}
	direct := own.With(Arrival{ParsesMessage: true, MessageTag: "parsed", RawTag: "raw", Defaults: []Default{
		{Field: "[host][ip]", From: FromPeerIP}, {Field: "port", From: FromPeerPort}, {Field: "path", From: FromPath},
		{Field: "original", From: FromMessage}, {Field: "n", From: FromOffset, Per: 4}, {Field: "late", Text: "x", IsLate: true},
	}})
	var spec Spec
	text, _ := json.Marshal(direct.Spec)
	if err := json.Unmarshal(text, &spec); err != nil {
		t.Fatal(err)
	}
	stored, err := Compile(spec)
	if err != nil {
		t.Fatal(err)
	}
	for given, want := range map[string]string{
		`{"host":"own"}`: `{"host":"own","port":5,"n":2,"late":"5","tags":["raw"]}`,
		`{"message":"{\"host\":{\"a\":1,\"b\":1},\"n\":0}","host":{"a":2}}`: `{"host":{"a":2,"b":1,"ip":"::1"},"n":0,"port":5,` +
			`"original":"{\"host\":{\"a\":1,\"b\":1},\"n\":0}","late":"5","tags":["parsed"]}`,
		`{"message":"a","host":1}`: `{"message":"a","host":1,"tags":["_jsonparsefailure","parsed"],"port":5,"original":"a","n":2,"late":"5"}`,
	} {
		for _, d := range []*Decorations{direct, stored} {
			e := event.NewArena().NewJSON(given, event.Null())
			e.Remove(event.Path{event.KeyTimestamp})
			err := d.ApplyToNew(e, Delivery{Origin: &event.Origin{Peer: "[::1]:5"}, Offset: 8}, time.Now)
			if got := string(e.AppendJSON(nil)); err != nil || got != want {
				t.Errorf("%s gives %s, %v", given, got, err)
			}
		}
	}
}
