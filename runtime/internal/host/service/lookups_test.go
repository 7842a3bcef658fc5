package service

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/internal/lookuptest"
	"github.com/wasmpipe/wasmpipe/runtime/internal/host/cache"
	"github.com/wasmpipe/wasmpipe/runtime/internal/plugin"
)

var missing = of(abi.Missing, "")

func handle(n uint32) raw { return of(abi.Handle, words(n)) }

func TestMerge(t *testing.T) {
	r := newRig(t, abi.Filter).begin(`{"a":{"b":1,"c":{"d":2}}}`, `{"a":null}`, `{}`, `{"a":{"c":"text"}}`)
	r.apply(edit(abi.OpMerge, all, path("a"), object("c", object("e", 3))), edit(abi.OpMerge, 1, path(), object("f", 4, "a", object("c", object("e", 5)))))
	for i, want := range []string{`{"a":{"b":1,"c":{"d":2,"e":3}}}`, `{"a":{"c":{"e":5}},"f":4}`, `{"a":{"c":{"e":3}}}`} {
		if got := string(r.call.Events[i].Fields().AppendJSON(nil)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	if r.call.Verdicts[3] != plugin.Failed {
		t.Error("merging into a string did not fail")
	}
}

func TestACacheIsSharedByInstancesAndNotByBlocks(t *testing.T) {
	first, second, other := newRig(t, abi.Filter), newRig(t, abi.Filter), newRig(t, abi.Filter)
	first.plugin.Caches = new(cache.Set)
	second.plugin.Caches = first.plugin.Caches
	other.plugin.Caches = new(cache.Set)
	for _, r := range []*rig{first, second, other} {
		r.ask(abi.ServiceCacheOpen, "c", 10)
	}
	first.ask(abi.ServiceCachePut, handle(1), 0, array("k", object("a", 1)))
	second.wantReply(values(missing, object("a", 1)), abi.ServiceCacheGet, handle(1), array("j", "k"))
	other.wantReply(missing, abi.ServiceCacheGet, handle(1), array("k"))
	for i, name := range []string{"d", "e", "f", "g"} {
		if _, ok := first.try(abi.ServiceCacheOpen, name, 1); ok != (i+1 < cache.MaxCaches) {
			t.Errorf("opening the cache %s: %v", name, ok)
		}
	}
}

func TestLookupsNeedAGrant(t *testing.T) {
	server := lookuptest.StartNameServer(t, func(string) string { return "192.0.2.1" })
	r := newRig(t, abi.Filter).begin(`{}`)
	ask := func(names int) bool {
		_, ok := r.try(abi.ServiceDNSLookup, "A", int(30e9), 1, array(repeat(values("a.example"), names)))
		return ok
	}
	if _, opens := r.try(abi.ServiceMMDBOpen, writeDatabase(t)); opens || ask(1) {
		t.Error("a lookup went ahead without a grant")
	}
	if err := r.plugin.Grants.Add(abi.GrantDNS, server.Address); err != nil {
		t.Fatal(err)
	}
	if !ask(1) || ask(baseQuestions+questionsPerEvent) || len(server.Asked()) != 1 {
		t.Error("with a grant, only the request within the limit should be made")
	}
}

func writeDatabase(t *testing.T) string {
	file := filepath.Join(t.TempDir(), "db")
	lookuptest.WriteDatabase(t, file, "Own", map[string]lookuptest.Record{
		"192.0.2.0/24": {"list": []any{"x", 7}, "map": lookuptest.Record{"on": true}}, "2001:db8::/32": {"other": 1},
	})
	return file
}

func newDatabaseRig(t *testing.T, file string) *rig {
	r := newRig(t, abi.Filter)
	r.plugin.Budget = 64 << 20
	if err := r.plugin.Grants.Add(abi.GrantFileRead, file); err != nil {
		t.Fatal(err)
	}
	return r
}

func TestShapes(t *testing.T) {
	file := writeDatabase(t)
	r := newDatabaseRig(t, file)
	r.wantReply(values(handle(1), "Own"), abi.ServiceMMDBOpen, file)
	r.ask(abi.ServiceMMDBBind, handle(1), object(
		"whole", path("map"), "on", path("map", "on"), "text", array(path("list", "0"), "-", path("list", "-1")),
		"none", object("a", path("list", "2"), "b", array("x", path("none")))))
	record := object("whole", object("on", true), "on", true, "text", "x-7")
	r.wantReply(values(record, 24, record, 24, nil, 32, nil, 0, missing, 0),
		abi.ServiceMMDBLookup, handle(2), array("192.0.2.1", "::ffff:192.0.2.2", "[2001:db8::1]", "10.0.0.1", "name"))
	if _, ok := r.try(abi.ServiceMMDBBind, handle(1), object("a", 1)); ok {
		t.Error("a shape with a number was taken")
	}
}

func TestADamagedDatabaseGivesWellFormedReplies(t *testing.T) {
	file := writeDatabase(t)
	whole, _ := os.ReadFile(file)
	random := rand.New(rand.NewPCG(1, 1))
	for range 300 {
		damaged := slices.Clone(whole)
		// The records and the metadata are at the end.
		damaged[len(damaged)-1-random.IntN(250)] = byte(random.Uint32())
		if err := os.WriteFile(file, damaged, 0o644); err != nil {
			t.Fatal(err)
		}
		r := newDatabaseRig(t, file)
		if _, ok := r.try(abi.ServiceMMDBOpen, file); !ok {
			continue
		}
		r.ask(abi.ServiceMMDBBind, handle(1), object("all", path(), "last", path("list", "-1")))
		reply := request(r.ask(abi.ServiceMMDBLookup, handle(2), array("192.0.2.1")))
		if record := reply.next(); record.Kind != abi.Null && record.Kind != abi.Object || reply.next().Kind != abi.Int || reply.more() {
			t.Fatalf("got the record %q, and then %q", record, reply)
		}
	}
}
