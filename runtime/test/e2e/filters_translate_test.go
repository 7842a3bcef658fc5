package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/wasmpipe/wasmpipe/runtime/test/internal/apptest"
)

func TestTranslateReadsCSVDialects(t *testing.T) {
	t.Parallel()
	var cases []filterCase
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
	for name := range files {
		cases = append(cases, filterCase{name, fmt.Sprintf(`source = "a"; dictionary_path = "%s.csv"`, name), `{"a":"k"}`, `{"a":"k","translation":"é,5"}`})
	}
	p := filterPipeline(t, "translate", cases)
	for name, text := range files {
		p.WriteFile(name+".csv", text)
	}
	checkFilterCases(t, p, cases)
	if log := p.Run("").Stderr; strings.Contains(log, "sep=") {
		t.Errorf("a clear file gave a warning:\n%s", log)
	}
}

func TestTranslateSaysWhatIsWrongWithAFile(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name, text, options, want string
		status                    int
	}{
		{"d.csv", "j;2,0\nk;1,5\n", "", "could also be split at", 0},
		{"d.csv", "j=2\nk=1\n", "", "rows without a separator, 2 in all", 0},
		{"d.csv", "j,2\rcaf\xe9,1\r", "", "d.csv: line 2 is not UTF-8", 2},
		{"d.yml", "k\x00:\x00 \x001\x00", "", "d.yml: line 1 is not UTF-8", 2},
		{"d.csv", strings.Repeat("k,1\n", 3<<20), "", "d.csv: it has 12582912 bytes, and max_file_size is 8388608", 2},
		{"d.json", `{"j":1,"k":2}`, "max_file_entries = 1", "d.json: it has 2 entries, and max_file_entries is 1", 2},
	} {
		t.Run(c.want, func(t *testing.T) {
			p := app.Pipeline(t, apptest.Stdio(filterBlock("translate", fmt.Sprintf(`source = "a"; dictionary_path = %q; %s`, c.name, c.options))))
			p.WriteFile(c.name, c.text)
			p.Run("").Want(c.status, c.want)
		})
	}
}

func TestTranslateRefreshesTheLargestFileInTheDefaultMemory(t *testing.T) {
	t.Parallel()
	p := app.Pipeline(t, apptest.Stdio(filterBlock("translate", `source = "a"; dictionary_path = "d.csv"; refresh_interval = 0.001; limits { timeout = "1m" }`)))
	write := func(version int) (value string) {
		value = fmt.Sprintf("%033d", version)
		var text strings.Builder
		for key := range 200_000 {
			fmt.Fprintf(&text, "%06d,%s\n", key, value)
		}
		p.WriteFile("d.csv", text.String())
		return value
	}
	want := write(0)
	process := p.Start("-w", "1", "--batch-delay", "5ms")
	for version := range 5 {
		if version > 0 {
			want = write(version)
		}
		process.Send(`{"a":"000007"}` + "\n")
		if got := process.WaitForEvents(version + 1)[version]["translation"]; got != want {
			t.Fatalf("got %v, want %s", got, want)
		}
	}
	if log := process.Finish("").Want(0).Stderr; strings.Contains(log, "out of memory") {
		t.Errorf("%.2000s", log)
	}
}

func TestTranslate(t *testing.T) {
	runaway := `{"a":"` + strings.Repeat("a", 100) + `!"`
	runFilterCases(t, "translate", []filterCase{
		{"a runaway key", `source = "a"; regex = true; dictionary = { "(a+)+$" = "x", "!" = "y" }; fallback = "z"; add_tag = ["ok"]`,
			runaway + "}\n" + `{"a":"!"}`, runaway + `,"tags":["_translatetimeout"]}` + "\n" + `{"a":"!","translation":"y","tags":["ok"]}`},
	})
}
