package config

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
)

func testSchemas() Schemas {
	probe := abi.Plugin{Name: "probe", Kind: abi.Filter, Unsupported: map[string]string{"ecs": "leave it out"}, Options: []abi.Option{
		{Name: "any", Type: abi.TypeAny}, {Name: "text", Type: abi.TypeString}, {Name: "count", Type: abi.TypeInt},
		{Name: "ratio", Type: abi.TypeNumber}, {Name: "flag", Type: abi.TypeBool}, {Name: "wait", Type: abi.TypeDuration},
		{Name: "size", Type: abi.TypeSize}, {Name: "field", Type: abi.TypeField}, {Name: "format", Type: abi.TypeTemplate},
		{Name: "salt", Type: abi.TypeSecret}, {Name: "match", Type: "map(list(string))"},
		{Name: "mode", Type: abi.TypeString, Choices: []string{"read", "tail"}},
	}}
	sleep := abi.Plugin{Name: "sleep", Kind: abi.Filter, Options: []abi.Option{
		{Name: "every", Type: abi.TypeDuration, Default: 1.5}, {Name: "time", Type: abi.TypeInt, Required: true},
	}}
	return Schemas{
		Inputs:       []abi.Plugin{{Name: "stdin"}},
		InputCodecs:  []abi.Plugin{{Name: "line"}, {Name: "multiline", Options: []abi.Option{{Name: "pattern", Type: abi.TypeString}}}},
		OutputCodecs: []abi.Plugin{{Name: "json_lines"}, {Name: "pretty"}},
		Manifest: func(path, _ string) (*abi.Manifest, error) {
			if filepath.Base(path) == "gone.wasm" {
				return nil, os.ErrNotExist
			}
			return &abi.Manifest{Plugins: []abi.Plugin{probe, sleep, {Name: "stdout", Kind: abi.Output}}}, nil
		},
	}
}

func loadText(text string, vars map[string]string) (*Config, error) {
	return newLoader(Request{Vars: vars}, testSchemas()).load([]*source{newSource("p.hcl", "/nowhere", []byte(text))}, nil)
}

// inPipeline and inProbe put their text on lines 2 and 3.
func inPipeline(text string) string {
	return "pipeline \"main\" {\n" + text + "\ninput \"stdin\" {}\noutput \"stdout\" {}\n}\n"
}

func inProbe(text string) string { return inPipeline("filter \"probe\" {\n" + text + "\n}") }

func firstOptions(c *Config) event.Value { return c.Pipelines[0].Plugins()[0].Options }

func writeFiles(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

const wholePipeline = `pipeline "main" {
  workers     = "4"
  batch_delay = "1s"
  ordered     = false
  queue { type = "persisted" }
  dead_letter_queue { when_full = "drop_oldest" }
  input "stdin" {
    tags = "in"
    codec "line" {}
    codec "multiline" {
      pattern = <<-EOT
        ^\s%%{x}
          ${y}
      EOT
    }
  }
  filter "sleep" { time = file("time.txt") }
  switch {
    case {
      when = matches(event["a%{b}"], "^\d+$")
      filter "sleep" {
        module = "m.wasm"
        time   = 1
        limits { memory = "1MiB" }
      }
    }
    case {
      output "stdout" {
        id = "sleep_2"
        retry { count = 7 }
      }
    }
  }
}`

func TestWholePipeline(t *testing.T) {
	for _, text := range []string{wholePipeline, "\uFEFF" + strings.ReplaceAll(wholePipeline, "\n", "\r\n")} {
		dir := writeFiles(t, map[string]string{"b.hcl": text, "time.txt": "9\r\n", ".#b.hcl": "{",
			"a.hcl": strings.Replace(inPipeline(""), "main", "first", 1)})
		c, err := Load(Request{Paths: []string{dir, filepath.Join(dir, "b.hcl")}}, testSchemas())
		if err != nil {
			t.Fatal(err)
		}
		p := c.Pipelines[1]
		plugins, arena := p.Plugins(), event.NewArena()
		holds := p.Steps[1].Cases[0].When.NewEvaluator(nil)
		for i, pair := range [][2]any{
			{len(c.Pipelines), 2}, {len(c.Files), 3}, {p.Workers, 4}, {p.BatchSize, 125}, {p.BatchDelay, time.Second}, {p.Ordered, "false"},
			{p.Queue, Queue{true, 1 << 30, 0}}, {c.Pipelines[0].Queue, Queue{false, 64 << 20, 0}},
			{p.DeadLetters, DeadLetters{1 << 30, true, 5 * time.Minute}}, {p.Inputs[0].Decorations.Spec.AddTag[0], "in"},
			{p.Inputs[0].Codecs[1].Options.Get("pattern").Text(), "^\\s%%{x}\n  ${y}"},
			{string(plugins[0].Options.AppendJSON(nil)), `{"time":9,"every":1500000000}`}, {len(plugins[0].Written), 1},
			{plugins[0].ID + " " + plugins[1].ID + " " + plugins[2].ID, "sleep sleep_3 sleep_2"},
			{plugins[1].Module, filepath.Join(dir, "m.wasm")}, {plugins[1].Memory, int64(1 << 20)}, {plugins[1].OnError, "dead_letter"},
			{plugins[2].Retry.Count, 7}, {plugins[2].Codec.Name, "json_lines"}, {p.Steps[1].Cases[1].When == nil, true},
			{holds(arena.NewJSON(`{"a%{b}":"12"}`, arena.Time(time.Unix(0, 0)))), true},
		} {
			if pair[0] != pair[1] {
				t.Errorf("check %d: got %v, want %v", i, pair[0], pair[1])
			}
		}
		err = c.Errorf(plugins[1].Written["time"], "late: %w", os.ErrClosed)
		if !errors.Is(err, os.ErrClosed) || !strings.HasSuffix(err.Error(), "b.hcl:23:9: late: file already closed\n  23 |         time   = 1\n     |         ^^^^^^^^^^") {
			t.Errorf("Errorf gave\n%v", err)
		}
	}
}

func TestOptions(t *testing.T) {
	t.Setenv("WASMPIPE_TEST", "set")
	const variables = `variable "m" { default = { z = { y = 1, b = 2 }, a = 3 } }
variable "n" {}
variable "on" { default = true }
`
	for written, want := range map[string]string{
		"text = 1.50\nflag = \"true\"\ncount = var.n\nratio = \"+.5\"\nany = null":   `{"text":"1.50","flag":true,"count":5,"ratio":0.5}`,
		`any = {"z": 18446744073709551557, "a": [-1.0, null, true], 3 = 2 * 4}`:      `{"any":{"z":18446744073709551557,"a":[-1.0,null,true],"3":8}}`,
		`any = [var.m, var.m.z, var.m["a"], var.on ? 1 : var.m["z"]]`:                `{"any":[{"z":{"y":1,"b":2},"a":3},{"y":1,"b":2},3,{"y":1,"b":2}]}`,
		`match = { b = "%{IP:client}", "%{a}" = [1, true], c = null }`:               `{"match":{"b":["%{IP:client}"],"%{a}":["1","true"]}}`,
		"wait = \"2d\"\nsize = \"10mb\"":                                             `{"wait":172800000000000,"size":10000000}`,
		"text = [\"UTC\"]\ncount = [\"5\"]\nmode = [\"read\"]\nany = [1]":            `{"text":"UTC","count":5,"mode":"read","any":[1]}`,
		"match = [{ a = 1 }]\nfield = \"[[a][b]][c]\"\nformat = \"%{[[a]]}\"":        `{"match":{"a":["1"]},"field":"[a][b][c]","format":"%{[[a]]}"}`,
		"text = <<-EOT \t\n  %{a} \"b\n  EOT \nany = [<<EOT \nc\nEOT\n]":             `{"text":"%{a} \"b","any":["c"]}`,
		"text = <<-EOT \n  a \n \n  b \n  EOT \nany = <<EOT \nc \nEOT":               `{"text":"a\n\nb","any":"c "}`,
		"wait = 0.05\nsize = 4096":                                                   `{"wait":50000000,"size":4096}`,
		`text = "\d\b\x00\users$ \%{a} ${var.n}%"`:                                   `{"text":"\\d\\b\\x00\\users$ \\%{a} 5%"}`,
		`text = "\\d\n%%{a}$${b}\ud83d\ude00e\u0301"`:                                "{\"text\":\"\\\\d\\n%{a}${b}😀e\u0301\"}",
		`text = "%{if} %{else} %{for x}"`:                                            `{"text":"%{if} %{else} %{for x}"}`,
		`text = "%{ if var.on }a%{ else ~}  %{b}%{ endif }"`:                         `{"text":"%{b}"}`,
		`any = [for x in ["\d"] : "${x}%{y}${env("WASMPIPE_TEST")}"]`:                `{"any":["\\d%{y}set"]}`,
		`text = env("WASMPIPE_UNSET", "d") # "`:                                      `{"text":"d"}`,
		"text = <<EOT\n%{WORD:dom}\\\\%{WORD:user}\nEOT\nany = <<EOT\nEOT":           `{"text":"%{WORD:dom}\\\\%{WORD:user}","any":""}`,
		"text = <<-EOT\n\n    a\n\n     \"b\n  EOT\nany = <<EOT\n\nEOT\nflag = true": `{"text":"\na\n\n \"b","any":"","flag":true}`,
	} {
		c, err := loadText(variables+inProbe(written), map[string]string{"n": "5", "on": "false"})
		if err != nil {
			t.Errorf("%s:\n%v", written, err)
		} else if got := string(firstOptions(c).AppendJSON(nil)); got != want {
			t.Errorf("%s:\n got %s\nwant %s", written, got, want)
		}
	}
}

func TestErrors(t *testing.T) {
	for _, test := range [][2]string{
		{inProbe(`mtach = 1`), "p.hcl:3:1: filter \"probe\" has no option \"mtach\"; did you mean \"match\"?"},
		{inProbe(`any = ["é%{A}\d", nope]`), "p.hcl:3:19: unknown name; did you mean text in double quotes?\n  3 | any = [\"é%{A}\\d\", nope]\n    |                   ^^^^"},
		{inProbe(`text = "%{NUMBER:cpu}%%{SPACE}"`), "heredoc"},
		{inProbe(`text = "\d\\"`), "ambiguous"},
		{inProbe(`text = "a\\%{B}"`), "ambiguous"},
		{inProbe(`text = "\ud83d"`), "not a Unicode character"},
		{inProbe(`text = "open`), "p.hcl:3:8: this string has no closing quote"},
		{inProbe("text = <<EOT\na"), "never ends"},
		{inProbe("text = \"\xff\""), "not UTF-8"},
		{inProbe(`match => { "a" => "b" }`), `did you mean "="?`},
		{inProbe(`match = { "a" => "b" }`), `did you mean "="?`},
		{inProbe(`match = { a = 1, "a" = 2 }`), `the key "a" is already`},
		{inProbe(`match { a = 1 }`), "match = { ... }"},
		{inProbe(`mode = "raed"`), `did you mean "read"?`},
		{inProbe(`text = ["a", "b"]`), "expected text, not a list"},
		{inProbe(`text = []`), "expected text, not a list"},
		{inProbe("text = <<EOT # why\na\"\nEOT"), "p.hcl:3:8: a heredoc starts with"},
		{inProbe("text = <<~EOT\na\nEOT"), "a heredoc starts with"},
		{inProbe("text = <<EOT   \na \nEOT "), "every line of this heredoc ends in spaces"},
		{inProbe("text\u00a0= 1"), "p.hcl:3:5: this is a no-break or other special space (U+00A0)"},
		{inProbe("\u200btext = 1"), "invisible character here (U+200B)"},
		{inProbe("text = 1\x00"), "invisible character here (U+0000)"},
		{inProbe(`ecs = 1`), "leave it out"},
		{inProbe(`count = 1.5`), "a whole number"},
		{inProbe(`count = 1e99999999`), "exponent"},
		{inProbe(`wait = -1`), "not a duration"},
		{inProbe(`field = "[a"`), "not a field reference"},
		{inProbe(`add_field = { "[a" = 1 }`), "not a field reference"},
		{inProbe(`format = "%{[a}"`), "not a field reference"},
		{inProbe(`text = evn("A")`), `did you mean "env"?`},
		{inProbe(`text = env("WASMPIPE_UNSET")`), "WASMPIPE_UNSET is not set"},
		{inProbe(`text = var.hots`) + `variable "host" { default = 1 }`, `did you mean "host"?`},
		{inProbe(`when = evnt.a`), `did you mean "event"?`},
		{inProbe(`when = contain(event.a, "b")`), `did you mean "contains"?`},
		{inProbe(`when = event.a =~ "b"`), "matches("},
		{inProbe(`when = event.a and event.b`), `"&&"`},
		{inProbe(`when = "event.a"`), "always true"},
		{inProbe(`limit {}`), `did you mean "limits"?`},
		{inProbe(`retry { jitter = 2 }`), "jitter must be"},
		{inProbe(`id = "a.b"`), "letters, digits"},
		{inProbe(`module = "gone.wasm"`), "p.hcl:3:10: cannot load"},
		{inProbe("any = " + strings.Repeat("[", 200_000)), "nests deeper"},
		{inProbe("any = " + strings.Repeat(`"${`, 200_000)), "nests deeper"},
		{inProbe("any = (" + strings.Repeat("!\n", 20_000) + "true)"), "operators"},
		{inPipeline(`filter "prob" {}`), `did you mean "probe"?`},
		{inPipeline(`output "probe" {}`), `did you mean filter "probe"?`},
		{inPipeline("filter {\nprobe {}\n}"), `did you mean filter "probe" { ... }?`},
		{inPipeline(`if [a] == "b" {}`), `no "if" block`},
		{inPipeline(`filter "sleep" {}`), `needs the option "time"`},
		{inPipeline(`output "stdout" { on_error = "tag" }`), "filters only"},
		{inPipeline(`output "stdout" { codec = "prety" }`), `did you mean "pretty"?`},
		{inPipeline(`batch_size = 100001`), "from 1 to 100000"},
		{inPipeline(`batch_delay = 50`), "a number and a unit"},
		{inPipeline("switch {\ncase {}\ncase {}\n}"), "never reached"},
		{inPipeline("input \"stdin\" { id = \"a\" }\nfilter \"probe\" { id = \"a\" }"), "already used at p.hcl:2"},
		{inPipeline("") + inPipeline(""), "already used at p.hcl:1"},
		{inPipeline("") + `variable "a" {}`, "--var a=VALUE"},
		{`pipeline "../x" {}`, "letters, digits"},
		{`pipeline "x" {}`, "needs an input"},
		{`pipeline "x" {}`, "needs an output"},
		{``, "no pipeline"},
	} {
		if _, err := loadText(test[0], nil); err == nil || !strings.Contains(err.Error(), test[1]) || len(err.Error()) > 2000 {
			t.Errorf("%.200s\ngot %.2000v\nwant %s", test[0], err, test[1])
		}
	}
	_, err := loadText(inPipeline("")+`variable "host" { default = 1 }`, map[string]string{"hst": "x"})
	if err == nil || !strings.Contains(err.Error(), `did you mean "host"?`) {
		t.Errorf("an unknown --var gave %v", err)
	}
	dir := writeFiles(t, map[string]string{"big.hcl": strings.Repeat(" ", maxFileBytes+1)})
	if _, err := Load(Request{Paths: []string{dir}}, testSchemas()); err == nil || !strings.Contains(err.Error(), "larger than") {
		t.Errorf("a large file gave %v", err)
	}
}

func TestSecretsStayHidden(t *testing.T) {
	for _, text := range []string{
		inProbe(`salt = ["hunter2", "b"]`), inProbe(`salt = hunter2`), inProbe(`slat = "hunter2"`), inProbe(`salt = "hunter2`),
		inProbe(`salt => "hunter2"`), inProbe(`salt = "hunter2\d\\"`), inProbe(`salt = env(1, "hunter2")`),
		inProbe(`count = "https://kim:a@hunter2@example.test"`), inProbe(`count = { Authorization = "Basic hunter2" }`),
		inPipeline(`filter "prob" { salt = "hunter2" }`), inPipeline(`filter "probe" "x" { salt = "hunter2" }`),
		inProbe("salt = var.s\ncount = var.s") + `variable "s" { default = "hunter2" }`,
		inProbe("salt = var.s") + `variable "s" { default = ["hunter2", nope] }`,
		inProbe("salt = var.s") + `variable "s" { value = "hunter2" }`,
		inProbe("salt = var.s") + `variable "s" { default = "hunter2" x }`,
	} {
		if _, err := loadText(text, nil); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s\ngave %v", text, err)
		}
	}
	c, err := loadText(inPipeline(`filter "probe" { salt = "hunter2" }`), nil)
	if err != nil || firstOptions(c).Get("salt").Text() != "hunter2" {
		t.Fatalf("the secret did not load: %v", err)
	}
	if err := c.Errorf(c.Pipelines[0].Plugins()[0].Range, "bad hunter2"); strings.Contains(err.Error(), "hunter2") {
		t.Error(err)
	}
}

func TestUnits(t *testing.T) {
	for text, want := range map[string]time.Duration{"0": 0, "1h30m": 90 * time.Minute, "1.5d": 36 * time.Hour, "5 seconds": 5 * time.Second,
		"": -1, "5": -1, "1s0": -1, "-1s": -1, "999999d": -1} {
		if got, err := ParseDuration(text); (err != nil) != (want < 0) || err == nil && got != want {
			t.Errorf("ParseDuration(%q) = %v, %v", text, got, err)
		}
	}
	for text, want := range map[string]int64{"7": 7, "7B": 7, "1GB": 1e9, "1.5 kib": 1536, "": -1, "1ib": -1, "1MB1": -1, "99999999TiB": -1} {
		if got, err := ParseSize(text); (err != nil) != (want < 0) || err == nil && got != want {
			t.Errorf("ParseSize(%q) = %v, %v", text, got, err)
		}
	}
}

func TestCheckSchema(t *testing.T) {
	good := []abi.Option{{Name: "hosts", Type: "list(template)", Default: "a", Grant: abi.GrantHTTP}}
	if err := CheckSchema(&abi.Plugin{Options: good}); err != nil {
		t.Error(err)
	}
	for want, option := range map[string]abi.Option{
		"twice":         good[0],
		"host owns":     {Name: "when", Type: abi.TypeString},
		"must start":    {Name: "a b", Type: abi.TypeString},
		"unknown type":  {Name: "a", Type: "list(word)"},
		"whole number":  {Name: "a", Type: abi.TypeInt, Default: "x"},
		"not a choice":  {Name: "a", Type: abi.TypeString, Default: "x", Choices: []string{"y"}},
		"unknown grant": {Name: "a", Type: abi.TypeString, Grant: "root"},
		"grant needs":   {Name: "a", Type: "map(string)", Grant: abi.GrantTCP},
	} {
		if err := CheckSchema(&abi.Plugin{Options: append(slices.Clip(good), option)}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
