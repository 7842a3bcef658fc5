//go:build integration

package e2e

import (
	"os"
	"testing"

	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/diagnose"
	"github.com/wasmpipe/wasmpipe/runtime/test/internal/apptest"
)

func tuning(t *testing.T, name string) *apptest.Pipeline {
	text, err := os.ReadFile(app.Path("examples/tuning/" + name + ".hcl"))
	if err != nil {
		t.Fatal(err)
	}
	return app.Pipeline(t, string(text))
}

// This is not parallel, since the walk-throughs need the CPUs to themselves.
func TestTuningWalkThroughs(t *testing.T) {
	tuning(t, "batching").Run("", "--batch-size", "1", "--var", "events=1000").Want(0, "delivered=1000", "events_per_second")

	address := "receiver=" + vacantAddress(t)
	sender := tuning(t, "dead-output").Start("--var", address)
	sender.WaitForLog("Output cannot deliver")
	wantVerdict(t, sender, "1s", diagnose.OutputDown, "collector")
	tuning(t, "receiver").Start("--var", address)
	sender.Wait().Want(0, `"delivered":100000`)

	limited := tuning(t, "one-worker").Start()
	limited.WaitForLog("Pipeline started")
	wantVerdict(t, limited, "3s", diagnose.SingleWorker, "pacer")
	terminate(limited)
	limited = tuning(t, "one-worker").Start("--workers", "2")
	limited.WaitForLog("Pipeline started")
	wantVerdict(t, limited, "3s", diagnose.FilterCPU, "redact")
	terminate(limited)

	if got := tuning(t, "ordered").Run("6\n3\n1\n", "--workers", "1", "--ordered", "true").Want(0).Stdout; got != "6\n3\n1\n" {
		t.Errorf("one worker gave %q", got)
	}
	tuning(t, "ordered").Run("", "--workers", "3", "--ordered", "true").Want(2, "single pipeline worker")
}
