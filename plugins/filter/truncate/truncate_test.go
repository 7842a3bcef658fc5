package truncate

import (
	"testing"

	"github.com/wasmpipe/wasmpipe/plugins/internal/filtertest"
)

func init() { Register() }

func TestStrings(t *testing.T) {
	filtertest.Run(t, "truncate", []filtertest.Case{
		{"a character is never split", `length_bytes = 2; fields = ["a"]; add_tag = ["cut"]`,
			`{"a":"xé"} {"a":"é"} {"a":"😀","b":"long"}`,
			`{"a":"x","tags":["cut"]} {"a":"é"} {"a":"","b":"long","tags":["cut"]}`},
		{"every field", `length_bytes = 1`,
			`{"a":{"b":"xy"},"c":["xy",123],"n":123}`,
			`{"@timestamp":"2026-01-01T00:00:00.000Z","a":{"b":"x"},"c":["x",123],"n":123}`},
	})
}

func TestBadOptionsAreRefused(t *testing.T) {
	filtertest.Refuses(t, "truncate", map[string]string{
		`length_bytes = -1`: "0 or more",
	})
}
