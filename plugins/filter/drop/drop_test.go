package drop

import (
	"strings"
	"testing"

	"github.com/wasmpipe/wasmpipe/plugins/internal/filtertest"
)

func init() { Register() }

func TestPercentage(t *testing.T) {
	filtertest.Run(t, "drop", []filtertest.Case{
		{"all", ``, `{"n":1}`, ``},
		{"none", `percentage = 0`, `{"n":1}`, `{"n":1}`},
	})
	kept := len(filtertest.Start(t, "drop", "percentage = 75").Send(strings.Repeat("{}", 4000)).Events)
	// The bounds are ten standard deviations from the mean.
	if kept < 725 || kept > 1275 {
		t.Errorf("kept %d events of 4000, want about 1000", kept)
	}
}

func TestBadOptionsAreRefused(t *testing.T) {
	filtertest.Refuses(t, "drop", map[string]string{
		`percentage = 101`:      "from 0 to 100",
		`enable_metric = false`: "metrics are always collected",
	})
}
