package split

import (
	"testing"

	"github.com/wasmpipe/wasmpipe/plugins/internal/filtertest"
)

func init() { Register() }

func TestParts(t *testing.T) {
	filtertest.Run(t, "split", []filtertest.Case{
		{"lines", `add_tag = ["part"]`,
			`{"message":"a\n\nb\n"} {"message":"one"} {"message":""}`,
			`{"message":"a","tags":["part"]} {"message":"b","tags":["part"]} {"message":"one"}`},
		{"elements", `field = "[a][b]"; target = "t"; remove_field = ["a"]`,
			`{"a":{"b":[1,null,"",{"c":2}]},"n":7} {"a":{"b":[]}}`,
			`{"t":1,"n":7} {"t":{"c":2},"n":7}`},
		{"white space", `terminator = " "`, `{"message":" a \t b"} {"message":"c "}`, `{"message":"a"} {"message":"b"} {"message":"c"}`},
		{"another type", `add_tag = ["part"]`,
			`{"message":1} {}`,
			`{"message":1,"tags":["_split_type_failure"]} {"tags":["_split_type_failure"]}`},
	})
}
