package mutate

import (
	"strings"
	"testing"

	"github.com/wasmpipe/wasmpipe/plugins/internal/filtertest"
)

func init() { Register() }

func TestFields(t *testing.T) {
	filtertest.Run(t, "mutate", []filtertest.Case{
		{"coerce", `coerce = { a = "%{b}", b = "x", c = "x", d = 5 }`, `{"a":null,"b":false,"d":null}`, `{"a":"false","b":false,"d":"5"}`},
		{"rename in written order", `rename = { z = "a", a = "[b][%{k}]", gone = "c" }`, `{"z":null,"k":"x"}`, `{"b":{"x":null},"k":"x"}`},
		{"update and replace", `update = { a = "%{n}!", b = "x" }; replace = { c = "%{a}?" }`, `{"a":null,"n":1}`, `{"a":"1!","c":"1!?","n":1}`},
		{"copy skips null", `copy = { a = "b" }`,
			`{"a":null,"b":1}
			{"a":[2],"b":1}
			{"b":1}`,
			`{"a":null,"b":1}
			{"a":[2],"b":[2]}
			{"b":1}`},
		{"a copy is its own", `copy = { a = "b", b = "c" }; add_field = { "[b][y]" = "2" }`,
			`{"a":{"x":1}}`, `{"a":{"x":1},"b":{"x":1,"y":"2"},"c":{"x":1}}`},
		{"merge", `merge = { a = ["b", "c"], o = "p", none = "gone", n = "p" }`,
			`{"a":1,"b":[2,[3]],"c":"4","o":{"x":1,"y":1},"p":{"y":2,"[z]":3}}`,
			`{"a":[1,2,[3],"4"],"b":[2,[3]],"c":"4","o":{"x":1,"y":2,"[z]":3},"p":{"y":2,"[z]":3},"none":[]}`},
		{"steps see changes to parents, elements and computed names",
			`rename = { a = "b" }; replace = { "%{k}" = "new" }; convert = { "[b][n]" = "string", "[l][-1]" = "string" }; gsub = ["[l][1]", "2", "two"]; uppercase = ["v", "l"]`,
			`{"a":{"n":1},"k":"v","v":"old","l":[1,2]}`, `{"b":{"n":"1"},"k":"v","v":"NEW","l":[1,"TWO"]}`},
		{"a failure stops one event", `rename = { a = "b" }; replace = { "[s][x]" = "1" }; uppercase = ["b"]; add_tag = ["ok"]; tag_on_failure = "oops"`,
			`{"a":"x","s":"text"}
			{"a":"x"}`,
			`{"b":"x","s":"text","tags":["oops"]}
			{"b":"X","s":{"x":"1"},"tags":["ok"]}`},
	})
}

func TestConvert(t *testing.T) {
	to := func(kind, in, want string) filtertest.Case {
		return filtertest.Case{kind, `convert = { v = "` + kind + `" }`, `{"v":` + in + `}`, `{"v":` + want + `}`}
	}
	cases := []filtertest.Case{
		to("integer", `["007"," +1,200.9 ","-0.5","-0","1_000",".5",-8.99,1e3,true,false,null]`, `[7,1200,0,0,1000,0,-8,1000,1,0,null]`),
		to("integer", `["0x7b","-0X1F","0x1.8p1","1.25E+2","15e-1","9.007199254740993e+15"]`, `[123,-31,3,125,1,9007199254740993]`),
		to("integer", `["18446744073709551557","123456789012345678901234567890.5"]`, `[18446744073709551557,123456789012345678901234567890]`),
		to("integer", `{"n":"1"}`, `{"n":"1"}`),
		to("integer_eu", `["1.234,9",1.5]`, `[1234,1]`),
		to("float", `["1,000","-2.50","0x1.8","1e-2",3,true,false]`, `[1000.0,-2.5,1.5,0.01,3.0,1.0,0.0]`),
		to("float_eu", `["1.234,5",1.5]`, `[1234.5,1.5]`),
		to("string", `[1,1.50,1.6777217E7,1e20,0.00001,18446744073709551557,true,null,"s"]`,
			`["1","1.5","16777217.0","1.0e+20","1.0e-05","18446744073709551557","true",null,"s"]`),
		to("boolean", `["T","yes","1.0",1,1.00,"F","No","",0.0,true,2,"maybe"]`, `[true,true,true,true,true,false,false,false,false,true,2,"maybe"]`),
	}
	// Alone, the plainest of these take another path than elements do.
	for _, c := range [][3]string{
		{"integer", `"200"`, `200`}, {"integer", `"-007"`, `-7`}, {"integer", `"-0"`, `0`}, {"integer", `"5\n"`, `5`},
		{"integer", `2.9`, `2`}, {"integer", `true`, `1`}, {"integer", `"9999999999999999999"`, `9999999999999999999`},
		{"float", `"200"`, `200.0`}, {"float", `"-01.250"`, `-1.25`}, {"float", `3`, `3.0`},
		{"float_eu", `"1.250"`, `1250.0`}, {"float_eu", `"7"`, `7.0`}, {"integer_eu", `"1.250"`, `1250`},
	} {
		cases = append(cases, to(c[0], c[1], c[2]), to(c[0], "["+c[1]+"]", "["+c[2]+"]"))
	}
	for _, kind := range []string{"integer", "float"} {
		for _, bad := range []string{`""`, `"-"`, `"12kb"`, `"NaN"`, `"Infinity"`, `"1e"`, `"1e999999999"`, `"0xg"`, `["1","x"]`, `[["1"]]`} {
			cases = append(cases, to(kind, bad, bad+`,"tags":["_mutate_error"]`))
		}
	}
	filtertest.Run(t, "mutate", cases)
}

func TestText(t *testing.T) {
	gsub := func(name, expression, replacement, in, want string) filtertest.Case {
		return filtertest.Case{"gsub " + name, `gsub = ["v", "` + expression + `", "` + replacement + `"]`, `{"v":` + in + `}`, `{"v":` + want + `}`}
	}
	runaway := `"` + strings.Repeat("a", 100) + `!"`
	filtertest.Run(t, "mutate", []filtertest.Case{
		{"uppercase", `uppercase = ["a", "b", "c"]`, `{"a":"straße ǆ я","b":["x",1],"c":1}`, `{"a":"STRASSE Ǆ Я","b":["X",1],"c":1}`},
		{"lowercase", `lowercase = ["a"]`, `{"a":"ÀB İ @["}`, `{"a":"àb i\u0307 @["}`},
		{"capitalize", `capitalize = ["a"]`, `{"a":["éCOLE Two","","ßa","ǆA"]}`, `{"a":["École two","","Ssa","ǅa"]}`},
		{"strip", `strip = ["a", "b", "c"]`, `{"a":"\t x\u00a0\r\n\u0000","b":["  "],"c":1}`, `{"a":"x\u00a0","b":[""],"c":1}`},
		{"split", `split = { a = "::", b = " ", c = "", d = ",", e = "." }`,
			`{"a":"::x::::y::::","b":"  x \t y ","c":"aé","d":"","e":"a.b"}`,
			`{"a":["","x","","y"],"b":["x","y"],"c":["a","é"],"d":[],"e":["a","b"]}`},
		{"join", `join = { a = "-", b = "-", c = "-" }`, `{"a":[1,null,["x",[true]],2.5],"b":[],"c":"s"}`, `{"a":"1--x-true-2.5","b":"","c":"s"}`},
		gsub("array", `1`, `x`, `["a1",1,"b",["1"],"11"]`, `["ax",1,"b",["1"],"xx"]`),
		gsub("number", `1`, `x`, `1`, `1`),
		gsub("empty matches", `x*`, `-`, `"éxb"`, `"-é--b-"`),
		gsub("numbered groups", `(a)|(b)`, `[\\0\\2\\7\\+]`, `"ab"`, `"[aa][bbb]"`),
		gsub("named groups", `(?<n>a)|(?<n>b)`, `<\\k<n>\\1>`, `"ab"`, `"<a><b>"`),
		gsub("context", `b`, "\\\\'\\\\&\\\\`", `"abc"`, `"acbac"`),
		gsub("backslashes", `/`, `\\\\\\q\\`, `"a/b"`, `"a\\\\q\\b"`),
		gsub("runaway", `(a+)+\\1?$`, ``, runaway, runaway+`,"tags":["_mutate_error"]`),
		{"gsub from the event", `gsub = ["v", "%{p}", "<%{r}>"]; remove_field = ["p", "r"]`,
			`{"v":"abc","p":"[ac]","r":1}
			{"v":"abc","p":"(","r":2}
			{"v":["abc"],"p":"b","r":3}
			{"v":"abc","p":"z","r":4}`,
			`{"v":"<1>b<1>"}
			{"v":"abc","p":"(","r":2,"tags":["_mutate_error"]}
			{"v":["a<3>c"]}
			{"v":"abc"}`},
		{"gsub sees earlier steps in its replacement", `replace = { r = "new" }; gsub = ["r", "n", "N", "v", "x", "%{r}"]`,
			`{"v":"x","r":"old"}`, `{"v":"New","r":"New"}`},
	})
}

func TestMapsAsFlatLists(t *testing.T) {
	filtertest.Run(t, "mutate", []filtertest.Case{
		{"an option and a decoration", `rename = ["a", "x", "b", "y"]; add_field = ["k", 1, "k", 2]`,
			`{"a":"1"} {"b":"w"}`,
			`{"x":"1","k":["1","2"]} {"y":"w","k":["1","2"]}`},
	})
}

func TestBadOptionsAreRefused(t *testing.T) {
	filtertest.Refuses(t, "mutate", map[string]string{
		`convert = { a = "int" }`:       `is not a type`,
		`rename = ["a", "b", "c"]`:      "a value after each key",
		`rename = [["a"], "b"]`:         "expected a key, not a list",
		`rename = ["a", "b", "a", "c"]`: `the key "a" is repeated`,
		`gsub = ["a", "b"]`:             "three items",
		`gsub = ["a", "(", "c"]`:        "gsub of a",
		`gsub = ["a", "b", "\\k<c>"]`:   "names no group",
	})
}
