package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/api"
	"github.com/wasmpipe/wasmpipe/runtime/test/internal/apptest"
)

func problemsIn(t *testing.T, text string) []api.Problem {
	t.Helper()
	var answer struct{ Problems []api.Problem }
	if err := json.Unmarshal([]byte(text), &answer); err != nil {
		t.Fatalf("%v: %s", err, text)
	}
	return answer.Problems
}

func placesOf(problems []api.Problem) (places []string) {
	for _, p := range problems {
		places = append(places, fmt.Sprintf("pipeline=%q,plugin=%q,code=%q,status=%q", p.Pipeline, p.Plugin, p.Code, p.Status))
	}
	slices.Sort(places)
	return places
}

func droppingOutput(id, address string) string {
	return fmt.Sprintf("output \"http\" {\nid = %q\nurl = \"http://%s/\"\nretry {\ncount = 0\non_exhausted = \"drop\"\n}\n}\n", id, address)
}

func TestEveryViewGivesTheSameProblemsAndOnlyTheTokenTheirCauses(t *testing.T) {
	t.Parallel()
	closed := vacantAddress(t)
	p := app.Pipeline(t, apptest.Stdio(droppingOutput("search", closed)+droppingOutput("archive", closed))+`
	pipeline "files" {
		input "file" { path = ["private/*.log"] }
		output "null" {}
	}
	pipeline "well" {
		input "http" { address = "127.0.0.1:0" }
		output "null" {}
	}`)
	token := p.WriteFile("token", "sesame")
	process := p.Start("--api-token-file", token)
	get := func(path string, headers ...string) string {
		_, text := askAPI(t, process.API(), http.MethodGet, path, "", headers...)
		return text
	}
	withToken := []string{"Authorization", "Bearer sesame"}
	process.Send("{}\n")
	process.WaitUntil("five problems", func() bool { return len(problemsIn(t, get("/_health_report"))) == 5 })

	report := get("/_health_report", withToken...)
	want := placesOf(problemsIn(t, report))
	explain := []string{"explain", "--api", process.API(), "--api-token-file", token, "--sample", "0.1"}
	for view, text := range map[string]string{
		"the report": report, "the page": get("/ui/state", withToken...), "explain": app.Command(t, append(explain, "--json")...).Want(0).Stdout,
	} {
		problems := problemsIn(t, text)
		if !slices.Equal(placesOf(problems), want) || slices.ContainsFunc(problems, func(p api.Problem) bool { return p.Cause == "" || p.Since == "" || p.Advice == "" }) {
			t.Errorf("%s has %+v", view, problems)
		}
	}
	metrics := scrape(t, process)
	for _, place := range want {
		if metrics["wasmpipe_problem{"+place+"}"] != "1" {
			t.Errorf("no metric has %s", place)
		}
	}
	text := app.Command(t, explain...).Want(0).Stdout
	for _, want := range []string{"main: output_down (search)", "output_down (yellow) in main.archive", "dropped_on_exhausted", "refused", "private/*.log"} {
		if !strings.Contains(text, want) {
			t.Errorf("explain lacks %q:\n%s", want, text)
		}
	}
	if !strings.Contains(report, "1 of 3 pipelines are healthy") || !strings.Contains(get("/", withToken...), `"status":"yellow"`) {
		t.Error(report)
	}

	for _, public := range []string{get("/_health_report"), get("/_health_report", "Authorization", "Bearer wrong"), get("/metrics")} {
		if !strings.Contains(public, "output_down") || strings.Contains(public, closed) || strings.Contains(public, "private") || strings.Contains(public, "cannot deliver") {
			t.Errorf("without the token: %s", public)
		}
	}
}

func TestProblemsAreLoggedWithoutTheAPI(t *testing.T) {
	t.Parallel()
	process := app.Pipeline(t, apptest.Stdio(droppingOutput("search", vacantAddress(t)))).Start("--api", "off")
	process.Send("{}\n")
	process.WaitForLog("output_down")
}

func TestAnOutputThatBlocksSaysThatLaterOnesWait(t *testing.T) {
	t.Parallel()
	blocking := fmt.Sprintf("output \"http\" {\nid = \"search\"\nurl = \"http://%s/\"\n}\n", vacantAddress(t))
	for outputs, doOthersWait := range map[string]bool{
		blocking + `output "null" {}`:                                   true,
		"output \"null\" {}\n" + blocking:                               false,
		droppingOutput("search", vacantAddress(t)) + `output "null" {}`: false,
	} {
		process := app.Pipeline(t, "pipeline \"main\" {\ninput \"stdin\" {}\n"+outputs+"\n}").Start()
		process.Send("{}\n")
		process.WaitForLog("output_down")
		var answer api.Explanation
		_, text := askAPI(t, process.API(), http.MethodGet, "/_explain?sample=100ms", "")
		if err := json.Unmarshal([]byte(text), &answer); err != nil {
			t.Fatal(err)
		}
		const note = "outputs after it wait"
		isAdvised := slices.ContainsFunc(answer.Problems, func(p api.Problem) bool { return strings.Contains(p.Advice, note) })
		if isAdvised != doOthersWait || strings.Contains(answer.Pipelines["main"].Evidence, note) != doOthersWait {
			t.Errorf("%s gives %s", outputs, text)
		}
	}
}

func TestAQuickStopLeavesAPageTimeToAskAgain(t *testing.T) {
	t.Parallel()
	process := app.Pipeline(t, apptest.Stdio("")).Start()
	address := process.API()
	asked := time.Now()
	askAPI(t, address, http.MethodGet, "/ui/state", "")
	process.Finish("").Want(0)
	if lasted := time.Since(asked); lasted < time.Second {
		t.Errorf("the process ended %v after the page asked", lasted)
	}
}
