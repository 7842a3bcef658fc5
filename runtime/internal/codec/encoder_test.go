package codec

import (
	"strings"
	"testing"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
)

func TestEncoders(t *testing.T) {
	arena := event.NewArena()
	e := arena.NewJSON(`{"message":"<a>","n":[1.50,{}],"@metadata":{"m":1}}`, arena.Time(time.Unix(0, 0)))
	for _, test := range []struct{ codec, options, want string }{
		{"json_lines", `{}`, `{"message":"<a>","n":[1.50,{}],"@timestamp":"1970-01-01T00:00:00.000Z"}`},
		{"line", `{}`, "<a>"},
		{"line", `{"format":"%{+yyyy} %{[@metadata][m]} %{absent}"}`, "1970 1 %{absent}"},
		{"pretty", `{}`, "{\n  \"message\": \"<a>\",\n  \"n\": [\n    1.50,\n    {}\n  ],\n  \"@timestamp\": \"1970-01-01T00:00:00.000Z\"\n}"},
	} {
		encode, err := NewEncoder(spec(t, test.codec, test.options))
		if err != nil {
			t.Fatal(err)
		}
		if got := string(encode([]byte("before "), e)); got != "before "+test.want+"\n" {
			t.Errorf("%s %s: got %q", test.codec, test.options, got)
		}
	}
}

func TestBadEncoders(t *testing.T) {
	for want, bad := range map[string]Spec{
		"json_lines, line, pretty": {Name: "msgpack"},
		"format: in %{[a}":         spec(t, "line", `{"format":"%{[a}"}`),
	} {
		if _, err := NewEncoder(bad); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
