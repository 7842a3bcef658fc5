package codec

import (
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
)

func TestReadingCEF(t *testing.T) {
	const header = `CEF:0|a\|b|p\\|1|7|n|5|`
	const classic = `"cefVersion":"0","deviceVendor":"a|b","deviceProduct":"p\\","deviceVersion":"1","deviceEventClassId":"7","name":"n","severity":"5"`
	for _, c := range []struct{ options, line, want string }{
		{`{}`, header, classic + `}`},
		{`{}`, header + `src=1.2.3.4 msg=a b\=c  d|e\n cs1Label= x.y[0]=z`,
			classic + `,"sourceAddress":"1.2.3.4","message":"a b=c  d|e\n","deviceCustomString1Label":"","x.y":{"0":"z"}}`},
		{`{}`, `<13>Jan 1 host ` + header, `"syslog":"<13>Jan 1 host",` + classic},
		{`{}`, `CEF:0|too|few`, `"message":"CEF:0|too|few","tags":["_cefparsefailure"]`},
		{`{}`, header + `keyless a=b`, `"tags":["_cefparsefailure"]`},
		{`{"ecs_compatibility":"v8","device":"host"}`, header + `dvchost=h cn2=9`, `"host":{"name":"h"}`},
		{`{"ecs_compatibility":"v8"}`, header + `rt=1500`, `{"@timestamp":"1970-01-01T00:00:01.500Z"`},
		{`{"ecs_compatibility":"v8"}`, header + `end=Jun 01 2025 12:00:00.250 dtz=Europe/Paris`, `"end":"2025-06-01T10:00:00.250Z"`},
		{`{"ecs_compatibility":"v8"}`, header + `end=Jun 01 2025 12:00:00 PDT`, `"end":"2025-06-01T19:00:00.000Z"`},
		{`{"ecs_compatibility":"v8"}`, header + `rt=soon`, `"tags":["_cefparsefailure"]`},
	} {
		e := decoding(t, "cef", c.options).NewEvent(event.NewArena(), c.line, time.Unix(0, 0))
		if got := string(e.AppendJSON(nil)); !strings.Contains(got, c.want) {
			t.Errorf("%s\ngives %s\nwant  %s", c.line, got, c.want)
		}
	}
}

func TestWholeMessagesAndTargets(t *testing.T) {
	for _, c := range []struct{ codec, options, text, want string }{
		{"plain", `{}`, "\uFEFFa\nb\n", "0:a\nb\n"},
		{"plain", `{"max_event_bytes":2}`, "abc", `0={"message":"ab","tags":["_truncated"]}`},
		{"json", `{"target":"[a][b]"}`, `{"n":1.0}`, `0={"a":{"b":{"n":1.0}}}`},
		{"json_lines", `{"target":"a"}`, "no\n", `0={"message":"no","tags":["_jsonparsefailure"]}`},
		{"json", `{"per_line":true}`, "{\"a\":\n[{},{}]\n", `0={"a": 6={} 6={}`},
	} {
		got := collector{t: t}
		if err := decoding(t, c.codec, c.options).NewDecoder(nil, got.emit).DecodeAll(new(record.Source), []byte(c.text)); err != nil {
			t.Fatal(err)
		}
		if strings.Join(got.records, " ") != c.want {
			t.Errorf("%s %s: got %q, want %q", c.codec, c.options, got.records, c.want)
		}
	}
}

func TestLogstashEncoders(t *testing.T) {
	e := event.NewArena().NewJSON(`{"n":"a|\"#{=\n","sourceAddress":"::1","l":[null,{},{"k":1}],"@metadata":{"m":true}}`, event.String("2026-01-01T00:00:00.000Z"))
	for _, c := range []struct{ codec, options, want string }{
		{"cef", `{"name":"%{n}","severity":"11","fields":["sourceAddress","gone","n","[l][2]"],"reverse_mapping":true}`,
			`CEF:0|Elasticsearch|Logstash|1.0|Logstash|a\|"#{= |6|src=::1 n=a|"#{\=\n l2={"k":1}` + "\n"},
		{"rubydebug", `{"metadata":true}`, `{
                "n" => "a|\"\#{=\n",
    "sourceAddress" => "::1",
                "l" => [
        [0] nil,
        [1] {},
        [2] {
            "k" => 1
        }
    ],
       "@timestamp" => 2026-01-01T00:00:00.000Z,
        "@metadata" => {
        "m" => true
    }
}
`},
	} {
		encode, err := NewEncoder(spec(t, c.codec, c.options))
		if err != nil {
			t.Fatal(err)
		}
		if got := string(encode(nil, e)); got != c.want {
			t.Errorf("%s gives\n%s", c.codec, got)
		}
	}
}

func TestCEFFromAContainerHasTheRuntimesTime(t *testing.T) {
	d, err := NewDecoding([]Spec{{Name: "cri"}, {Name: "cef"}}, zerolog.Nop(), nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range []string{"CEF:0|a|p|1|7|n|5|", "not CEF"} {
		var got string
		decoder := d.NewDecoder(&record.Source{}, func(c *record.Chunk) error {
			got = event.NewArena().NewJSON(string(c.Data), event.String("none")).Fields().Get(event.KeyTimestamp).Text()
			return nil
		})
		err := decoder.Decode([]byte("2020-01-02T03:04:05.123Z stdout F " + text + "\n"))
		if err != nil || got != "2020-01-02T03:04:05.123Z" {
			t.Errorf("%s has the time %q, error %v", text, got, err)
		}
	}
}
