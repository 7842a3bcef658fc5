package e2e

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/wasmpipe/wasmpipe/runtime/test/internal/apptest"
)

// askAPI makes a request with headers given as name, value...
func askAPI(t *testing.T, address, method, path, body string, headers ...string) (status int, answer string) {
	t.Helper()
	request, err := http.NewRequest(method, "http://"+address+path, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	for i := 0; i < len(headers); i += 2 {
		if request.Header.Set(headers[i], headers[i+1]); headers[i] == "Host" {
			request.Host = headers[i+1]
		}
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return response.StatusCode, string(text)
}

func TestPipelineStats(t *testing.T) {
	t.Parallel()
	process := app.Pipeline(t, apptest.Stdio(`filter "drop" { when = event.n > 2 }`)).
		Start("--pipeline.workers", "3", "--pipeline.batch.size", "7", "--pipeline.batch.delay", "5")
	process.Send(`{"n":1}` + "\n" + `{"n":3}` + "\n" + `{"n":"9"}` + "\n{}\n")
	process.WaitUntil("the batch is done", func() bool { return process.Stat("events.out") == "3" })
	for path, want := range map[string]string{
		"pipeline": "map[batch_delay:5 batch_size:7 workers:3]", "events.in": "4", "events.filtered": "4", "condition_mismatches": "1",
		"plugins.inputs.stdin.events.out": "4", "plugins.filters.drop.events.in": "1", "plugins.filters.drop.events.out": "0",
		"plugins.outputs.stdout.events.out": "3",
	} {
		if got := process.Stat(path); got != want {
			t.Errorf("%s is %s, want %s", path, got, want)
		}
	}
	if status, answer := askAPI(t, process.API(), http.MethodGet, "/_node/stats/pipelines/nope", ""); status != 404 || !strings.Contains(answer, `"error":{"message"`) {
		t.Errorf("an unknown id gave %d %s", status, answer)
	}
	process.Finish("").Want(0)
}

func TestAPIRefusesForeignHostsAndOrigins(t *testing.T) {
	t.Parallel()
	process := app.Pipeline(t, apptest.Stdio("")).Start()
	for _, c := range []struct {
		header, value string
		want          int
	}{
		{"Host", "localhost:9600", 200}, {"Host", "[::1]:9600", 200}, {"Origin", "http://" + process.API(), 200},
		{"Host", "evil.example:9600", 403}, {"Host", "127.0.0.1.evil.example", 403},
		{"Origin", "http://evil.example", 403}, {"Origin", "null", 403}, {"Origin", "http://127.0.0.1:1", 403},
	} {
		if status, _ := askAPI(t, process.API(), http.MethodGet, "/_node/stats/pipelines", "", c.header, c.value); status != c.want {
			t.Errorf("%s: %s gave %d, want %d", c.header, c.value, status, c.want)
		}
	}
}

func TestAPIToken(t *testing.T) {
	t.Parallel()
	p := app.Pipeline(t, apptest.Stdio(""))
	app.Command(t, "run", p.File, "--data-dir", p.DataDir, "--api", "0.0.0.0:0").Want(2, "--api-token-file")

	process := p.Start("--api-token-file", p.WriteFile("token", "\uFEFFs3cret\r\n"))
	for authorization, want := range map[string]int{"": 401, "Bearer s3cre": 401, "Bearer s3cret": 200, "Basic eDpzM2NyZXQ=": 200} {
		if status, _ := askAPI(t, process.API(), http.MethodGet, "/_node/settings", "", "Authorization", authorization); status != want {
			t.Errorf("%q gave %d, want %d", authorization, status, want)
		}
	}
}

func TestSettingsChangeAllOrNothing(t *testing.T) {
	t.Parallel()
	process := app.Pipeline(t, apptest.Stdio("")).Start()
	for _, step := range []struct {
		changes string
		status  int
		after   string
	}{
		{`"main.stdout.retry.backoff":"100ms"`, 200, `"main.stdout.retry.backoff":"100ms"`},
		{`"main.stdout.retry.count":9,"main.stdout.retry.backoff":"0s"`, 400, `"main.stdout.retry.backoff":"100ms"`},
		{`"main.other.retry.count":9`, 400, `"main.stdout.retry.backoff":"100ms"`},
		{`"main.stdout.retry.cont":null`, 400, `"main.stdout.retry.backoff":"100ms"`},
		{`"main.stdout.retry.backoff":null,"main.stdout.retry.statuses":[500]`, 200, `"main.stdout.retry.statuses":[500]`},
	} {
		status, answer := askAPI(t, process.API(), http.MethodPut, "/_node/settings", `{"transient":{`+step.changes+`}}`)
		_, after := askAPI(t, process.API(), http.MethodGet, "/_node/settings", "")
		if status != step.status || after != `{"transient":{`+step.after+"}}\n" {
			t.Errorf("%s gave %d %s, and then %s", step.changes, status, answer, after)
		}
	}
}

func TestProfilesAreOffUnlessAskedFor(t *testing.T) {
	t.Parallel()
	for want, flags := range map[int][]string{404: nil, 200: {"--pprof"}} {
		process := app.Pipeline(t, apptest.Stdio("")).Start(flags...)
		if status, _ := askAPI(t, process.API(), http.MethodGet, "/debug/pprof/heap", ""); status != want {
			t.Errorf("with %v: %d", flags, status)
		}
	}
}
