package xml

import (
	"fmt"
	"strings"
	"testing"

	"github.com/wasmpipe/wasmpipe/plugins/internal/filtertest"
)

func init() { Register() }

const (
	stored   = `source = "a"; target = "x"; remove_field = ["a"]; `
	searched = `source = "a"; store_xml = false; remove_field = ["a"]; `
)

func event(document string) string { return fmt.Sprintf(`{"a":%q}`, document) }

func TestStoring(t *testing.T) {
	filtertest.Run(t, "xml", []filtertest.Case{
		{"arrays", stored, event(`<?xml version="1.0" encoding="UTF-16"?>` + "\r\n" + `<r id="1"> <b>x &amp; <![CDATA[<y>]]></b> <c k="v">z</c> <n:d><e/></n:d> </r>`),
			`{"x":{"id":"1","b":["x & <y>"],"c":[{"k":"v","content":"z"}],"d":[null]}}`},
		{"no arrays", stored + `force_array = false`, event(`<r>one<b>1</b>two<b>2</b><c>3</c><d/></r>`), `{"x":{"b":["1","2"],"c":"3","content":["one","two"]}}`},
		{"content and empties", stored + `force_content = true; suppress_empty = false`, event(`<r><b>1</b><b/></r>`), `{"x":{"b":[{"content":"1"},{}]}}`},
		{"entities", stored, event(`<!DOCTYPE r [<!ENTITY a "x"><!ENTITY b "&a;&a;">]><r>&b;</r>`), `{"x":"xx"}`},
		{"sources", stored, `{} {"a":" "} {"a":["<r>1</r>"]} {"a":[]} {"a":1}`, `{} {"a":" "} {"x":"1"} {"a":[],"tags":["_xmlparsefailure"]} {"a":1,"tags":["_xmlparsefailure"]}`},
	})
}

func TestXPath(t *testing.T) {
	document := event(`<r xmlns="urn:d" xmlns:h="urn:h"><b k="1">x &amp; y</b><b k="2"/><h:c>z</h:c></r>`)
	filtertest.Run(t, "xml", []filtertest.Case{
		{"kinds of result", searched + `xpath = { "//b" = "e", "//b/@k" = "k", "/xmlns:r/b/text()" = "t", "string(//b)" = "s", "//h:c" = "c", "//none" = "n", "boolean(//none)" = "f" }`, document,
			`{"e":["<b k=\"1\">x &amp; y</b>","<b k=\"2\"/>"],"k":["1","2"],"t":["x &amp; y"],"s":["x & y"],"c":["<h:c>z</h:c>"]}`},
		{"own prefixes", searched + `force_array = false; namespaces = { p = "urn:d", q = "urn:h" }; xpath = { "/p:r/q:c/text()" = "c" }`, document, `{"c":"z"}`},
		{"no prefixes", searched + `remove_namespaces = true; xpath = { "/r/c" = "c" }`, document, `{"c":["<c>z</c>"]}`},
		{"each event afresh", searched + `xpath = { "count(//b[last()]/preceding-sibling::b)" = "n", "(//b)[2]/text()" = "s" }`,
			event(`<r><b/><b>1</b></r>`) + event(`<r><b/><b>2</b><b/></r>`), `{"n":["1.0"],"s":["1"]} {"n":["2.0"],"s":["2"]}`},
		{"recovery", searched + `xpath = { "//c/text()" = "c" }`, event(`<r><b>a & b</b><c>1</c><d></r>`), `{"c":["1"]}`},
		{"strict", searched + `parse_options = "strict"; xpath = { "/r" = "c" }`, `{"a":"<r>"}`, `{"a":"<r>","tags":["_xmlparsefailure"]}`},
	})
}

func TestBadDocumentsAreTagged(t *testing.T) {
	t.Chdir(t.TempDir())
	filtertest.WriteFile(t, "private", "text")
	laughs := `<!ENTITY e0 "ha">`
	for i := range 9 {
		laughs += fmt.Sprintf(`<!ENTITY e%d "%s">`, i+1, strings.Repeat(fmt.Sprintf("&e%d;", i), 10))
	}
	p := filtertest.Start(t, "xml", stored)
	for name, document := range map[string]string{
		"text": "private", "cut short": "<r><b/>", "crossed": "<r><b></r></b>", "two roots": "<r/><r/>",
		"external entity": `<!DOCTYPE r [<!ENTITY e SYSTEM "private">]><r>&e;</r>`,
		"nested entities": "<!DOCTYPE r [" + laughs + "]><r>&e9;</r>",
		"repeated entity": `<!DOCTYPE r [<!ENTITY e "` + strings.Repeat("x", 2000) + `">]><r>` + strings.Repeat("&e;", 1000) + "</r>",
		"deep":            strings.Repeat("<r>", maxDepth+1) + strings.Repeat("</r>", maxDepth+1),
		"wide":            "<r>" + strings.Repeat("<b/>", maxNodes) + "</r>",
	} {
		if got := p.Send(event(document)).Events[0]; got["x"] != nil || fmt.Sprint(got["tags"]) != "[_xmlparsefailure]" {
			t.Errorf("%s: got %.200s", name, got)
		}
	}
	if got := p.Send(event(strings.Repeat("<r>", maxDepth) + "x" + strings.Repeat("</r>", maxDepth))).Events[0]; got["x"] == nil {
		t.Errorf("at the greatest depth: got %.200s", got)
	}
}

func TestBadOptionsAreRefused(t *testing.T) {
	filtertest.Refuses(t, "xml", map[string]string{
		`source = "a"`:                     "set target",
		stored + `xpath = { "//[" = "b" }`: "xpath: //[",
		stored + `parse_options = "lax"`:   "no option lax",
	})
}
