// Package e2e tests the wasmpipe binary as its users run it.
package e2e

import (
	"os"
	"testing"

	"github.com/wasmpipe/wasmpipe/runtime/test/internal/apptest"
)

var app apptest.App

func TestMain(m *testing.M) { os.Exit(app.Main(m)) }
