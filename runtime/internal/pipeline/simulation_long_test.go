//go:build integration

package pipeline

import "testing"

func TestLongSimulation(t *testing.T) { runSchedules(t, 1000, 5000) }
