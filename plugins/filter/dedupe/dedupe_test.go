package dedupe

import (
	"fmt"
	"testing"
	"time"

	"github.com/wasmpipe/wasmpipe/plugins/internal/filtertest"
)

func init() { Register() }

func at(key string, second int, rest string) string {
	return fmt.Sprintf(`{"k":%q,"@timestamp":"2026-01-01T00:00:%02d.000Z"%s}`+"\n", key, second, rest)
}

func TestRepeats(t *testing.T) {
	filtertest.Run(t, "dedupe", []filtertest.Case{
		{"the oldest key goes", `fields = ["k"]; max_keys = 2`,
			at("a", 0, "") + at("b", 1, "") + at("b", 2, "") + at("c", 3, "") + at("a", 4, ""), at("a", 0, "") + at("b", 1, "") + at("c", 3, "") + at("a", 4, "")},
		{"members in any order", `fields = ["k"]`, `{"k":[{"a":1,"b":2}]}` + "\n" + `{"k":[{"b":2,"a":1}]}` + "\n" + `{"k":[{"a":2,"b":1}]}`,
			`{"k":[{"a":1,"b":2}]}` + "\n" + `{"k":[{"a":2,"b":1}]}`},
	})
}

func TestARepeatPassesAfterTheWindow(t *testing.T) {
	const a = `{"message":"a"}`
	p := filtertest.Start(t, "dedupe", `window = "1m"`)
	p.Send(a, a, `{} {}`).Want(a, `{} {}`)
	p.Advance(59 * time.Second)
	p.Send(a).Want()
	p.Advance(time.Second)
	p.Send(a, a).Want(a)
}

func TestBadOptionsAreRefused(t *testing.T) {
	filtertest.Refuses(t, "dedupe", map[string]string{
		`fields = []`:  "must not be empty",
		`max_keys = 0`: "above 0",
	})
}
