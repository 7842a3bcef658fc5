package grok

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/wasmpipe/wasmpipe/runtime/internal/text/regex"
)

const noMatch = "no match"

func mustCompile(t testing.TB, l *Library, pattern string) *Pattern {
	t.Helper()
	p, err := l.Compile(pattern, Options{})
	if err != nil {
		t.Fatalf("%s: %v", pattern, err)
	}
	return p
}

// fields renders the captures that took part as field=text|field=text.
func fields(p *Pattern, s string) string {
	var m regex.Matcher
	switch m.Find(p.Regexp, s, 0, regex.DefaultBudget(len(s))) {
	case regex.NoMatch:
		return noMatch
	case regex.OutOfSteps:
		return "out of steps"
	}
	var out []string
	for _, c := range p.Captures {
		if span := m.Spans()[2*c.Group:]; span[0] >= 0 {
			out = append(out, c.Field+"="+s[span[0]:span[1]])
		}
	}
	return strings.Join(out, "|")
}

func TestCaptures(t *testing.T) {
	l := NewLibrary()
	p := mustCompile(t, l, `%{INT:[a][b]:int} (%{WORD}) (?<req-id:float>%{NUMBER:svc.name}) %{INT:[x:y]:string}%{2}`)
	want := []Capture{{1, "[a][b]", Int}, {2, "req-id", Float}, {3, "svc.name", String}, {4, "[x:y]", String}}
	if !slices.Equal(p.Captures, want) {
		t.Errorf("got %v", p.Captures)
	}
	p, err := l.Compile(`%{WORD}=%{NUMBER:n}`, Options{CaptureUnnamed: true})
	if err != nil || fields(p, "a=1") != "WORD=a|n=1|BASE10NUM=1" {
		t.Errorf("got %v, %v", p, err)
	}
}

func TestLoadFile(t *testing.T) {
	l := NewLibrary()
	if err := l.LoadFile("parcels", "\uFEFF# parcels\r\n\r\n  DEPOT\t [A-Z]{2}\r\n \t\r\nINT x#\\ \r\nPARCEL %{DEPOT:depot}/%{INT}"); err != nil {
		t.Fatal(err)
	}
	if got := fields(mustCompile(t, l, `%{PARCEL:p}`), "HH/x# 1"); got != "p=HH/x# |depot=HH" {
		t.Errorf("got %q", got)
	}
	if got := fields(mustCompile(t, NewLibrary(), `%{INT:n}`), "7"); got != "n=7" {
		t.Errorf("another library changed: %q", got)
	}
	if err := l.LoadFile("wide", "\xff\xfeA\x00 \x00a\x00"); err == nil || !strings.Contains(err.Error(), "wide is not UTF-8") {
		t.Errorf("UTF-16: %v", err)
	}
}

func TestABadLineFailsOnlyItsUse(t *testing.T) {
	l := NewLibrary()
	lines := []string{"BARE", "OPEN (a", "SHUT a)", "CLASS [a", "LOST %{NOWHERE}", "LOOP %{LOOP}", "LATIN caf\xe9", "TYPE %{INT:n:big}"}
	if err := l.LoadFile("dir/extra", strings.Join(lines, "\n")+"\n\x00\x00\nGOOD a+\n"); err != nil {
		t.Fatal(err)
	}
	if got := fields(mustCompile(t, l, "%{GOOD:a}"), "baa"); got != "a=aa" {
		t.Errorf("got %q", got)
	}
	for i, line := range lines {
		name := strings.Fields(line)[0]
		l.Define("OUTER", "(x%{"+name+"})")
		want := fmt.Sprintf("in the definition of %s (dir/extra:%d): ", name, i+1)
		if _, err := l.Compile("%{GOOD} %{OUTER}", Options{}); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	l := NewLibrary()
	l.Define("A", "%{B}")
	l.Define("B", "x%{A}")
	l.Define("BROKEN", "%{INT}[z-a]")
	l.Define("D0", "")
	for i := 1; i < 100; i++ {
		l.Define(fmt.Sprint("D", i), fmt.Sprintf("%%{D%d}%%{D%[1]d}", i-1))
	}
	for pattern, want := range map[string]string{
		`%{COMBINEDAPACHLOG}`: "did you mean %{COMBINEDAPACHELOG}?",
		`%{word:w}`:           "did you mean %{WORD}?",
		`%{A}`:                "A -> B -> A",
		`%{D60}`:              "expands to more than",
		`%{D99}`:              "deep",
		`%{INT:n:bool}`:       `unknown type "bool"`,
		`%{INT:}`:             "empty field name",
		`%{INT:a>b}`:          "cannot hold >",
		`%{INT:n %{WORD}`:     "closing }",
		`%{IP} (x`:            "closing ) at offset 6, near `(x`",
		`%{IP} %{BROKEN}`:     "in the definition of BROKEN: range is in the wrong order; write \\- for a dash at offset 7",
	} {
		if _, err := l.Compile(pattern, Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", pattern, err, want)
		}
	}
}

func FuzzCompile(f *testing.F) {
	f.Add("A %{INT:n:int}|%{B}\nB (?<b>x)", `%{A:[a][b]} %{WORD}`)
	f.Fuzz(func(t *testing.T, file, pattern string) {
		l := NewLibrary()
		_ = l.LoadFile("fuzz", file) // one that is not text defines nothing
		p, err := l.Compile(pattern, Options{})
		if err != nil {
			return
		}
		for _, c := range p.Captures {
			if !strings.HasPrefix(p.Regexp.GroupNames()[c.Group], c.Field) {
				t.Fatalf("capture %v of groups %q", c, p.Regexp.GroupNames())
			}
		}
		fields(p, file)
	})
}
