package e2e

import (
	"syscall"
	"testing"

	"github.com/wasmpipe/wasmpipe/runtime/test/internal/apptest"
)

// The systemd unit does not restart after status 2, which Go would otherwise give a crash.
func TestACrashDiesBySignal(t *testing.T) {
	t.Parallel()
	process := app.Pipeline(t, apptest.Stdio("")).Start()
	process.WaitForLog("Pipeline started")
	process.Signal(syscall.SIGSEGV)
	if result := process.Wait(); result.State.Exited() {
		t.Errorf("it ended with %v", result.State)
	}
}
