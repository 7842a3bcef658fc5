package e2e

import (
	"fmt"
	"strings"
	"testing"
)

func TestTestsStubHTTPAndContactServersOnlyWhenAllowed(t *testing.T) {
	t.Parallel()
	server := newReceiver(t, nil)
	other := newReceiver(t, nil)
	text := fmt.Sprintf(`pipeline "main" {
		input "stdin" {}
		filter "probe" {
			module = %[1]q
			url    = %[2]q
			auth { bearer = env("WASMPIPE_UNSET_TOKEN") }
		}
		output "null" {}
	}
	test "stubbed" {
		input   = [{ at = "%[2]s/a" }]
		partial = true
		expect  = [{ at = "201  from the stub" }]
		http {
			url    = "%[2]s/a"
			status = 201
			body   = "from the stub"
		}
	}
	test "unmatched" {
		input   = [{ at = "%[2]s/a" }]
		partial = true
		expect  = [{}]
	}
	test "ungranted" {
		input  = [{ at = "%[3]s/a" }]
		expect = []
		http { url = "%[3]s/a" }
	}`, app.Module(t, probePackage), server.URL, other.URL)
	p := app.Pipeline(t, text)
	got := p.Command("test", ".").Want(1, "2 of 3 tests failed").Stdout
	for _, want := range []string{": unmatched\n    no http block matches GET " + server.URL + "/a; ", other.URL + ": no option grants it"} {
		if !strings.Contains(got, want) {
			t.Errorf("there is no %q in\n%s", want, got)
		}
	}
	if n := len(server.requests()); n > 0 {
		t.Errorf("the server got %d requests", n)
	}

	p.Command("test", ".", "--allow-network").Want(2, "WASMPIPE_UNSET_TOKEN")
	p = app.Pipeline(t, strings.Replace(text, `env("WASMPIPE_UNSET_TOKEN")`, `"token"`, 1))
	p.Command("test", ".", "--allow-network").Want(1, "1 of 3 tests failed")
	if len(server.requests()) != 1 || len(other.requests()) != 0 {
		t.Errorf("the granted server got %d requests, and the other %d", len(server.requests()), len(other.requests()))
	}
}
