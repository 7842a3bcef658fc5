package e2e

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/wasmpipe/wasmpipe/runtime/test/internal/apptest"
)

const aggregateByID = `task_id = "%{id}"; drop_originals = true; `

// aggregatePipeline copies the reason for a task's end to the field "by".
func aggregatePipeline(t *testing.T, options string) *apptest.Pipeline {
	return app.Pipeline(t, apptest.Stdio(filterBlock("aggregate", options)+
		filterBlock("mutate", `copy = { "[@metadata][aggregate][ended_by]" = "by" }`)))
}

func TestAggregateFilter(t *testing.T) {
	t.Parallel()
	for _, c := range []filterCase{
		{"measures", aggregateByID + `count = "n"; sum = { "[v][sum]" = "v", none = "gone" }; min = { "[v][min]" = "v", no = "gone" }; max = { "[v][max]" = "v" }; first = { a = "v" }; last = { z = "v" }; collect = { all = "v" }`,
			`{"id":1,"v":{"k":1}}
			{"id":1,"v":"10"}
			{"id":1,"v":-2}
			{"id":1,"v":0.5}
			{"id":1,"v":"x"}
			{"id":1,"v":null}`,
			`{"task_id":"1","by":"shutdown","n":6,"none":0,"v":{"sum":8.5,"min":-2,"max":10},"a":{"k":1},"z":"x","all":[{"k":1},"10",-2,0.5,"x"]}`},
		{"end_tag and originals", `task_id = "%{id}"; count = "n"; end_tag = "end"; add_field = { seen = "y" }`,
			`{"id":"a"}
			{"other":1}
			{"id":"a","tags":["x","end"]}
			{"id":"a","tags":"end"}`,
			`{"id":"a","seen":"y"}
			{"other":1}
			{"id":"a","tags":["x","end"],"seen":"y"}
			{"task_id":"a","by":"end_tag","n":2,"seen":"y"}
			{"id":"a","tags":"end","seen":"y"}
			{"task_id":"a","by":"end_tag","n":1,"seen":"y"}`},
		{"max_tasks", aggregateByID + `count = "n"; max_tasks = 2`,
			`{"id":"a"}
			{"id":"b"}
			{"id":"a"}
			{"id":"c"}`,
			`{"task_id":"a","by":"eviction","n":2,"tags":["_aggregateevicted"]}
			{"task_id":"b","by":"shutdown","n":1}
			{"task_id":"c","by":"shutdown","n":1}`},
		{"big numbers", aggregateByID + `sum = { s = "v" }; max = { m = "v" }`,
			`{"id":1,"v":18446744073709551556}
			{"id":1,"v":18446744073709551557}
			{"id":2,"v":10000000000000000000}
			{"id":3,"v":90000000000000000000000000000000000000}
			{"id":3,"v":90000000000000000000000000000000000000}`,
			`{"task_id":"1","by":"shutdown","s":36893488147419103113,"m":18446744073709551557}
			{"task_id":"2","by":"shutdown","s":10000000000000000000,"m":10000000000000000000}
			{"task_id":"3","by":"shutdown","s":1.8e+38,"m":90000000000000000000000000000000000000}`},
	} {
		t.Run(c.name, func(t *testing.T) { wantEventLines(t, aggregatePipeline(t, c.options).Run(c.in).Events(), c.want) })
	}
}

func TestAggregateTimeout(t *testing.T) {
	t.Parallel()
	p := aggregatePipeline(t, aggregateByID+`count = "n"; timeout = "10ms"`).Start()
	p.Send("{\"id\":1}\n")
	wantEventLines(t, p.WaitForEvents(1), `{"task_id":"1","by":"timeout","n":1}`)
	if events := p.Finish("").Events(); len(events) != 1 {
		t.Errorf("the task was emitted again: %v", events)
	}
}

func TestAggregateCapsCollectedValues(t *testing.T) {
	t.Parallel()
	large := fmt.Sprintf("{\"id\":2,\"v\":%q}\n", strings.Repeat("x", 400<<10))
	events := aggregatePipeline(t, aggregateByID+`count = "n"; collect = { all = "v" }`).
		Run(strings.Repeat("{\"id\":1,\"v\":0}\n", 10_001) + strings.Repeat(large, 3)).Events()
	var got []string
	for _, e := range events {
		got = append(got, fmt.Sprintf("%v %d %v", e["n"], len(e["all"].([]any)), e["tags"]))
	}
	if want := []string{"10001 10000 [_aggregatetruncated]", "3 2 [_aggregatetruncated]"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAggregateEvictsBeforeMemoryRunsOut(t *testing.T) {
	t.Parallel()
	const tasks = 150
	var stdin strings.Builder
	for id := range tasks {
		fmt.Fprintf(&stdin, "{\"id\":%d,\"v\":%q}\n", id, strings.Repeat("x", 256<<10))
	}
	p := app.Pipeline(t, apptest.Stdio(filterBlock("aggregate", aggregateByID+`last = { v = "v" }; remove_field = ["v"]`)))
	events := p.Run(stdin.String()).Events()
	if len(events) != tasks || events[0]["tags"] == nil || events[tasks-1]["tags"] != nil {
		t.Errorf("want %d results, of which only the oldest were evicted; got %v", tasks, events)
	}
}

func TestAggregateIgnoresBatchesAndWorkers(t *testing.T) {
	t.Parallel()
	random, total := rand.New(rand.NewPCG(1, 2)), new(big.Int)
	var stdin strings.Builder
	for range 2000 {
		v, tag := new(big.Int).Lsh(big.NewInt(random.Int64()-1<<62), random.UintN(40)), "on"
		if total.Add(total, v); random.IntN(10) == 0 {
			tag = "end"
		}
		fmt.Fprintf(&stdin, "{\"id\":%d,\"v\":%v,\"tags\":[%q]}\n", random.IntN(12), v, tag)
	}
	p := aggregatePipeline(t, aggregateByID+`end_tag = "end"; max_tasks = 9; count = "n"; sum = { s = "v" }; min = { m = "v" }; first = { a = "v" }; last = { z = "v" }; collect = { all = "v" }`)
	var reference []string
	for _, flags := range []string{"-w 1 -b 1", "-w 1 -b 500", "-w 4 -b 7"} {
		var results []string
		sum := new(big.Int)
		for _, e := range p.Run(stdin.String(), strings.Fields(flags)...).Events() {
			part, ok := new(big.Int).SetString(fmt.Sprint(e["s"]), 10)
			if !ok {
				t.Fatalf("%s: the sum is not whole: %v", flags, e)
			}
			sum.Add(sum, part)
			results = append(results, e.Without("@timestamp").String())
		}
		if sum.Cmp(total) != 0 {
			t.Errorf("%s: the sums add up to %v, want %v", flags, sum, total)
		}
		if slices.Sort(results); reference == nil {
			reference = results
		} else if !slices.Equal(results, reference) {
			t.Errorf("%s gives other results than one event at a time", flags)
		}
	}
}
