package split

import (
	"fmt"
	"strings"
	"testing"

	"github.com/wasmpipe/wasmpipe/plugins/internal/filtertest"
)

// The host's memory and work are both held to the limit, which is a thirtieth of what a whole copy for each record would take.
func TestCopiesDoNotPayForWhatIsRemovedFromThem(t *testing.T) {
	const count = 3000
	var records []string
	for i := range count {
		records = append(records, fmt.Sprintf(`{"id":%d,"text":"a line of about fifty bytes"}`, i))
	}
	array := "[" + strings.Join(records, ",") + "]"
	text := fmt.Sprintf("%q", strings.Join(records, "\n"))
	for name, c := range map[string]struct{ options, event string }{
		"an array":      {`field = "all"; target = "one"; remove_field = ["all"]`, `{"all":` + array + `}`},
		"a text":        {`target = "one"; remove_field = ["message"]`, `{"message":` + text + `}`},
		"a nested one":  {`field = "[a][all]"; target = "one"; remove_field = ["[a][all]"]`, `{"a":{"all":` + array + `}}`},
		"metadata":      {`field = "[@metadata][all]"; target = "one"; remove_field = ["[@metadata][all]"]`, `{"@metadata":{"all":` + array + `}}`},
		"another field": {`field = "one"; remove_field = ["%{big}"]`, `{"big":"message","message":` + text + `,"one":` + array + `}`},
	} {
		t.Run(name, func(t *testing.T) {
			got := filtertest.Start(t, "split", c.options+`; add_tag = ["part"]; limits { memory = "16MiB" }`).Send(c.event).Events
			if len(got) != count {
				t.Fatalf("got %d events, want %d", len(got), count)
			}
			if last := got[count-1].String(); len(last) > 300 || !strings.Contains(last, "2999") || !strings.Contains(last, `"tags":["part"]`) {
				t.Errorf("the last event is %.300s", last)
			}
		})
	}
}
