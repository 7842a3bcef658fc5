package uuid

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/wasmpipe/wasmpipe/plugins/internal/filtertest"
)

func init() { Register() }

var version4 = regexp.MustCompile(`^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$`)

func TestEachEventGetsItsOwn(t *testing.T) {
	seen := map[any]bool{}
	for _, e := range filtertest.Start(t, "uuid", `target = "id"; overwrite = true`).Send(strings.Repeat(`{} {"id":"old"}`, 50)).Events {
		if !version4.MatchString(fmt.Sprint(e["id"])) {
			t.Errorf("%v has no UUID of version 4", e)
		}
		seen[e["id"]] = true
	}
	if len(seen) != 100 {
		t.Errorf("100 events got %d ids", len(seen))
	}
}

func TestAValueThatIsThereIsKept(t *testing.T) {
	filtertest.Start(t, "uuid", `target = "id"`).Send(`{"id":"old"}`).Want(`{"id":"old"}`)
}
