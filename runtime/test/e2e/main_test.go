// Package e2e tests the wasmpipe binary as its users run it. Tests that take seconds of CPU have the build tag integration.
package e2e

import (
	"flag"
	"os"
	"runtime"
	"strconv"
	"testing"

	"github.com/wasmpipe/wasmpipe/runtime/test/internal/apptest"
)

var app apptest.App

func TestMain(m *testing.M) {
	// These tests mostly wait, so more can run at once than there are CPUs. A -parallel flag is parsed later, and wins.
	if err := flag.Set("test.parallel", strconv.Itoa(3*runtime.GOMAXPROCS(0))); err != nil {
		panic(err)
	}
	os.Exit(app.Main(m))
}
