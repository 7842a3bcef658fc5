//go:build integration && unix

package integration

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/wasmpipe/wasmpipe/runtime/test/internal/apptest"
)

var app apptest.App

func TestMain(m *testing.M) { os.Exit(app.Main(m)) }

// install runs .ci/install, and returns the folder that it prints for a conda-forge environment.
func install(t *testing.T, source string, packages ...string) string {
	t.Helper()
	var log strings.Builder
	cmd := exec.Command(app.Path(".ci/install"), append([]string{source}, packages...)...)
	cmd.Stderr = &log
	folder, err := cmd.Output()
	if err != nil {
		t.Fatalf("installing %v: %v\n%s", packages, err, &log)
	}
	return strings.TrimSpace(string(folder))
}
