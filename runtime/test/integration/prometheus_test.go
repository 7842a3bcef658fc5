//go:build integration && unix

package integration

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/wasmpipe/wasmpipe/runtime/test/internal/apptest"
)

func TestPromtoolAcceptsTheMetrics(t *testing.T) {
	install(t, "debian", "promtool:prometheus")
	process := app.Pipeline(t, apptest.Stdio(fmt.Sprintf("filter \"tour\" {\nmodule = %q\ntarget = \"t\"\n}", app.Module(t, "examples/filters/tour/go")))).Start()
	process.Send(`{"action":"log","value":"x"}` + "\n")
	process.WaitForEvents(1)
	response, err := http.Get("http://" + process.API() + "/metrics")
	must(t, err)
	defer response.Body.Close()
	var text strings.Builder
	check := exec.Command("promtool", "check", "metrics")
	check.Stdin = io.TeeReader(response.Body, &text)
	if out, err := check.CombinedOutput(); err != nil || !strings.Contains(text.String(), `counter="logged"} 2`) {
		t.Errorf("%v: %s\n%s", err, out, &text)
	}
}

func TestTheAlertRulesPassTheirTests(t *testing.T) {
	install(t, "debian", "promtool:prometheus")
	if out, err := exec.Command("promtool", "test", "rules", app.Path("packaging/monitoring/alerts_test.yml")).CombinedOutput(); err != nil {
		t.Errorf("%v: %s", err, out)
	}
}

// dashboardQueries returns the dashboard's queries, as Grafana sends them with every instance and pipeline chosen.
func dashboardQueries(t *testing.T) (queries []string) {
	text, err := os.ReadFile(app.Path("packaging/monitoring/dashboard.json"))
	must(t, err)
	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	must(t, json.Unmarshal(text, &dashboard))
	variables := strings.NewReplacer("$instance", ".*", "$pipeline", ".*", "$__rate_interval", "1m")
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			queries = append(queries, variables.Replace(target.Expr))
		}
	}
	if len(queries) == 0 {
		t.Fatal("the dashboard has no queries")
	}
	return queries
}

// The rules' own tests make their series up, so this checks the names and labels against a real process.
func TestPrometheusShowsALossInTheAlertsAndEveryPanel(t *testing.T) {
	install(t, "debian", "prometheus:prometheus")
	pipeline := app.Pipeline(t, fmt.Sprintf(`
	pipeline "web" {
		input "stdin" {}
		output "http" {
			url = "http://127.0.0.1:%d"
			retry {
				count        = 0
				on_exhausted = "drop"
			}
			buffer {}
		}
	}`, apptest.VacantPort(t)))
	process := pipeline.Start()
	process.Send("lost\n")
	settings := pipeline.WriteFile("prometheus.yml", fmt.Sprintf(`
global: {scrape_interval: 200ms, evaluation_interval: 200ms}
rule_files: [%q]
scrape_configs: [{job_name: logs, static_configs: [{targets: [%q]}]}]`, app.Path("packaging/monitoring/alerts.yml"), process.API()))
	address := fmt.Sprintf("127.0.0.1:%d", apptest.VacantPort(t))
	server := exec.Command("prometheus", "--config.file", settings, "--storage.tsdb.path", t.TempDir(), "--web.listen-address", address)
	must(t, server.Start())
	defer server.Wait()         //nolint:errcheck // it is killed
	defer server.Process.Kill() //nolint:errcheck // it may have ended

	hasSeries := func(query string) bool {
		response, err := http.PostForm("http://"+address+"/api/v1/query", url.Values{"query": {query}})
		if err != nil {
			return false
		}
		defer response.Body.Close()
		var answer struct{ Data struct{ Result []any } }
		return json.NewDecoder(response.Body).Decode(&answer) == nil && len(answer.Data.Result) > 0
	}
	for _, query := range append(dashboardQueries(t),
		`ALERTS{alertname="WasmpipeLosingData", alertstate="firing", code="dropped_on_exhausted"}`,
		`ALERTS{alertname="WasmpipeProblem", code="output_down"}`,
	) {
		process.WaitUntil("a result for "+query, func() bool { return hasSeries(query) })
	}
}
