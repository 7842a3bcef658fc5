package sprintf

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
)

func now() time.Time { return time.Date(2031, 1, 2, 3, 4, 5, 0, time.UTC) }

func sample() *event.Event {
	a := event.NewArena()
	return a.NewJSON(`{"@timestamp":"2020-02-29T23:30:00-02:00","s":"x","n":1.50,"yes":true,"nil":null,"list":[1,["a","b"],{"k":2}],`+
		`"o":{"k":"v"},"again":"%{s}","odd":"a[0]","@metadata":{"m":"meta"}}`, a.Time(now()))
}

func compile(t testing.TB, text string, escape Escape) *Template {
	t.Helper()
	template, err := CompileEscaped(text, escape)
	if err != nil {
		t.Fatal(err)
	}
	return template
}

func TestRender(t *testing.T) {
	for _, test := range []struct {
		text, want string
		complete   bool
	}{
		{"", "", true},
		{"100% %{} %{open", "100% %{} %{open", true},
		{"%{s}%{n} %{yes}", "x1.50 true", true},
		{"%{[o][k]} %{[list][-1][k]} %{[@metadata][m]}", "v 2 meta", true},
		{"%{list} %{o}", `1,a,b,{"k":2} {"k":"v"}`, true},
		{"%{again}", "%{s}", true},
		{"%{absent}-%{s}", "%{absent}-x", false},
		{"%{nil}", "%{nil}", false},
		{"%{+yyyy.MM.dd} %{{HH:mm}} %{+%s}", "2020.03.01 01:30 1583026200", true},
		{"%{{TIME_NOW}}", "2031-01-02T03:04:05.000Z", true},
	} {
		if got, complete := compile(t, test.text, Verbatim).Render(sample(), now); got != test.want || complete != test.complete {
			t.Errorf("%q: got %q, %v", test.text, got, complete)
		}
	}
}

func TestTimeWithoutATimestamp(t *testing.T) {
	e := sample()
	e.Remove(event.Path{event.KeyTimestamp})
	if got, complete := compile(t, "a-%{+yyyy}", Verbatim).Render(e, now); got != "a-" || complete {
		t.Errorf("got %q, %v", got, complete)
	}
}

func TestRenderedTextOutlivesTheNextRender(t *testing.T) {
	e := sample()
	first, _ := compile(t, "%{s}!", Verbatim).Render(e, now)
	if compile(t, "%{n}", Verbatim).Render(e, now); first != "x!" {
		t.Errorf("got %q", first)
	}
}

func TestErrorsNameThePlaceholder(t *testing.T) {
	for _, bad := range []string{"%{[a}", "%{a[0]}", "%{+bbb}"} {
		if _, err := Compile("x " + bad); err == nil || !strings.Contains(err.Error(), bad) {
			t.Errorf("%s: got %v", bad, err)
		}
	}
}

func TestFieldsStayText(t *testing.T) {
	for _, test := range []struct{ value, path, url string }{
		{"web-1.a_b", "web-1.a_b", "web-1.a_b"},
		{"..", "%2E%2E", "%2E%2E"},
		{`../a\b`, "..%2Fa%5Cb", "..%2Fa%5Cb"},
		{"%2F\x00\n", "%252F%00%0A", "%252F%00%0A"},
		{"é ?&#@[", "é ?&#@[", "%C3%A9%20%3F%26%23%40%5B"},
	} {
		a := event.NewArena()
		e := a.NewText(test.value, a.Time(now()))
		for escape, want := range map[Escape]string{Verbatim: test.value, PathSegment: test.path, URLPart: test.url} {
			if got, _ := compile(t, "a/%{message}/b", escape).Append([]byte("../"), e, now); string(got) != "../a/"+want+"/b" {
				t.Errorf("%q with escape %d: got %q", test.value, escape, got)
			}
		}
	}
}

func TestField(t *testing.T) {
	for reference, want := range map[string]event.Path{
		"a": {"a"}, "[a][b]": {"a", "b"}, "[a][%{s}]": {"a", "x"}, "%{odd}": {"a[0]"}, "%{open": {"%{open"},
	} {
		field, err := CompileField(reference)
		if got := field.Path(sample(), now); err != nil || !slices.Equal(got, want) {
			t.Errorf("%q: got %q, %v", reference, got, err)
		}
	}
	for _, bad := range []string{"", "[a", "%{[a}"} {
		if _, err := CompileField(bad); err == nil {
			t.Errorf("%q was accepted", bad)
		}
	}
}

func BenchmarkAppend(b *testing.B) {
	template, e := compile(b, "logs-%{[o][k]}-%{+yyyy.MM.dd}", PathSegment), sample()
	var dst []byte
	for b.Loop() {
		dst, _ = template.Append(dst[:0], e, now)
	}
}
