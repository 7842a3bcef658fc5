package aggregate

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wasmpipe/wasmpipe/plugins/internal/filtertest"
)

func init() { Register() }

const byID = `task_id = "%{id}"; drop_originals = true; `

func TestResults(t *testing.T) {
	filtertest.Run(t, "aggregate", []filtertest.Case{
		{"measures", byID + `count = "n"; sum = { "[v][sum]" = "v", none = "gone" }; min = { "[v][min]" = "v", no = "gone" }; max = { "[v][max]" = "v" }; first = { a = "v" }; last = { z = "v" }; collect = { all = "v" }`,
			`{"id":1,"v":{"k":1}}
			{"id":1,"v":"10"}
			{"id":1,"v":-2}
			{"id":1,"v":0.5}
			{"id":1,"v":"x"}
			{"id":1,"v":null}`,
			`{"task_id":"1","@metadata":{"aggregate":{"ended_by":"shutdown"}},"n":6,"none":0,"v":{"sum":8.5,"min":-2,"max":10},"a":{"k":1},"z":"x","all":[{"k":1},"10",-2,0.5,"x"]}`},
		{"end_tag and originals", `task_id = "%{id}"; count = "n"; end_tag = "end"; add_field = { seen = "y" }`,
			`{"id":"a"}
			{"other":1}
			{"id":"a","tags":["x","end"]}
			{"id":"a","tags":"end"}`,
			`{"id":"a","seen":"y"}
			{"other":1}
			{"id":"a","tags":["x","end"],"seen":"y"}
			{"task_id":"a","@metadata":{"aggregate":{"ended_by":"end_tag"}},"n":2,"seen":"y"}
			{"id":"a","tags":"end","seen":"y"}
			{"task_id":"a","@metadata":{"aggregate":{"ended_by":"end_tag"}},"n":1,"seen":"y"}`},
		{"max_tasks", byID + `count = "n"; max_tasks = 2`,
			`{"id":"a"}
			{"id":"b"}
			{"id":"a"}
			{"id":"c"}`,
			`{"task_id":"a","@metadata":{"aggregate":{"ended_by":"eviction"}},"n":2,"tags":["_aggregateevicted"]}
			{"task_id":"b","@metadata":{"aggregate":{"ended_by":"shutdown"}},"n":1}
			{"task_id":"c","@metadata":{"aggregate":{"ended_by":"shutdown"}},"n":1}`},
		{"big numbers", byID + `sum = { s = "v" }; max = { m = "v" }`,
			`{"id":1,"v":18446744073709551556}
			{"id":1,"v":18446744073709551557}
			{"id":2,"v":10000000000000000000}
			{"id":3,"v":90000000000000000000000000000000000000}
			{"id":3,"v":90000000000000000000000000000000000000}`,
			`{"task_id":"1","@metadata":{"aggregate":{"ended_by":"shutdown"}},"s":36893488147419103113,"m":18446744073709551557}
			{"task_id":"2","@metadata":{"aggregate":{"ended_by":"shutdown"}},"s":10000000000000000000,"m":10000000000000000000}
			{"task_id":"3","@metadata":{"aggregate":{"ended_by":"shutdown"}},"s":1.8e+38,"m":90000000000000000000000000000000000000}`},
	})
}

func TestATaskTimesOutOnce(t *testing.T) {
	const result = `{"task_id":"1","@metadata":{"aggregate":{"ended_by":"timeout"}},"n":1}`
	p := filtertest.Start(t, "aggregate", byID+`count = "n"; timeout = "10s"`)
	p.Send(`{"id":1}`).Want()
	p.Advance(9 * time.Second)
	p.Flush().Want()
	p.Advance(time.Second)
	p.Flush().Want(result)
	p.Flush().Want()

	// A batch that comes before the flush does not prolong the task.
	p.Send(`{"id":1}`).Want()
	p.Advance(10 * time.Second)
	p.Send(`{"other":1}`).Want(`{"other":1}`, result)
	p.Close().Want()
}

func TestCollectedValuesAreCapped(t *testing.T) {
	large := fmt.Sprintf(`{"id":2,"v":%q}`, strings.Repeat("x", 400<<10))
	p := filtertest.Start(t, "aggregate", byID+`count = "n"; collect = { all = "v" }`)
	p.Send(strings.Repeat(`{"id":1,"v":0}`, 10_001), strings.Repeat(large, 3)).Want()
	var got []string
	for _, e := range p.Close().Events {
		got = append(got, fmt.Sprintf("%v %d %v", e["n"], len(e["all"].([]any)), e["tags"]))
	}
	if want := []string{"10001 10000 [_aggregatetruncated]", "3 2 [_aggregatetruncated]"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestBadOptionsAreRefused(t *testing.T) {
	filtertest.Refuses(t, "aggregate", map[string]string{
		`task_id = "%{id}"; code = "x"`:                            "Use count, sum",
		`task_id = "%{id}"; max_tasks = 0`:                         "at least 1",
		`task_id = "%{id}"; count = "n"; sum = { "[n][a]" = "x" }`: "fields of their own",
		`task_id = "%{id}"; timeout = "0s"`:                        "above 0",
	})
}
