package e2e

import (
	"strings"
	"testing"

	"github.com/wasmpipe/wasmpipe/internal/lookuptest"
	"github.com/wasmpipe/wasmpipe/runtime/test/internal/apptest"
)

func TestWorkersShareTheAnswersOfAGrantedNameServer(t *testing.T) {
	t.Parallel()
	server := lookuptest.StartNameServer(t, func(string) string { return "192.0.2.7" })
	p := app.Pipeline(t, apptest.Stdio(filterBlock("dns", `resolve = "a"; action = "replace"; timeout = 30; hit_cache_size = 9; hit_cache_ttl = 3600; nameserver = "`+server.Address+`"`)))
	if r := p.Command("check", p.File).Want(0); !strings.Contains(r.Stdout, "ask the name server "+server.Address) {
		t.Errorf("check does not list the grant:\n%s", r.Stdout)
	}

	const line, count = `{"a":"web.example"}` + "\n", 2000
	process := p.Start("-w", "4")
	process.Send(line)
	process.WaitForEvents(1)
	wantEventLines(t, process.Finish(strings.Repeat(line, count)).Want(0).Events(), strings.Repeat(`{"a":"192.0.2.7"}`+"\n", 1+count))
	if asked := server.Asked(); len(asked) != 1 {
		t.Errorf("the server was asked %d times", len(asked))
	}
}

func TestATestAsksNoNameServerUnlessAllowed(t *testing.T) {
	t.Parallel()
	server := lookuptest.StartNameServer(t, func(string) string { return "192.0.2.7" })
	p := app.Pipeline(t, apptest.Stdio(filterBlock("dns", `resolve = "a"; action = "replace"; timeout = 30; nameserver = "`+server.Address+`"`))+`
test "resolves" {
  input  = [{ a = "web.example" }]
  expect = [{ a = "192.0.2.7" }]
}`)
	if r := p.Command("test", p.File).Want(1); !strings.Contains(r.Stdout, "pass --allow-network") {
		t.Errorf("the failure does not say what to do:\n%s", r.Stdout)
	}
	if asked := server.Asked(); len(asked) > 0 {
		t.Errorf("the server was asked %q", asked)
	}
	p.Command("test", p.File, "--allow-network").Want(0)
}
