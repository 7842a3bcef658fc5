package jsonencode

import (
	"testing"

	"github.com/wasmpipe/wasmpipe/plugins/internal/filtertest"
)

func init() { Register() }

func TestEncoding(t *testing.T) {
	filtertest.Run(t, "json_encode", []filtertest.Case{
		{"in place", `source = "a"`, `{"a":[1.50,null,{"b":true}]} {"a":"\t\r\n\u0001\\u0009é"} {}`,
			`{"a":"[1.50,null,{\"b\":true}]"} {"a":"\"\\t\\r\\n\\u0001\\\\u0009é\""} {"a":"null"}`},
		{"target", `source = "a"; target = "[b][c]"`, `{"a":1} {"a":1,"b":2}`, `{"a":1,"b":{"c":"1"}} {"a":1,"b":2,"tags":["_jsongeneratefailure"]}`},
	})
}
