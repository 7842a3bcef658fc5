package elasticsearch

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

const mixedAnswer = `{"took":3,"errors":true,"items":[{"index":{"status":201}},{"update":{"status":200}},
 { "create" : {"_id":"status","_shards":{"status":500,"x":[1.5e3,null,{}]},"error":null,"status" : 201 } },
 {"index":{"error":{"caused_by":{"type":"t","reason":"\ud83d\ude00\u00e9"},"reason":"a \"b\"\n}}","type":"k"},"status":400}},
 {"delete":{"status":503,"error":"as text"}}, {"index":{"status":429,"error":{"reason":null}}}]}`

func TestReadAnswer(t *testing.T) {
	want := []item{
		{status: 201}, {status: 200}, {status: 201}, {400, true, "k", "a \"b\"\n}}", "😀é"},
		{status: 503, failed: true, reason: "as text"}, {status: 429, failed: true},
	}
	if got, whole := readAnswer(nil, []byte(mixedAnswer), len(want)); !whole || !slices.Equal(got, want) {
		t.Errorf("got %+v, %v", got, whole)
	}
	for size := range len(mixedAnswer) {
		if got, whole := readAnswer(nil, []byte(mixedAnswer[:size]), len(want)); whole || !slices.Equal(got, want[:len(got)]) {
			t.Fatalf("the first %d bytes gave %+v, %v", size, got, whole)
		}
	}
}

func TestReadAnswerRefusesOtherText(t *testing.T) {
	const one = `{"index":{"status":201}}`
	for _, text := range []string{
		``, `<html>Sign in</html>`, `{}`, `[]`, `{"errors":false}`, `{"errors":false,"items":[]}`, `{"items":null}`,
		`{"items":[` + one + `,` + one + `]}`, `{"items":[` + one + `]}x`, `{"items":[` + one + "]}\x00", `{"items":[` + one + `,]}`,
		`{"items":[],"items":[` + one + `]}`, `{"inner":{"items":[` + one + `]}}`, `{"items":[{}]}`, `{"items":[{"index":{}}]}`,
		`{"items":[{"user":{"status":201}}]}`, `{"items":[{"index":{"status":"201"}}]}`, `{"items":[{"index":{"status":2010}}]}`,
		`{"items":[{"index":{"status":201},"create":{"status":400}}]}`,
		`{"x":` + strings.Repeat("[", 1e6) + `,"items":[` + one + `]}`,
	} {
		if got, whole := readAnswer(nil, []byte(text), 1); whole {
			t.Errorf("%.80s gave %+v", text, got)
		}
	}
}

// FuzzScanner holds the scanner to encoding/json on all text that is JSON.
func FuzzScanner(f *testing.F) {
	for _, seed := range []string{mixedAnswer, `"\ud83d\u0041\udc00\/\b"`, `[-0.1E+2,true]`, `"\u12`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		readAnswer(nil, text, 6)
		s := scanner{text: text}
		got := s.optionalString()
		if !json.Valid(text) || !utf8.Valid(text) || len(text) > 2*maxDepth && s.failed && strings.Count(string(text), "[")+strings.Count(string(text), "{") > maxDepth {
			return
		}
		var want string
		_ = json.Unmarshal(text, &want) // Any other value leaves it empty.
		if !s.atEnd() || got != want {
			t.Errorf("got %q, want %q; failed: %v", got, want, s.failed)
		}
	})
}

// FuzzReadAnswer reads back what encoding/json writes.
func FuzzReadAnswer(f *testing.F) {
	f.Add(uint16(300), "kind", "<a \"b\">\u2028", "\\", true)
	f.Add(uint16(101), "", "", "", false)
	f.Fuzz(func(t *testing.T, status uint16, kind, reason, cause string, indent bool) {
		type object = map[string]any
		want := item{status: 100 + int(status)%900}
		result := object{"status": want.status}
		if kind != "" {
			want = item{want.status, true, string([]rune(kind)), string([]rune(reason)), string([]rune(cause))}
			result["error"] = object{"type": kind, "reason": reason, "caused_by": object{"reason": cause}, "x" + kind: []string{reason}}
		}
		answer := object{"items": []object{{"index": result}, {"create": result}}}
		text, err := json.Marshal(answer)
		if indent {
			text, err = json.MarshalIndent(answer, "", "\t")
		}
		if got, whole := readAnswer(nil, text, 2); err != nil || !whole || got[0] != want || got[1] != want {
			t.Errorf("%s gave %+v, %v, %v", text, got, whole, err)
		}
	})
}

func BenchmarkReadAnswer(b *testing.B) {
	text := []byte(`{"errors":false,"items":[` + strings.Repeat(`{"index":{"status":201}},`, 124) + `{"index":{"status":201}}]}`)
	var items []item
	for b.Loop() {
		items, _ = readAnswer(items[:0], text, 125)
	}
}
