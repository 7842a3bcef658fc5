package throttle

import (
	"fmt"
	"testing"

	"github.com/wasmpipe/wasmpipe/plugins/internal/filtertest"
)

func init() { Register() }

func at(key string, second int, rest string) string {
	return fmt.Sprintf(`{"k":%q,"@timestamp":"2026-01-01T00:00:%02d.000Z"%s}`+"\n", key, second, rest)
}

func TestPeriods(t *testing.T) {
	filtertest.Run(t, "throttle", []filtertest.Case{
		{"periods are in event time", `key = "%{k}"; after_count = 1; period = 10; add_tag = ["t"]`,
			at("a", 0, "") + at("a", 10, "") + at("a", 9, ""), at("a", 0, "") + at("a", 10, "") + at("a", 9, `,"tags":["t"]`)},
		{"max_age below period", `key = "%{k}"; after_count = 1; period = 30; max_age = 5; add_tag = ["t"]`,
			at("a", 0, "") + at("a", 20, "") + at("a", 30, ""), at("a", 0, "") + at("a", 20, `,"tags":["t"]`) + at("a", 30, "")},
	})
}

func TestCounts(t *testing.T) {
	filtertest.Run(t, "throttle", []filtertest.Case{
		{"a band", `key = "k"; before_count = 2; after_count = 3; add_tag = ["t"]`, `{} {} {} {}`, `{"tags":["t"]} {} {} {"tags":["t"]}`},
		{"the key unused for longest goes", `key = "%{k}"; after_count = 1; max_counters = 1; add_tag = ["t"]`,
			`{"k":1} {"k":1} {"k":2} {"k":1}`,
			`{"k":1} {"k":1,"tags":["t"]} {"k":2} {"k":1}`},
	})
}

func TestBadOptionsAreRefused(t *testing.T) {
	filtertest.Refuses(t, "throttle", map[string]string{
		`key = "k"; period = "soon"`:  "number of seconds",
		`key = "k"; max_counters = 0`: "above 0",
	})
}
