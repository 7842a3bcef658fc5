package event

import (
	"slices"
	"strings"
	"testing"
	"time"
)

const epoch = `"@timestamp":"1970-01-01T00:00:00.000Z"`

func restore(t testing.TB, text string) *Event {
	t.Helper()
	e, err := NewArena().Restore(text)
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func path(reference string) Path {
	p, _ := AppendPath(nil, reference)
	return p
}

func nested(depth int) string {
	return strings.Repeat(`{"a":`, depth) + "1" + strings.Repeat("}", depth)
}

func expectStored(t *testing.T, e *Event, want string) {
	t.Helper()
	if got := string(e.AppendStored(nil)); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestNewJSON(t *testing.T) {
	failure := func(text string) string {
		return `{` + epoch + `,"message":` + string(AppendQuoted(nil, text)) + `,"tags":["_jsonparsefailure"]}`
	}
	for text, want := range map[string]string{
		`{"id":18446744073709551557,"f":1.50E+3,"z":-0}`: `{"id":18446744073709551557,"f":1.50E+3,"z":-0,` + epoch + `}`,
		`{"ids[0]":4,"[x][y]":5}`:                        `{"ids[0]":4,"[x][y]":5,` + epoch + `}`,
		` { "b":1, "a":2, "b":3 } `:                      `{"b":3,"a":2,` + epoch + `}`,
		`{"@timestamp":"2020-01-01T01:00:00+01:00"}`:     `{"@timestamp":"2020-01-01T00:00:00.000Z"}`,
		`{"@timestamp":null}`:                            `{` + epoch + `}`,
		`{"@timestamp":"soon"}`:                          `{` + epoch + `,"_@timestamp":"soon","tags":["_timestampparsefailure"]}`,
		`{"tags":{"a":1}}`:                               `{"tags":["_tagsparsefailure"],"_tags":{"a":1},` + epoch + `}`,
		`{"@metadata":{"a":1}}`:                          `{` + epoch + `,"@metadata":{"a":1}}`,
		`{"@metadata":7}`:                                `{"_@metadata":7,` + epoch + `}`,
		nested(MaxDepth):                                 strings.TrimSuffix(nested(MaxDepth), "}") + "," + epoch + "}",
		nested(MaxDepth + 1):                             failure(nested(MaxDepth + 1)),
		`[1]`:                                            failure(`[1]`),
		`{"a":1} x`:                                      failure(`{"a":1} x`),
	} {
		a := NewArena()
		expectStored(t, a.NewJSON(text, a.Time(time.Unix(0, 0))), want)
	}
}

func TestMerge(t *testing.T) {
	for _, test := range [][3]string{
		{`{"env":"a","log":"x"}`, `{"env":"b"}`, `{"env":"b","log":"x"}`},
		{`{}`, `{"id":18446744073709551557,"ids[0]":4}`, `{"id":18446744073709551557,"ids[0]":4}`},
		{`{"x":1}`, `{"[x][y]":5}`, `{"x":1,"[x][y]":5}`},
		{`{"@metadata":{"a":1}}`, `{"@metadata":{"b":2}}`, `{"@metadata":{"a":1,"b":2}}`},
		{`{}`, `{"@timestamp":1}`, `{` + epoch + `,"_@timestamp":1,"tags":["_timestampparsefailure"]}`},
	} {
		e := restore(t, test[0])
		object, _ := e.Arena().ParseJSON(test[1])
		e.Merge(object, e.Arena().Time(time.Unix(0, 0)))
		expectStored(t, e, test[2])
	}
}

func TestFailedEditsChangeNothing(t *testing.T) {
	const before = `{"s":"x","list":[1],` + epoch + `,"@metadata":{"m":1}}`
	deep, _ := NewArena().ParseJSON(nested(MaxDepth - 1))
	for name, edit := range map[string]func(*Event) error{
		"the whole event":      func(e *Event) error { return e.Set(nil, Null()) },
		"through a string":     func(e *Event) error { return e.Set(path("[s][a]"), Null()) },
		"past a list's end":    func(e *Event) error { return e.Set(path("[list][2]"), Null()) },
		"a bad time":           func(e *Event) error { return e.Set(path("@timestamp"), String("soon")) },
		"a second time":        func(e *Event) error { return e.Add(path("@timestamp"), e.Get(path("@timestamp"))) },
		"metadata as a string": func(e *Event) error { return e.Set(path("@metadata"), String("x")) },
		"set too deep":         func(e *Event) error { return e.Set(path("[a][b]"), deep) },
		"add too deep":         func(e *Event) error { return e.Add(path("list"), deep) },
		"rename to the time":   func(e *Event) error { return e.Rename(path("s"), path("@timestamp")) },
		"rename into a string": func(e *Event) error { return e.Rename(path("[@metadata][m]"), path("[s][a]")) },
	} {
		t.Run(name, func(t *testing.T) {
			e := restore(t, before)
			if edit(e) == nil {
				t.Error("no error")
			}
			expectStored(t, e, before)
		})
	}
}

func TestTags(t *testing.T) {
	e := restore(t, `{"tags":"a"}`)
	e.Tag("a")
	e.Tag("b")
	e.AppendTag("a")
	expectStored(t, e, `{"tags":["a","b","a"]}`)
	e.Untag("a")
	expectStored(t, e, `{"tags":["b"]}`)
	e.Untag("b")
	expectStored(t, e, `{"tags":[]}`)
}

func TestOriginIsMetadata(t *testing.T) {
	for origin, want := range map[Origin]string{
		{}:                         `{"a":1}`,
		{Host: "h", Peer: "p"}:     `{"a":1,"@metadata":{"origin":{"host":"h","peer":"p"}}}`,
		{Path: "/x"}:               `{"a":1,"@metadata":{"origin":{"path":"/x","offset":9}}}`,
		{Topic: "t", Partition: 2}: `{"a":1,"@metadata":{"origin":{"topic":"t","partition":2,"offset":9}}}`,
	} {
		e := restore(t, `{"a":1}`)
		e.SetOrigin(&origin, 9)
		e.Clone().Remove(path("[@metadata][origin]"))
		expectStored(t, e, want)
		expectStored(t, restore(t, want), want)
		if got := string(e.AppendJSON(nil)); got != `{"a":1}` {
			t.Errorf("metadata was written out: %s", got)
		}
	}
}

func TestParsePath(t *testing.T) {
	for reference, want := range map[string]Path{
		"a.b": {"a.b"}, "[a]": {"a"}, "[a][-1][b c]": {"a", "-1", "b c"},
		"[[a]]": {"a"}, "[[a][b]]": {"a", "b"}, "[[a][b]][c]": {"a", "b", "c"}, "[a][[[b]][c]]": {"a", "b", "c"},
		"": nil, "[]": nil, "[a": nil, "a]": nil, "a[0]": nil, "[a]b": nil, "[[a]": nil, "[a]]": nil, "[[a]b]": nil, "[a[b]]": nil, "[[]]": nil,
		"[a]][[b]": nil, strings.Repeat("[a]", MaxDepth+1): nil,
	} {
		if got, err := ParsePath(reference); !slices.Equal(got, want) || (err != nil) != (want == nil) {
			t.Errorf("%q: got %q, %v", reference, got, err)
		}
	}
}

func TestMeasureGivesUpOnSharedParts(t *testing.T) {
	a, v := NewArena(), String("x")
	for range 100 {
		v = a.Array(v, v)
	}
	if size, _ := v.Measure(1000); size <= 1000 || size > 10_000 {
		t.Errorf("size %d", size)
	}
}
