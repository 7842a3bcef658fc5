package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/wasmpipe/wasmpipe/runtime/test/internal/apptest"
)

// filterCase is a filter's options, parted by "; ", and the JSON lines that go
// in as one batch and should come out. A timestamp is compared only if wanted.
type filterCase struct{ name, options, in, want string }

func filterBlock(plugin, options string) string {
	return fmt.Sprintf("filter %q {\n%s\n}\n", plugin, strings.ReplaceAll(options, "; ", "\n"))
}

// filterPipeline gives each case a filter of its own, so that one process runs them all.
func filterPipeline(t *testing.T, plugin string, cases []filterCase) *apptest.Pipeline {
	body := "workers = 1\nbatch_size = 1000\n"
	for i, c := range cases {
		body += filterBlock(plugin, fmt.Sprintf(`when = event.case == "%d"; %s`, i, c.options))
	}
	return app.Pipeline(t, apptest.Stdio(body))
}

func checkFilterCases(t *testing.T, p *apptest.Pipeline, cases []filterCase) {
	var stdin strings.Builder
	for i, c := range cases {
		for _, e := range apptest.ParseEvents(t, c.in) {
			e["case"] = fmt.Sprint(i)
			fmt.Fprintln(&stdin, e)
		}
	}
	got := map[any][]apptest.Event{}
	for _, e := range p.Run(stdin.String()).Events() {
		got[e["case"]] = append(got[e["case"]], e.Without("case"))
	}
	for i, c := range cases {
		t.Run(c.name, func(t *testing.T) { wantEventLines(t, got[fmt.Sprint(i)], c.want) })
	}
}

func runFilterCases(t *testing.T, plugin string, cases []filterCase) {
	t.Parallel()
	checkFilterCases(t, filterPipeline(t, plugin, cases), cases)
}

func wantEventLines(t *testing.T, got []apptest.Event, lines string) {
	t.Helper()
	want := apptest.ParseEvents(t, lines)
	if len(got) != len(want) {
		t.Fatalf("got %v\nwant %v", got, want)
	}
	for i, e := range got {
		if want[i]["@timestamp"] == nil {
			e = e.Without("@timestamp")
		}
		if e.String() != want[i].String() {
			t.Errorf("event %d:\n got %v\nwant %v", i, e, want[i])
		}
	}
}

func TestFiltersRefuseBadOptions(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ plugin, options, want string }{
		{"drop", `percentage = 101`, "from 0 to 100"},
		{"drop", `enable_metric = false`, "metrics are always collected"},
		{"kv", `ecs_compatibility = "v1"`, `"v1" is not a choice`},
		{"json", `source = "a"; periodic_flush = true`, "flushed every second"},
		{"grok", `match = { message = ["a", "%{NOPE:x}"] }`, "pattern 2 of message"},
		{"grok", `match = { message = [] }`, "has no pattern"},
		{"grok", `match = { "a[b" = "x" }`, "not a field reference"},
		{"grok", `patterns_dir = ["nowhere"]`, "nowhere"},
		{"grok", `timeout_scope = "batch"`, "event"},
		{"date", `match = ["when"]`, "at least one format"},
		{"date", `match = ["when", "ISO8601"]; timezone = "Mars/Base"`, "Mars/Base"},
		{"mutate", `convert = { a = "int" }`, `is not a type`},
		{"mutate", `rename = ["a", "b", "c"]`, "a value after each key"},
		{"mutate", `rename = [["a"], "b"]`, "expected a key, not a list"},
		{"mutate", `rename = ["a", "b", "a", "c"]`, `the key "a" is repeated`},
		{"mutate", `gsub = ["a", "b"]`, "three items"},
		{"mutate", `gsub = ["a", "(", "c"]`, "gsub of a"},
		{"mutate", `gsub = ["a", "b", "\\k<c>"]`, "names no group"},
		{"sleep", ``, "time is required"},
		{"sleep", `time = "soon"`, "number of seconds"},
		{"sleep", `time = 1; every = 0`, "at least 1"},
		{"sleep", `time = 0; replay = true`, "speed above 0"},
		{"aggregate", `task_id = "%{id}"; code = "x"`, "Use count, sum"},
		{"aggregate", `task_id = "%{id}"; max_tasks = 0`, "at least 1"},
		{"aggregate", `task_id = "%{id}"; count = "n"; sum = { "[n][a]" = "x" }`, "fields of their own"},
	} {
		t.Run(c.plugin+" "+c.want, func(t *testing.T) {
			app.Pipeline(t, apptest.Stdio(filterBlock(c.plugin, c.options))).Run("").Want(2, c.want)
		})
	}
}

func TestMapsAsFlatLists(t *testing.T) {
	t.Parallel()
	body := filterBlock("grok", `match = ["m", "^%{INT:a}$", "m", ["^-$", "^%{WORD:b}$"]]; pattern_definitions = []`) +
		filterBlock("mutate", `rename = ["a", "x", "b", "y"]; add_field = ["k", 1, "k", 2]`)
	got := app.Pipeline(t, apptest.Stdio(body)).Run(`{"m":"1"}`+"\n"+`{"m":"w"}`+"\n", "-w", "1").Events()
	wantEventLines(t, got, `{"m":"1","x":"1","k":["1","2"]}`+"\n"+`{"m":"w","y":"w","k":["1","2"]}`)
}

func TestDateFilter(t *testing.T) {
	runFilterCases(t, "date", []filterCase{
		{"outcomes", `match = ["t", "UNIX", "dd.MM.yyyy"]; timezone = "UTC"; add_tag = ["ok"]`,
			`{"t":86400.5}
			{"t":"02.01.2021"}
			{"t":"never"}
			{"t":["02.01.2021"]}
			{"t":null}
			{}`,
			`{"t":86400.5,"@timestamp":"1970-01-02T00:00:00.500Z","tags":["ok"]}
			{"t":"02.01.2021","@timestamp":"2021-01-02T00:00:00.000Z","tags":["ok"]}
			{"t":"never","tags":["_dateparsefailure"]}
			{"t":["02.01.2021"],"tags":["_dateparsefailure"]}
			{"t":null}
			{}`},
		{"target and locale", `match = ["t", "d MMMM yyyy"]; timezone = "Europe/Berlin"; locale = "de_DE"; target = "[a][b]"`,
			`{"t":"1 März 2022","@timestamp":"2000-01-01T00:00:00Z"}
			{"t":"1 März 2022","a":1}`,
			`{"t":"1 März 2022","@timestamp":"2000-01-01T00:00:00.000Z","a":{"b":"2022-02-28T23:00:00.000Z"}}
			{"t":"1 März 2022","a":1,"tags":["_dateparsefailure"]}`},
		{"zone from a field", `match = ["t", "yyyy-MM-dd"]; timezone = "%{z}"; tag_on_failure = ["x", "y"]`,
			`{"t":"2020-05-05","z":"Asia/Tokyo"}
			{"t":"2020-05-05","tags":["y"]}`,
			`{"t":"2020-05-05","z":"Asia/Tokyo","@timestamp":"2020-05-04T15:00:00.000Z"}
			{"t":"2020-05-05","tags":["y","x"]}`},
	})
}

func TestJSONFilter(t *testing.T) {
	runFilterCases(t, "json", []filterCase{
		{"into the event", `source = "s"; remove_field = ["s"]`,
			`{"env":"a","s":"{\"env\":\"b\",\"id\":18446744073709551557}"}
			{"s":"[1]"}
			{"s":"{"}
			{"s":""}
			{"s":5}
			{"s":false}
			{"s":null}`,
			`{"env":"b","id":18446744073709551557}
			{"s":"[1]","tags":["_jsonparsefailure"]}
			{"s":"{","tags":["_jsonparsefailure"]}
			{"s":"","tags":["_jsonparsefailure"]}
			{"s":5,"tags":["_jsonparsefailure"]}
			{"s":false}
			{"s":null}`},
		{"target", `source = "s"; target = "[a][b]"; tag_on_failure = ["bad"]; remove_field = ["s"]`,
			`{"s":"1.50"}
			{"s":" "}
			{"s":"1","a":"text"}`,
			`{"a":{"b":1.50}}
			{"a":{"b":null}}
			{"s":"1","a":"text","tags":["bad"]}`},
		{"skip_on_invalid_json", `source = "s"; skip_on_invalid_json = true; add_tag = ["ok"]`,
			`{"s":"words"}
			{"s":{"a":1}}
			{"s":"2"}`,
			`{"s":"words"}
			{"s":{"a":1}}
			{"s":"2","tags":["_jsonparsefailure"]}`},
	})
}

func TestDropFilter(t *testing.T) {
	runFilterCases(t, "drop", []filterCase{
		{"all", ``, `{"n":1}`, ``},
		{"none", `percentage = 0`, `{"n":1}`, `{"n":1}`},
	})
	p := app.Pipeline(t, apptest.Stdio(filterBlock("drop", "percentage = 75")))
	// The bounds are ten standard deviations from the mean.
	if kept := len(p.Run(strings.Repeat("{}\n", 4000)).Events()); kept < 725 || kept > 1275 {
		t.Errorf("kept %d events of 4000, want about 1000", kept)
	}
}
