// The filter is written in C, in plugins/text. These tests run the bundled module.
package csv

import (
	"testing"

	"github.com/wasmpipe/wasmpipe/plugins/internal/filtertest"
)

func TestRows(t *testing.T) {
	filtertest.Run(t, "csv", []filtertest.Case{
		{"a header", `source = "m"; autodetect_column_names = true; skip_header = true`, "{\"m\":\"a,b\"}\n{\"m\":\"1,\"}\n{\"m\":\"a,b\"}", `{"m":"1,","a":"1","b":null}`},
		{"a byte order mark", `source = "m"`, `{"m":"\ufeff\"a\",b"}`, `{"m":"\ufeff\"a\",b","column1":"a","column2":"b"}`},
		{"a stray quote", `source = "m"`, `{"m":"5\" nail,1"}`, `{"m":"5\" nail,1","tags":["_csvparsefailure"]}`},
	})
}

func TestOptions(t *testing.T) {
	filtertest.Run(t, "csv", []filtertest.Case{
		{"quotes and separators", `remove_field = ["message"]; separator = "||"; quote_char = "'"; target = "t"; columns = ["a"]`,
			`{"message":"'it''s||'||x|y||''\nnext"}
			{"message":"'open"}`,
			`{"t":{"a":"it's||","column2":"x|y","column3":""}}
			{"message":"'open","tags":["_csvparsefailure"]}`},
		{"what is left out", `remove_field = ["message"]; columns = ["a", "b"]; autogenerate_column_names = false; skip_empty_columns = true; skip_empty_rows = true`,
			`{"message":",2,3"}
			{"message":""}
			{}`,
			`{"b":"2"}
			{"message":"","tags":["_csvskippedemptyfield"]}
			{}`},
		{"numbers and truth", `remove_field = ["message"]; columns = ["i", "f", "b"]; convert = { i = "integer", f = "float", b = "boolean" }`,
			`{"message":" 0x1F,1_0.5,TRUE"}
			{"message":"18446744073709551616,1.,no"}
			{"message":"x,NaN,false"}`,
			`{"i":31,"f":10.5,"b":true}
			{"i":18446744073709551616,"f":"1.","b":"no"}
			{"i":"x","f":"NaN","b":false}`},
		{"times", `remove_field = ["message"]; columns = ["d", "t"]; convert = { d = "date", t = "date_time" }`,
			`{"message":"2026-03-04,2026-03-04T05:06:07+01:00"}
			{"message":"soon,2026"}`,
			`{"d":"2026-03-04T00:00:00.000Z","t":"2026-03-04T04:06:07.000Z"}
			{"d":"soon","t":"2026"}`},
	})
}

func TestNumbersAreExact(t *testing.T) {
	p := filtertest.Start(t, "csv", `remove_field = ["message"]; columns = ["i", "f"]; convert = { i = "integer", f = "float" }`)
	for row, want := range map[string]string{
		"-9223372036854775808,9007199254740993":     `{"i":-9223372036854775808,"f":9007199254740992.0}`,
		"+18446744073709551616,0.30000000000000004": `{"i":18446744073709551616,"f":0.30000000000000004}`,
		"0x_1F, -1_0.5e-1 ":                         `{"i":31,"f":-1.05}`,
		"017,0x1p-2":                                `{"i":15,"f":0.25}`,
		"1__0,1e999":                                `{"i":"1__0","f":"1e999"}`,
		"09,1.":                                     `{"i":"09","f":"1."}`,
	} {
		p.Send(`{"message":"` + row + `"}`).Want(want)
	}
}

func TestBadOptionsAreRefused(t *testing.T) {
	filtertest.Refuses(t, "csv", map[string]string{
		`quote_char = "ab"`: "one character",
		`separator = ""`:    "separator",
	})
}
