package translate

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/wasmpipe/wasmpipe/plugins/internal/filtertest"
)

func init() { Register() }

func TestARunawayKey(t *testing.T) {
	runaway := `{"a":"` + strings.Repeat("a", 100) + `!"`
	filtertest.Run(t, "translate", []filtertest.Case{
		{"a runaway key", `source = "a"; regex = true; dictionary = { "(a+)+\\1?$" = "x", "!" = "y" }; fallback = "z"; add_tag = ["ok"]`,
			runaway + "}\n" + `{"a":"!"}`, runaway + `,"tags":["_translatetimeout"]}` + "\n" + `{"a":"!","translation":"y","tags":["ok"]}`},
	})
}

func TestLookUps(t *testing.T) {
	filtertest.Run(t, "translate", []filtertest.Case{
		{"a target is kept", `source = "a"; dictionary = { k = [1] }; add_tag = ["ok"]`,
			`{"a":["k"]} {"a":"k","translation":0} {"a":"x"} {}`,
			`{"a":["k"],"translation":[1],"tags":["ok"]} {"a":"k","translation":0} {"a":"x"} {}`},
		{"old names and a fallback", `field = "a"; destination = "b"; override = true; dictionary = { k = "v" }; fallback = "no %{a}"`,
			`{"a":"k","b":0} {"a":1}`,
			`{"a":"k","b":"v"} {"a":1,"b":"no 1"}`},
		{"keys within text", `source = "a"; target = "a"; exact = false; dictionary = { ab = "1", abc = "2", c = 3 }`,
			`{"a":"abc-c"} {"a":"x"}`,
			`{"a":"13-3"} {"a":"x"}`},
		{"each element", `source = "a"; iterate_on = "a"; dictionary = { k = "v" }`,
			`{"a":["x","k"]}`,
			`{"a":["x","k"],"translation":[null,"v"]}`},
		{"a field of each element", `source = "id"; target = "name"; iterate_on = "a"; dictionary = { k = "v" }`,
			`{"a":[{"id":"x"},{},{"id":"k"}]}`,
			`{"a":[{"id":"x"},{},{"id":"k","name":"v"}]}`},
	})
}

func TestCSVDialects(t *testing.T) {
	t.Chdir(t.TempDir())
	files := map[string]string{
		"comma":               "j,2\nk,\"é,5\"\n",
		"semicolon":           "j;2\nk;é,5\n",
		"tab":                 "j\t2\nk\té,5\n",
		"bar":                 "j|2\nk|é,5\n",
		"a header":            "key;price, net\nj;2\nk;é,5\n",
		"a named separator":   "sep=;\r\nj;2,0\r\nk;é,5\r\n",
		"an unusual one":      "sep=:\nk:é,5",
		"CR":                  "j,\"a\rb\"\rk,\"é,5\"\r",
		"UTF-16 with its BOM": "\xff\xfek\x00,\x00\"\x00\xe9\x00,\x005\x00\"\x00",
	}
	for name, text := range files {
		t.Run(name, func(t *testing.T) {
			filtertest.WriteFile(t, "d.csv", text)
			p := filtertest.Start(t, "translate", `source = "a"; dictionary_path = "d.csv"`)
			p.Send(`{"a":"k"}`).Want(`{"a":"k","translation":"é,5"}`)
			if strings.Contains(p.Log(), "sep=") {
				t.Error("a clear file gave a warning")
			}
		})
	}
}

func TestWhatIsWrongWithAFileIsSaid(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, c := range []struct {
		name, text, options, want string
		isRefused                 bool
	}{
		{"d.csv", "j;2,0\nk;1,5\n", "", "could also be split at", false},
		{"d.csv", "j=2\nk=1\n", "", "rows without a separator, 2 in all", false},
		{"d.csv", "j,2\rcaf\xe9,1\r", "", "d.csv: line 2 is not UTF-8", true},
		{"d.yml", "k\x00:\x00 \x001\x00", "", "d.yml: line 1 is not UTF-8", true},
		{"d.csv", strings.Repeat("k,1\n", 3<<20), "", "d.csv: it has 12582912 bytes, and max_file_size is 8388608", true},
		{"d.json", `{"j":1,"k":2}`, "max_file_entries = 1", "d.json: it has 2 entries, and max_file_entries is 1", true},
	} {
		t.Run(c.want, func(t *testing.T) {
			filtertest.WriteFile(t, c.name, c.text)
			options := fmt.Sprintf(`source = "a"; dictionary_path = %q; %s`, c.name, c.options)
			if c.isRefused {
				filtertest.Refuses(t, "translate", map[string]string{options: c.want})
			} else if !strings.Contains(filtertest.Start(t, "translate", options).Log(), c.want) {
				t.Error("there is no such warning")
			}
		})
	}
}

func TestEachFormatIsReadAgainWhenItChanges(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, format := range map[string]string{"d.csv": "\ufeffk,%s\r\n\r\n", "d.JSON": `{"k":"%s"}`, "d.yml": "# note\r\nk: %s\r\n"} {
		t.Run(name, func(t *testing.T) {
			filtertest.WriteFile(t, name, fmt.Sprintf(format, "old"))
			p := filtertest.Start(t, "translate", fmt.Sprintf(`source = "a"; dictionary_path = %q; refresh_interval = 10`, name))
			p.Send(`{"a":"k"}`).Want(`{"a":"k","translation":"old"}`)

			filtertest.WriteFile(t, name, fmt.Sprintf(format, "newer"))
			p.Send(`{"a":"k"}`).Want(`{"a":"k","translation":"old"}`)
			p.Advance(10 * time.Second)
			p.Send(`{"a":"k"}`).Want(`{"a":"k","translation":"newer"}`)

			filtertest.WriteFile(t, name, `"{[`)
			p.Advance(10 * time.Second)
			p.Send(`{"a":"k"}`).Want(`{"a":"k","translation":"newer"}`)
			if !strings.Contains(p.Log(), "stays in use") {
				t.Error("a broken file gave no warning")
			}
		})
	}
}

func TestRefreshBehaviour(t *testing.T) {
	t.Chdir(t.TempDir())
	for behaviour, want := range map[string]string{"merge": `{"a":"gone","translation":"1"}`, "replace": `{"a":"gone"}`} {
		filtertest.WriteFile(t, "d.csv", "gone,1\nk,2\n")
		p := filtertest.Start(t, "translate", fmt.Sprintf(`source = "a"; dictionary_path = "d.csv"; refresh_behaviour = %q`, behaviour))
		filtertest.WriteFile(t, "d.csv", "k,3\n")
		p.Send(`{"a":"gone"} {"a":"k"}`).Want(want, `{"a":"k","translation":"3"}`)
	}
}

func TestBadOptionsAreRefused(t *testing.T) {
	filtertest.Refuses(t, "translate", map[string]string{
		``: "give source",
		`source = "a"; target = "a"; override = false`:         "nothing to do",
		`source = "a"; regex = true; dictionary = { "(" = 1 }`: `the key "("`,
	})
}

func TestECS(t *testing.T) {
	filtertest.Start(t, "translate", `ecs_compatibility = "v8"; source = "a"; dictionary = { x = "y" }`).Send(`{"a":"x"}`).
		Want(`{"a":"y"}`)
}
