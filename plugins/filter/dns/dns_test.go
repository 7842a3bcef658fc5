package dns

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/wasmpipe/wasmpipe/internal/lookuptest"
	"github.com/wasmpipe/wasmpipe/plugins/internal/filtertest"
)

func init() { Register() }

func serve(t *testing.T, records map[string]string) (*lookuptest.NameServer, string) {
	server := lookuptest.StartNameServer(t, func(question string) string { return records[question] })
	return server, `timeout = 30; nameserver = "` + server.Address + `"; `
}

func wantAsked(t *testing.T, server *lookuptest.NameServer, want ...string) {
	t.Helper()
	if got := server.Asked(); !slices.Equal(got, want) {
		t.Errorf("the server was asked %q, want %q", got, want)
	}
}

func TestAnswers(t *testing.T) {
	t.Chdir(t.TempDir())
	filtertest.WriteFile(t, "hosts", "\uFEFF# ours\r\n10.0.0.1 db db.lan\r\n10.0.0.2 db\r\n")
	_, server := serve(t, map[string]string{
		"A web.example": "192.0.2.7", "AAAA six.example": "2001:db8::1", "A xn--bcher-kva.example": "192.0.2.8", "A web": "192.0.2.9",
		"PTR 7.2.0.192.in-addr.arpa": "www.example", "PTR 1." + strings.Repeat("0.", 23) + "8.b.d.0.1.0.0.2.ip6.arpa": "xn--bcher-kva.example",
	})
	_, refuser := serve(t, map[string]string{"A web.example": lookuptest.Refusal})
	filtertest.Run(t, "dns", []filtertest.Case{
		{"append", server + `resolve = ["a"]`, `{"a":"web.example"} {"a":["six.example"]} {"a":"Bücher.example"} {"a":"a..b"}`,
			`{"a":["web.example","192.0.2.7"]} {"a":["six.example","2001:db8::1"]} {"a":["Bücher.example","192.0.2.8"]} {"a":"a..b"}`},
		{"replace", server + `reverse = ["a"]; action = "replace"`, `{"a":["192.0.2.7"]} {"a":"2001:db8::1"} {"a":"web.example"}`,
			`{"a":["www.example"]} {"a":"bücher.example"} {"a":"web.example"}`},
		{"fields in order", server + `resolve = ["a", "b"]; reverse = ["a"]; action = "replace"; add_tag = ["t"]`,
			`{"a":"web.example"} {"a":"none.example","b":"web.example"} {"a":["web.example","x"]} {"a":1}`,
			`{"a":"www.example","tags":["t"]} {"a":"none.example","b":"web.example"} {"a":["web.example","x"]} {"a":1}`},
		{"search", server + `resolve = ["a"]; action = "replace"; search = ["none", "example"]`, `{"a":"web"} {"a":"web."}`, `{"a":"192.0.2.7"} {"a":"192.0.2.9"}`},
		{"hosts file", `hostsfile = ["hosts"]; resolve = ["a"]; reverse = ["b"]; action = "replace"`, `{"a":"DB","b":"10.0.0.1"} {"a":"web"}`, `{"a":"10.0.0.1","b":"db"} {"a":"web"}`},
		{"a refusal is no time-out", refuser + `resolve = ["a"]`, `{"a":"web.example"}`, `{"a":"web.example"}`},
	})
}

func TestTheLookupsOfABatchRunSideBySide(t *testing.T) {
	const names = 50
	var arrived sync.WaitGroup
	arrived.Add(names)
	server := lookuptest.StartNameServer(t, func(string) string {
		arrived.Done()
		arrived.Wait()
		return "192.0.2.1"
	})
	var events []string
	for i := range 2 * names {
		events = append(events, fmt.Sprintf(`{"a":"n%d.example"}`, i%names))
	}
	filtertest.Start(t, "dns", `resolve = ["a"]; action = "replace"; timeout = 30; max_retries = 0; nameserver = "`+server.Address+`"`).
		Send(events...).Want(strings.Repeat(`{"a":"192.0.2.1"}`, 2*names))
}

func TestSilenceIsTagged(t *testing.T) {
	silent := lookuptest.StartNameServer(t, func(string) string { return lookuptest.Silence })
	filtertest.Start(t, "dns", `resolve = ["a"]; timeout = 0.01; nameserver = "`+silent.Address+`"`).
		Send(`{"a":"web.example"}`).Want(`{"a":"web.example","tags":["_dnstimeout"]}`)
}

func TestTheNextServerIsAskedAfterARefusal(t *testing.T) {
	first, _ := serve(t, map[string]string{"A web.example": lookuptest.Refusal})
	second, _ := serve(t, map[string]string{"A web.example": "192.0.2.7"})
	filtertest.Start(t, "dns", fmt.Sprintf(`resolve = ["a"]; action = "replace"; timeout = 30; nameserver = [%q, %q]`, first.Address, second.Address)).
		Send(`{"a":"web.example"}`).Want(`{"a":"192.0.2.7"}`)
	wantAsked(t, first, "A web.example")
}

func TestCachesExpire(t *testing.T) {
	server, options := serve(t, map[string]string{"A web": "192.0.2.7"})
	p := filtertest.Start(t, "dns", options+`resolve = ["a"]; action = "replace"; hit_cache_size = 9; failed_cache_size = 9`)
	after := func(d time.Duration, asked ...string) {
		t.Helper()
		p.Advance(d)
		p.Send(`{"a":"web"} {"a":"none"}`).Want(`{"a":"192.0.2.7"} {"a":"none"}`)
		wantAsked(t, server, asked...)
	}
	after(0, "A none", "A web", "AAAA none")
	after(4 * time.Second)
	after(52*time.Second, "A none", "AAAA none")
	after(4*time.Second, "A web")
}

func TestBadOptionsAreRefused(t *testing.T) {
	filtertest.Refuses(t, "dns", map[string]string{
		`resolve = ["a"]`:                       "set nameserver",
		`nameserver = "%{a}"`:                   "cannot hold",
		`nameserver = "127.0.0.1"; timeout = 0`: "above 0",
		`hostsfile = "none"`:                    "no such file",
	})
}
