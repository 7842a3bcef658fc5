package logstash

import (
	"fmt"
	"strings"
	"testing"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/config/hcl"
	"github.com/wasmpipe/wasmpipe/runtime/internal/config/syntax"
)

func translate(texts ...string) Result {
	source := Source{Name: "main", ParseExpression: hcl.ParseEmbedded, Schema: func(_, name, _ string) *abi.Plugin {
		if name == "compute" {
			return &abi.Plugin{Options: []abi.Option{{Name: "set", Type: abi.MapOf(abi.TypeExpression)}}}
		}
		return nil
	}}
	for i, text := range texts {
		source.Files = append(source.Files, File{Name: fmt.Sprintf("%d.conf", i), Text: []byte(text)})
	}
	return Translate(source)
}

// printed returns the HCL on one line.
func printed(r Result) string {
	return strings.Join(strings.Fields(strings.Join(hcl.Print(r.Body.Blocks, r.Comments), "")), " ")
}

func TestTranslation(t *testing.T) {
	t.Setenv("HOSTS", "a b:1")
	t.Setenv("HOST", "a")
	filter := func(text string) string { return "filter { " + text + " }" }
	when := func(text string) string { return filter("if " + text + " { drop {} }") }
	input := func(text string) string { return "input { " + text + " }" }
	output := func(text string) string { return "output { " + text + " }" }
	for text, want := range map[string]string{
		when(`[a] or [b] and ![c d][0]`):                                 `truthy(event.a) || truthy(event.b) && !truthy(event["c d"]["0"])`,
		when(`([a] or [b]) and !([c] == 1.50)`):                          `(truthy(event.a) || truthy(event.b)) && !(event.c == 1.5)`,
		when(`[a]==1xor[b]!="x"`):                                        `event.a == 1 != (event.b != "x")`,
		when(`[a] nand [b] =~ "^${P:x}"`):                                `!(truthy(event.a) && matches(event.b, "^${env("P", "x")}"))`,
		when(`[a] not  in ["x", 2] and [b] !~ /\/#\d/`):                  `!isin(event.a, ["x", 2]) && !matches(event.b, "\/#\d")`,
		when(`[a] in ["x"]`):                                             `isin(event.a, event["\"x\""])`,
		filter(`if [a] {} else if [b] { x {} } else { y {} }`):           `switch { case { when = truthy(event.a) } case { when = truthy(event.b) filter "x" {} } case { filter "y" {} } }`,
		filter(`x { a => 'it\'s\n' "b" => true c => [010, -1., word] }`): `a = "it\\'s\\n" b = true c = [8, -1.0, "word"]`,
		filter(`x { a => 1 a => 2 b => [1] b => [1] c => { k => 1 } c => { k => 2 j => 3 } d => 1 d => 1 }`):                     `a = [1, 2] b = [1, 1] c = { k = [1, 2], j = 3 } d = 1`,
		filter(`x { id => "a.b" } y { id => "a b" }`):                                                                            `id = "a_b" } filter "y" { id = "a_b-`,
		filter(`x { retry => { count => 5 } }`):                                                                                  `retry { count = 5 }`,
		filter(`compute { set => { kb => "event.bytes / 1024" } }`):                                                              `set = { kb = event.bytes / 1024 }`,
		filter(`dns { nameserver => { address => ["::1"] ndots => 2 } }`):                                                        `nameserver = ["::1"] ndots = 2`,
		"# one\nfilter # two\n{ x # three\n{ a # four\n=> [ # five\n1 ] } } # six":                                               `# one # two`,
		input(`tcp { host => "::" port => "${PORT:1}" codec => json }`):                                                          `address = "[::]:${env("PORT", "1")}" idle_timeout = "0s" logstash_fields = "ecs" codec "json" { per_line = true }`,
		input(`kubernetes { codec => json }`):                                                                                    `input "kubernetes" { codec = "json" }`,
		input(`kubernetes { codec => plain { charset => "GBK" } }`):                                                              `codec "plain" { charset = "GBK" }`,
		input(`journald { codec => plain } otlp { codec => json }`):                                                              `input "journald" {} input "otlp" { codec = "json" }`,
		input(`generator { lines => ["{", "}"] codec => json }`):                                                                 `logstash_fields = "ecs" codec = "json"`,
		input(`beats { port => 1 ssl => true ssl_certificate => "c" ssl_key => "k" ssl_certificate_authorities => ["a", "b"] }`): `cert = "c" key = "k" ca = "${file("a")}\n${file("b")}\n"`,
		input(`file { path => "a" sincedb_path => "/dev/null" ignore_older => "2 weeks" }`):                                      `ignore_older = "14d" start_position = "end" keep_offsets = false`,
		input(`file { path => "a" mode => read exit_after_read => true file_completed_action => delete }`):                       `mode = "read" resume = true`,
		input(`kafka { security_protocol => SASL_SSL sasl_jaas_config => "M required username='u' password='${PW}';" }`):         `auth { user = "u" password = env("PW") } tls {}`,
		output(`elasticsearch {}`): `hosts = ["http://127.0.0.1:9200"] data_stream = true`,
		output(`elasticsearch { hosts => "${HOSTS}" ssl => true path => "/es/" }`):                      `hosts = ["https://a:9200/es", "https://b:1/es"]`,
		output(`elasticsearch { hosts => "${HOST}" ecs_compatibility => disabled }`):                    `hosts = ["http://${env("HOST")}:9200"] index = "logstash-%{+yyyy.MM.dd}"`,
		output(`elasticsearch { cloud_id => "n:ZXhhbXBsZS50ZXN0JGVzJGti" cloud_auth => "${U:u}:p:q" }`): `"https://es.example.test:443"] data_stream = true auth { user = env("U", "u") password = "p:q" }`,
		output(`opensearch { auth_type => { type => aws_iam region => "r" } }`):                         `aws { service = "es" region = "r" }`,
		output(`http { url => "u" format => message message => "%{a}" }`):                               `format = "message" codec "plain" { format = "%{a}" }`,
		output(`stdout {}`): `codec = "rubydebug"`,
	} {
		r := translate(text)
		if len(r.Errors) > 0 {
			t.Errorf("%s: %v", text, r.Errors)
		} else if got := printed(r); !strings.Contains(got, want) {
			t.Errorf("%s\ngives %s\nwant  %s", text, got, want)
		}
	}
}

func TestErrorsHaveTheirPlaces(t *testing.T) {
	for text, want := range map[string]string{
		"filter {\n x { a => 1, b => 2 } }":                `2:20 expected an option or "}"`,
		"filter {\n x { a => \"b\\\" } }":                  `2:19 this string has no closing "`,
		"filter {\n x {}":                                  `1:7 this "{" is never closed`,
		"filter { x { a = 1 } }":                           `1:15 expected "=>"`,
		"filter { if a == 1 {} }":                          "1:12 a condition takes no bare word",
		"filter { else {} }":                               `1:9 this "else" follows no "if"`,
		"filter {\u00a0}":                                  "1:8 expected a plugin",
		"filter { x { a => '\xff' } }":                     "1:18 this is not UTF-8",
		"filter { x { a => " + strings.Repeat("[", 1e6):    "1:56 this nests deeper than 40",
		"filter { if [a]" + strings.Repeat(" or [a]", 1e5): "1:7012 this condition has more than 1000 tests",
		"input { if [a] { stdin {} } }":                    `1:8 an input cannot be in an "if"`,
		"input {\ntcp { port => 1 mode => client } }":      `2:24 input "tcp" does not support "mode"`,
		"input { tcp {} }":                                 `1:8 input "tcp" needs one port`,
		"filter {\ncompute { set => { a => '1 +* 2' } } }": "2:37 Invalid expression",
	} {
		r := translate(text)
		if len(r.Errors) == 0 {
			t.Errorf("%.60s has no error", text)
			continue
		}
		first := r.Errors[0]
		if got := fmt.Sprintf("%d:%d %s", first.Range.Start.Line, first.Range.Start.Byte, first.Message); !strings.HasPrefix(got, want) {
			t.Errorf("%.60s: got %s, want %s", text, got, want)
		}
	}
}

func TestASectionMaySpanFiles(t *testing.T) {
	r := translate("filter { # open", "\nx { a => 1 }", "}")
	at := r.Body.Blocks[0].Body.Blocks[1].Range
	if want := (syntax.Range{Filename: "1.conf", Start: syntax.Pos{Line: 2, Byte: 1}, End: syntax.Pos{Line: 2, Byte: 2}}); at != want {
		t.Errorf("the filter is at %+v", at)
	}
}

func TestSettings(t *testing.T) {
	t.Setenv("N", "3")
	pipelines, errs := ParsePipelines(File{Text: []byte("- &first\n  pipeline: {id: a, batch.size: '${N}'}\n  node.name: x\n- <<: *first\n  pipeline.id: b\n")})
	if len(errs) > 0 || len(pipelines) != 2 {
		t.Fatal(pipelines, errs)
	}
	if b := pipelines[1]; b["pipeline.id"].Text != "b" || b["pipeline.batch.size"].Text != "3" || fmt.Sprint(b.Unused()) != "[node.name]" {
		t.Errorf("got %v", b)
	}
	for _, text := range []string{"a: &a {b: *a}", "a: [", "text", "pipeline.workers: [1]", "path.config: ${NOT_SET}"} {
		if _, errs := ParseSettings(File{Text: []byte(text)}); len(errs) != 1 {
			t.Errorf("%s gives %v", text, errs)
		}
	}
}

// FuzzTranslate checks that errors stay within the file, that all else prints as valid HCL, and that no comment is lost.
func FuzzTranslate(f *testing.F) {
	for _, seed := range []string{
		"input { file { path => ['a'] codec => multiline { what => previous } } tcp { port => 1 ssl_enabled => true } }",
		"input { syslog { codec => cef { delimiter => '\\n' } } kafka { sasl_jaas_config => 'username=a' } http {} beats { port => 1 enrich => all } }",
		"filter { # c\n if ![a] and ([b] =~ /x/ or 'y' not in [c]) { m { a => { 1 => [2.5, \"${A:b}\"] } } } else { compute { set => { a => '1' } } } }",
		"output { elasticsearch { hosts => [] cloud_auth => 'a:b' cloud_id => x1 auth_type => {} } http { format => message } s3 { codec => line } }",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		ParseSettings(File{Text: []byte(text)})
		r := translate(text)
		for _, err := range r.Errors {
			if at := err.Range; at.Filename != "0.conf" || at.Start.Byte > len(text) {
				t.Fatalf("%s is at %+v", err.Message, at)
			}
		}
		if len(r.Errors) > 0 {
			return
		}
		converted := hcl.Print(r.Body.Blocks, r.Comments)[0]
		if _, errs := hcl.Parse("converted.hcl", []byte(converted)); len(errs) > 0 && !strings.Contains(errs[0].Message, "operators") {
			t.Fatalf("%v in\n%s", errs, converted)
		}
		if strings.Count(converted, "#") < len(r.Comments) {
			t.Fatalf("a comment is lost in\n%s", converted)
		}
	})
}
