package json

import (
	"testing"

	"github.com/wasmpipe/wasmpipe/plugins/internal/filtertest"
)

func init() { Register() }

func TestParsing(t *testing.T) {
	filtertest.Run(t, "json", []filtertest.Case{
		{"into the event", `source = "s"; remove_field = ["s"]`,
			`{"env":"a","s":"{\"env\":\"b\",\"id\":18446744073709551557}"}
			{"s":"[1]"}
			{"s":"{"}
			{"s":""}
			{"s":5}
			{"s":false}
			{"s":null}`,
			`{"env":"b","id":18446744073709551557}
			{"s":"[1]","tags":["_jsonparsefailure"]}
			{"s":"{","tags":["_jsonparsefailure"]}
			{"s":"","tags":["_jsonparsefailure"]}
			{"s":5,"tags":["_jsonparsefailure"]}
			{"s":false}
			{"s":null}`},
		{"target", `source = "s"; target = "[a][b]"; tag_on_failure = ["bad"]; remove_field = ["s"]`,
			`{"s":"1.50"}
			{"s":" "}
			{"s":"1","a":"text"}`,
			`{"a":{"b":1.50}}
			{"a":{"b":null}}
			{"s":"1","a":"text","tags":["bad"]}`},
		{"skip_on_invalid_json", `source = "s"; skip_on_invalid_json = true; add_tag = ["ok"]`,
			`{"s":"words"}
			{"s":{"a":1}}
			{"s":"2"}`,
			`{"s":"words"}
			{"s":{"a":1}}
			{"s":"2","tags":["_jsonparsefailure"]}`},
	})
}

func TestBadOptionsAreRefused(t *testing.T) {
	filtertest.Refuses(t, "json", map[string]string{
		`source = "a"; periodic_flush = true`: "flushed every second",
	})
}
