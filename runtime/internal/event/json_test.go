package event

import (
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/wasmpipe/wasmpipe/abi"
)

func standardParse(t *testing.T, text string) (v any) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&v); err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	return v
}

// standardForm is v as encoding/json would hold it.
func standardForm(v Value) any {
	switch v.Kind() {
	case abi.Object:
		members := map[string]any{}
		for key := range v.All() {
			members[key] = standardForm(v.Get(key))
		}
		return members
	case abi.Array:
		items := []any{}
		for i := range v.Len() {
			items = append(items, standardForm(v.Index(i)))
		}
		return items
	case abi.String:
		return v.Text()
	case abi.Number:
		return json.Number(v.Text())
	case abi.Null:
		return nil
	}
	return v.Kind() == abi.True
}

// compareJSON checks the parser and encoder against encoding/json, and reports whether text was JSON.
func compareJSON(t *testing.T, a *Arena, text string) bool {
	if !utf8.ValidString(text) {
		return false
	}
	a.Reset()
	v, ok := a.ParseJSON(text)
	mayBeTooDeep := strings.Count(text, "[")+strings.Count(text, "{") > MaxDepth
	if ok != json.Valid([]byte(text)) && (ok || !mayBeTooDeep) {
		t.Fatalf("%q: parsed: %v", text, ok)
	}
	if !ok {
		return false
	}
	want, encoded := standardParse(t, text), v.AppendJSON(nil)
	if got := standardForm(v); !reflect.DeepEqual(got, want) {
		t.Fatalf("%q: got %#v, want %#v", text, got, want)
	}
	if members, isObject := want.(map[string]any); isObject && len(members) != v.Len() {
		t.Fatalf("%q: %d members, want %d", text, v.Len(), len(members))
	}
	if !utf8.Valid(encoded) || !json.Valid(encoded) || !reflect.DeepEqual(standardParse(t, string(encoded)), want) {
		t.Fatalf("%q was written as %q", text, encoded)
	}
	return true
}

func pick[T any](random *rand.Rand, from ...T) T { return from[random.IntN(len(from))] }

func randomString(random *rand.Rand) string {
	text := `"`
	for range random.IntN(5) {
		text += pick(random, "a", "!# ]", "0123456", "é", "😀", "\x7f", `\"`, `\\`, `\/`, `\b\f\n\r\t`, `\u0000`, `\u001F`, `\u00e9`, `\ud83d`, `\uDE00`)
	}
	return text + `"`
}

func randomJSON(random *rand.Rand, depth int) string {
	space := pick(random, "", "", "", " ", "\t\r\n")
	var parts []string
	switch choice := random.IntN(6); {
	case depth > 0 && choice < 2:
		for range random.IntN(pick(random, 4, 4, 4, 4, 4, 25*depth)) {
			key := pick(random, randomString(random), `"k`+strconv.Itoa(random.IntN(50))+`"`)
			parts = append(parts, space+key+space+":"+randomJSON(random, depth-1))
		}
		return "{" + strings.Join(parts, ",") + space + "}"
	case depth > 0 && choice == 2:
		for range random.IntN(4) {
			parts = append(parts, randomJSON(random, depth-1))
		}
		return "[" + space + strings.Join(parts, ",") + "]"
	}
	return space + pick(random, randomString(random), randomString(random), "true", "false", "null", "0", "-0.10", "18446744073709551557", "1E+400") + space
}

func TestJSONAgreesWithTheStandardLibrary(t *testing.T) {
	random, a, refused := rand.New(rand.NewPCG(1, 2)), NewArena(), 0
	for range 2000 {
		text := randomJSON(random, 3)
		if !compareJSON(t, a, text) {
			t.Fatalf("%q was refused", text)
		}
		for range 3 {
			at := random.IntN(len(text))
			damage := pick(random, "", `"`, `\`, ",", ":", "}", "]", "0", "-", "+", ".", "e", "_", "\n", "\x00", "\v")
			if !compareJSON(t, a, text[:at]+damage+text[pick(random, at, at+1, len(text)):]) {
				refused++
			}
		}
	}
	if refused < 1000 {
		t.Errorf("only %d damaged texts were refused", refused)
	}
}

func TestEveryByteAtEveryPlaceInAString(t *testing.T) {
	a := NewArena()
	for r := range rune(0x100) {
		for at := range 18 {
			text := strings.Repeat("x", at) + string(r) + "! #é[]    "
			compareJSON(t, a, `"`+text+`"`)
			if got := standardParse(t, string(AppendQuoted(nil, text))); got != text {
				t.Fatalf("%q reads back as %q", text, got)
			}
		}
	}
}

func FuzzJSON(f *testing.F) {
	for _, seed := range []string{`{"a":[1,-2.5e3,true,null],"a":{"":"\ud83d\ude00\ud800\n"}}`, `[01]`, `{"a":1,}`, `"\u12"`, ""} {
		f.Add(seed)
	}
	a := NewArena()
	f.Fuzz(func(t *testing.T, text string) { compareJSON(t, a, text) })
}
