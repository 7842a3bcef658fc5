// The filter is written in C, in plugins/text. These tests run the bundled module.
package kv

import (
	"strings"
	"testing"

	"github.com/wasmpipe/wasmpipe/plugins/internal/filtertest"
	"github.com/wasmpipe/wasmpipe/sdk/go/plugintest"
)

func TestPairs(t *testing.T) {
	const alone = `remove_field = ["message"]; `
	filtertest.Run(t, "kv", []filtertest.Case{
		{"escaped quotes", alone, `{"message":"note=\"a \\\"b\\\" c\" n=2"}`, `{"note":"a \\\"b\\\" c","n":"2"}`},
		{"a backslash that ends a value or key", alone, `{"message":"a=\"C:\\d e\\\" k\\=2"}`, `{"a":"C:\\d e\\","k\\":"2"}`},
		{"brackets and spaces", alone, `{"message":"a = (1 2) word b=<x> c="}`, `{"a":"1 2","b":"x"}`},
		{"a query", alone + `field_split = "&?"; target = "q"; exclude_keys = ["b"]`, `{"message":"/p?a=1&b=2&a=3"}`, `{"q":{"a":["1","3"]}}`},
		{"patterns", alone + `field_split_pattern = ", +"; value_split_pattern = "=>"`, `{"message":"a b=>1,2,  c=>3"}`, `{"a b":"1,2","c":"3"}`},
		{"recursive", alone + `recursive = true; default_keys = { z = 1 }`, `{"message":"a=[b=1 c=2]"}`, `{"a":{"b":"1","c":"2"},"z":1}`},
		{"no pairs", alone, `{"message":"none"}`, `{"message":"none"}`},
	})
}

func TestOptions(t *testing.T) {
	filtertest.Run(t, "kv", []filtertest.Case{
		{"cleaning", `remove_field = ["message"]; trim_key = "<>"; trim_value = ","; remove_char_key = "-"; remove_char_value = "_"; transform_key = "uppercase"; transform_value = "capitalize"`,
			`{"message":"<a-b>=x_Y,"}`,
			`{"AB":"Xy"}`},
		{"keys from the event", `remove_field = ["message"]; prefix = "%{p}_"; include_keys = ["%{k}"]`,
			`{"message":"a=1 b=2","p":"x","k":"b"}`,
			`{"p":"x","k":"b","x_b":"2"}`},
		{"duplicates", `remove_field = ["message"]; allow_duplicate_values = false`, `{"message":["a=1 a=1","a=2"]}`, `{"a":["1","2"]}`},
		{"empty values", `remove_field = ["message"]; allow_empty_values = true; whitespace = "strict"`,
			`{"message":"a= b=2"}`,
			`{"a":"","b":"2"}`},
		{"no brackets", `remove_field = ["message"]; include_brackets = false`, `{"message":"a=(1 b=2)"}`, `{"a":"(1","b":"2)"}`},
	})
}

func TestManyBackslashesAreReadWithinTheSteps(t *testing.T) {
	for kind, options := range map[string]string{"classes": ``, "patterns": `field_split_pattern = " +"; value_split_pattern = "="`} {
		p := filtertest.Start(t, "kv", options+`; remove_field = ["message"]; include_keys = ["a", "b"]`)
		for _, unit := range []string{`\`, `\x`, `\\x`} {
			long := strings.Repeat(unit, 20_000)
			for name, c := range map[string][2]string{
				"open quote":   {`a="` + long + ` b=1`, `"` + long},
				"open bracket": {`a=[` + long + ` b=1`, `[` + long},
				"no key":       {`a="x ` + long + `y z b=1`, `"x`},
			} {
				t.Log(kind, name, unit)
				p.Send(plugintest.Event{"message": c[0]}.String()).Want(plugintest.Event{"a": c[1], "b": "1"}.String())
			}
		}
	}
}

func TestBadOptionsAreRefused(t *testing.T) {
	filtertest.Refuses(t, "kv", map[string]string{
		`ecs_compatibility = "v2"`:  `"v2" is not a choice`,
		`field_split = ""`:          "must not be empty",
		`value_split_pattern = "("`: "value_split_pattern",
	})
}
