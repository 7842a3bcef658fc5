package plugin

import (
	"testing"

	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
)

func TestOnlyTheSameEventsOfTheSameBatchShareAnID(t *testing.T) {
	a, b := &event.Event{Record: 0}, &event.Event{Record: 1}
	clone := &event.Event{Record: 0}
	stored := func(id string) *BatchIdentity {
		return &BatchIdentity{Stored: func() (string, error) { return id, nil }}
	}
	of := func(identity *BatchIdentity, events ...*event.Event) string {
		id, err := identity.Of(events)
		if err != nil || len(id) != 32 {
			t.Fatal(id, err)
		}
		return id
	}
	var first, second BatchIdentity
	seen := map[string]bool{}
	for i, id := range []string{
		of(&first, a, b), of(&first, a), of(&first, b), of(&first, clone), of(&second, a, b),
		of(stored("x"), a, b), of(stored("x"), a), of(stored("y"), a, b),
	} {
		if seen[id] {
			t.Errorf("set %d has the id of another", i)
		}
		seen[id] = true
	}
	if !seen[of(&first, b)] || !seen[of(stored("x"), clone, b)] {
		t.Error("a retry got a new id")
	}
}
