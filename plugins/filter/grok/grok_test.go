package grok

import (
	"strings"
	"testing"

	"github.com/wasmpipe/wasmpipe/plugins/internal/filtertest"
)

func init() { Register() }

func TestMatching(t *testing.T) {
	runaway := strings.Repeat("a", 100) + "!"
	cases := []filtertest.Case{
		{"kinds of source", `match = { m = ["^%{INT:n:int}$", "^%{WORD:w}$", "^$", "k.:%{INT:k}"] }; remove_field = ["m"]`,
			`{"m":"12"}
			{"m":13}
			{"m":true}
			{"m":["a","- -","b",null]}
			{"m":{"k":4}}
			{}
			{"m":[]}
			{"m":"- -"}`,
			`{"n":12}
			{"n":13}
			{"w":"true"}
			{"w":["a","b"]}
			{"k":"4"}
			{}
			{"m":[],"tags":["_grokparsefailure"]}
			{"m":"- -","tags":["_grokparsefailure"]}`},
		{"fields are tried in order", `match = { z = "%{INT:x}", a = "%{INT:y}" }`,
			`{"z":"1","a":"2"}
			{"z":"-","a":"2"}
			{"a":["-","3"]}
			{"z":"-"}`,
			`{"z":"1","a":"2","x":"1"}
			{"z":"-","a":"2","y":"2"}
			{"a":["-","3"],"y":"3"}
			{"z":"-","tags":["_grokparsefailure"]}`},
		{"no break across fields", `match = { z = "%{INT:x}", a = "%{INT:y}" }; break_on_match = false`,
			`{"z":"1","a":"2"}
			{"z":"1","a":"-"}`,
			`{"z":"1","a":"2","x":"1","y":"2"}
			{"z":"1","a":"-","x":"1"}`},
		{"no break: the last pattern decides", `match = { m = ["a=%{INT:v}", "b=%{INT:v}"] }; break_on_match = false; remove_field = ["m"]`,
			`{"m":"a=1"}
			{"m":"b=2"}
			{"m":["a=1 b=2","a=3 b=4"]}`,
			`{"m":"a=1","v":"1","tags":["_grokparsefailure"]}
			{"v":"2"}
			{"v":["1","2","3","4"]}`},
		{"no break: patterns see the original", `match = { m = ["^%{WORD:m}", "%{INT:n}"] }; break_on_match = false; overwrite = ["m"]`,
			`{"m":"row 7"}`, `{"m":"row","n":"7"}`},
		{"existing values", `match = { m = "%{WORD:s} %{WORD:n} %{WORD:[o][p]} %{WORD:q}" }; overwrite = ["[o][p]", "[q]"]`,
			`{"m":"a b c d","s":"x","n":1,"o":{"p":"x"},"q":[1]}`,
			`{"m":"a b c d","s":["x","a"],"n":1,"o":{"p":"c"},"q":"d"}`},
		{"target", `match = { m = "%{WORD:[a][b]} %{NUMBER:c:float}" }; target = "[t][u]"; overwrite = ["c"]`,
			`{"m":"x 2","t":{"u":{"c":"old"}}}
			{"m":"x 2","t":1}`,
			`{"m":"x 2","t":{"u":{"a":{"b":"x"},"c":2.0}}}
			{"m":"x 2","t":1,"tags":["_grokparsefailure"]}`},
		{"empty captures are left out", `match = { m = "^%{DATA:a}-%{INT:b}?" }`, `{"m":"-"}`, `{"m":"-"}`},
		{"keep_empty_captures", `match = { m = "^%{DATA:a}-%{INT:b}?" }; keep_empty_captures = true`, `{"m":"-"}`, `{"m":"-","a":"","b":null}`},
		{"named_captures_only", `match = { m = "%{INT}" }; named_captures_only = false`, `{"m":"5"}`, `{"m":"5","INT":"5"}`},
		{"tag_on_failure", `match = { m = "x" }; tag_on_failure = ["a", "b"]`, `{"tags":["b"]}`, `{"tags":["b","a"]}`},
		{"no failure tag", `match = { m = "x" }; tag_on_failure = []; add_tag = ["ok"]`, `{}`, `{}`},
		{"runaway pattern", `match = { m = "(?<r>(a+)+)\\1?$" }; add_tag = ["ok"]; timeout_millis = 100; timeout_scope = "event"`,
			`{"m":"` + runaway + `"}
			{"m":"aa"}`,
			`{"m":"` + runaway + `","tags":["_groktimeout"]}
			{"m":"aa","r":"aa","tags":["ok"]}`},
		{"a timeout ends the search", `match = { m = ["(a+)+\\1?$", "(?<r>!)"] }; break_on_match = false; tag_on_timeout = "slow"`,
			`{"m":"` + runaway + `"}`, `{"m":"` + runaway + `","tags":["slow"]}`},
		{"pattern files", `match = { m = "%{SHELF:s} %{BIN:b} %{AISLE:a}" }; patterns_dir = ["patterns", "single"]; patterns_files_glob = "*.grok"; pattern_definitions = { AISLE = "[x-z]" }`,
			`{"m":"K4 77 y"}`, `{"m":"K4 77 y","s":"K4","b":"77","a":"y"}`},
		{"heredoc", "match = { m = <<EOT\n%{WORD:dom}\\\\%{WORD:user}\nEOT\n}", `{"m":"corp\\kim"}`, `{"m":"corp\\kim","dom":"corp","user":"kim"}`},
	}
	t.Chdir(t.TempDir())
	filtertest.WriteFile(t, "patterns/a.grok", "\ufeffSHELF [A-Z]\\d\r\n\r\n# overridden\r\nAISLE never\r\nUNUSED\r\n")
	filtertest.WriteFile(t, "patterns/z.bak", "SHELF never\n")
	filtertest.WriteFile(t, "single", "BIN %{INT}")
	filtertest.Run(t, "grok", cases)
	filtertest.Refuses(t, "grok", map[string]string{`match = { m = "%{UNUSED}" }; patterns_dir = ["patterns"]`: "a.grok:5"})
}

func TestVendorSetsAndECS(t *testing.T) {
	const alone = `; remove_field = ["m"]`
	filtertest.Run(t, "grok", []filtertest.Case{
		{"Java", `match = { m = "%{JAVASTACKTRACEPART}" }` + alone, `{"m":"  at a.b.Shop.pay(Shop.java:42)"}`,
			`{"java":{"log":{"origin":{"class":{"name":"a.b.Shop"}}}},"log":{"origin":{"function":"pay","file":{"name":"Shop.java","line":42}}}}`},
		{"Logstash's names", `field_names = "logstash"; match = { m = "%{RCONTROLLER}" }` + alone, `{"m":"Home#show"}`, `{"controller":"Home","action":"show"}`},
		{"ECS", `ecs_compatibility = "v1"; match = { m = "%{COMMONAPACHELOG}" }` + alone, `{"m":"10.0.0.1 - - [03/Nov/2026:07:15:02 +0000] \"GET / HTTP/1.1\" 200 5"}`,
			`{"source":{"address":"10.0.0.1"},"timestamp":"03/Nov/2026:07:15:02 +0000","url":{"original":"/"},"http":{"request":{"method":"GET"},"version":"1.1","response":{"status_code":200,"body":{"size":5}}}}`},
	})
}

func TestMapsAsFlatLists(t *testing.T) {
	filtertest.Run(t, "grok", []filtertest.Case{
		{"a repeated key", `match = ["m", "^%{INT:a}$", "m", ["^-$", "^%{WORD:b}$"]]; pattern_definitions = []`,
			`{"m":"1"} {"m":"w"}`,
			`{"m":"1","a":"1"} {"m":"w","b":"w"}`},
	})
}

func TestBadOptionsAreRefused(t *testing.T) {
	filtertest.Refuses(t, "grok", map[string]string{
		`match = { message = ["a", "%{NOPE:x}"] }`: "pattern 2 of message",
		`match = { message = [] }`:                 "has no pattern",
		`match = { "a[b" = "x" }`:                  "not a field reference",
		`patterns_dir = ["nowhere"]`:               "nowhere",
		`timeout_scope = "batch"`:                  "event",
	})
}
