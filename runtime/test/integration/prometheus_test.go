//go:build integration && unix

package integration

import (
	"fmt"
	"io"
	"net/http"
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
