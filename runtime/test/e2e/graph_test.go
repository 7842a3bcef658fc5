package e2e

import (
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/wasmpipe/wasmpipe/runtime/test/internal/apptest"
)

type graphStep struct {
	Kind, ID, File, When string
	Line                 int
	Steps                []graphStep
	Reaches              []struct {
		ID          string
		Conditional bool
	}
}

type pageGraph struct {
	Version string
	Seconds float64
	Cases   map[string]float64
	Tags    []struct {
		Tag, Filter string
		Total       int
	}
	Outline *struct{ Steps []graphStep }
}

func getJSON[T any](t *testing.T, process *apptest.Process, path string) (answer T) {
	t.Helper()
	_, text := askAPI(t, process.API(), http.MethodGet, path, "")
	if err := json.Unmarshal([]byte(text), &answer); err != nil {
		t.Fatal(err, text)
	}
	return answer
}

func graphOfMain(t *testing.T, process *apptest.Process, version string) pageGraph {
	t.Helper()
	return getJSON[pageGraph](t, process, "/ui/graph?pipeline=main&version="+version)
}

// describeSteps gives a line for each case and each plugin with a condition. A ? marks an output that a further condition guards.
func describeSteps(steps []graphStep) (lines []string) {
	for _, step := range steps {
		line := fmt.Sprintf("%s:%d %s %s", filepath.Base(step.File), step.Line, step.Kind, step.When)
		if step.Kind == "case" || step.Kind == "unmatched" {
			line = strings.TrimSpace(line) + " ->"
			for _, output := range step.Reaches {
				line += " " + output.ID + map[bool]string{true: "?"}[output.Conditional]
			}
		}
		if step.When != "" || step.Kind == "case" || step.Kind == "unmatched" {
			lines = append(lines, line)
		}
		lines = append(lines, describeSteps(step.Steps)...)
	}
	return lines
}

func wantLines(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

const branchingSteps = `switch {
	case {
		when = event.n == 1
		output "null" { id = "never" }
		filter "drop" { id = "all" }
	}
	case {
		when = event.n == 2
		filter "drop" {
			id         = "half"
			percentage = 50
		}
		output "null" { id = "twos" }
	}
	case {
		when = event.n > 2
		switch {
			case {
				when = event.n == 3
				output "null" { id = "threes" }
			}
			case {
				filter "drop" { id = "large" }
			}
		}
	}
}
filter "drop" {
	id   = "some"
	when = event.debug
}`

func TestCasesReachOnlyTheirOutputs(t *testing.T) {
	t.Parallel()
	process := app.Pipeline(t, apptest.Stdio(branchingSteps)).Start()
	g := graphOfMain(t, process, "")
	wantLines(t, describeSteps(g.Outline.Steps),
		"pipeline.hcl:4 case event.n == 1 ->",
		"pipeline.hcl:9 case event.n == 2 -> twos stdout",
		"pipeline.hcl:17 case event.n > 2 -> threes? stdout",
		"pipeline.hcl:20 case event.n == 3 -> threes stdout",
		"pipeline.hcl:24 case ->",
		"pipeline.hcl:4 unmatched -> stdout",
		"pipeline.hcl:30 filter event.debug")
	if graphOfMain(t, process, g.Version).Outline != nil {
		t.Error("the outline was sent again")
	}

	type edge struct{ ID string }
	type info struct {
		Graph struct{ Graph struct{ Edges []edge } }
	}
	var edges []string
	for _, e := range getJSON[struct{ Pipelines map[string]info }](t, process, "/_node/pipelines?graph=true").Pipelines["main"].Graph.Graph.Edges {
		edges = append(edges, e.ID)
	}
	wantLines(t, edges, "stdin __QUEUE__", "__QUEUE__ __SWITCH_2__", "__SWITCH_2__ all", "__SWITCH_2__ half", "__SWITCH_2__ __SWITCH_5__", "__SWITCH_5__ large",
		"half some", "__SWITCH_5__ some", "__SWITCH_2__ some", "half twos", "__SWITCH_5__ threes", "some stdout")
}

func TestGraphSpellsLogstashConditions(t *testing.T) {
	t.Parallel()
	p := app.Pipeline(t, "")
	p.Env = []string{"SITE=from-the-environment"}
	p.File = p.WriteFile("main.conf", strings.ReplaceAll(`input { stdin {} }
filter {
  if [type] == "probe" and ![keep] { drop {} }
  if [site] =~ /^a/ or [site] == "${SITE}" { mutate { add_tag => "a" } drop {} }
  else if [token] == "hunter2" or [key] == "${API_KEY:hunter2}" { mutate { add_tag => "b" } }
}
output {
  if "b" in [tags] { stdout { id => "b" } } else { stdout { id => "rest" } }
}`, "\n", "\r\n"))
	wantLines(t, describeSteps(graphOfMain(t, p.Start(), "").Outline.Steps),
		`main.conf:3 filter [type] == "probe" and ![keep]`,
		`main.conf:4 case [site] =~ /^a/ or [site] == "${SITE}" ->`,
		`main.conf:5 case [token] == *** or [key] == *** -> b? rest?`,
		`main.conf:4 unmatched -> b? rest?`,
		`main.conf:8 case "b" in [tags] -> b`,
		`main.conf:8 case -> rest`)
}

func TestGraphFollowsReloads(t *testing.T) {
	t.Parallel()
	const steps = `switch {
		case {
			when = event.n == 1
			filter "grok" { match = { message = "^ok" } }
			filter "split" { field = "n" }
		}
	}`
	p := app.Pipeline(t, apptest.Stdio(steps))
	process := p.Start()
	sent, reloads := 0, 0
	sendTwo := func() {
		process.Send(`{"n":1,"message":"bad"}` + "\n" + `{"n":1,"message":"ok"}` + "\n")
		sent += 2
		process.WaitForEvents(sent)
	}
	reload := func(text string) {
		p.WriteFile("pipeline.hcl", apptest.Stdio(text))
		process.Signal(syscall.SIGHUP)
		reloads++
		process.WaitUntil("a reload", func() bool { return strings.Count(process.Stderr(), "Reloaded") == reloads })
	}
	sendTwo()
	first := graphOfMain(t, process, "")
	id := first.Outline.Steps[0].Steps[0].ID

	// This changes nothing that runs.
	reload("# a comment\n" + strings.Replace(steps, " == ", "==", 1))
	wantLines(t, describeSteps(graphOfMain(t, process, first.Version).Outline.Steps)[:1], "pipeline.hcl:5 case event.n==1 -> stdout")

	reload(strings.Replace(steps, "switch {", "switch {\ncase { when = event.n == 0 }", 1))
	sendTwo()
	g := graphOfMain(t, process, "")
	cases := g.Outline.Steps[0].Steps
	// On a slow machine the first two events are no longer in the window.
	if events := math.Round(g.Cases[id] * g.Seconds); cases[1].ID != id || g.Cases[cases[0].ID] != 0 || events != 4 && (events != 2 || g.Seconds < 10) {
		t.Errorf("%v events in %s: %+v", events, id, g)
	}
	if got := fmt.Sprint(g.Tags); got != "[{_grokparsefailure grok 2} {_split_type_failure split 4}]" {
		t.Errorf("the tags are %s", got)
	}
}
