package e2e

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/test/internal/apptest"
)

// Each filter's own tests are beside it. These need the real sandbox, clock or workers.

// filterBlock takes options that are parted by "; ".
func filterBlock(plugin, options string) string {
	plugin, _, _ = strings.Cut(plugin, "-") // as in aggregate-code, the name of a reference page
	return fmt.Sprintf("filter %q {\n%s\n}\n", plugin, strings.ReplaceAll(options, "; ", "\n"))
}

// wantEventLines compares a timestamp only if it is wanted.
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

// Only the least time is checked.
func TestTheSleepFilterWaits(t *testing.T) {
	t.Parallel()
	p := app.Pipeline(t, apptest.Stdio(filterBlock("sleep", `time = 0.25; every = 2`))).Start("--batch-size", "2", "--workers", "2")
	p.API()
	start := time.Now()
	p.Send(strings.Repeat("{}\n", 4))
	p.WaitForEvents(4)
	if took := time.Since(start); took < 500*time.Millisecond {
		t.Errorf("took %v, want at least 500ms", took)
	}
	p.Finish("").Want(0, "Manual override")
}

const aggregateByID = `task_id = "%{id}"; drop_originals = true; `

// aggregatePipeline copies the reason for a task's end to the field "by".
func aggregatePipeline(t *testing.T, options string) *apptest.Pipeline {
	return app.Pipeline(t, apptest.Stdio(filterBlock("aggregate", options)+
		filterBlock("mutate", `copy = { "[@metadata][aggregate][ended_by]" = "by" }`)))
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
