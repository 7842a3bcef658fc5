package aggregate

import (
	"testing"

	"github.com/wasmpipe/wasmpipe/plugins/internal/filtertest"
)

func TestBadOptionsAreRefused(t *testing.T) {
	filtertest.Refuses(t, "aggregate", map[string]string{
		`task_id = "id"; code = "1"`:                                         "it must hold a reference",
		`task_id = "%{id}"; code = "1"; timeout = 5; inactivity_timeout = 6`: "it cannot be longer than timeout",
	})
}
