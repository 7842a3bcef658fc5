package sample

import (
	"fmt"
	"strings"
	"testing"

	"github.com/wasmpipe/wasmpipe/plugins/internal/filtertest"
)

func init() { Register() }

func TestTheShareIsKeptAndRelatedEventsStayTogether(t *testing.T) {
	var events strings.Builder
	for n := range 20000 {
		fmt.Fprintf(&events, "{\"k\":%d}\n", n/2)
	}
	counts := map[any]int{}
	for _, e := range filtertest.Start(t, "sample", `rate = 10; key = "k"`).Send(events.String()).Events {
		counts[e["k"]]++
	}
	for key, count := range counts {
		if count != 2 {
			t.Fatalf("%d of the 2 events of %v were kept", count, key)
		}
	}
	if len(counts) < 900 || len(counts) > 1100 {
		t.Errorf("%d of 10,000 keys were kept", len(counts))
	}
}

func TestRates(t *testing.T) {
	filtertest.Run(t, "sample", []filtertest.Case{
		{"none", `rate = 0`, `{} {}`, ``},
		{"all", `rate = 1; key = "k"`, `{} {"k":1}`, `{} {"k":1}`},
		{"a key keeps its lot from release to release", `rate = 0.5; key = "%{k}"`, `{"k":"a"} {"k":"f"}`, `{"k":"a"}`},
	})
}

func TestBadOptionsAreRefused(t *testing.T) {
	filtertest.Refuses(t, "sample", map[string]string{
		`rate = -1`:             "0 or more",
		`rate = 1; key = "a[b"`: "key",
	})
}
