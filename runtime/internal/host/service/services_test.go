package service

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/host/files"
)

func statuses(list ...abi.Status) (b raw) {
	for _, status := range list {
		b = append(b, byte(status))
	}
	return of(abi.Bytes, b)
}

func TestReads(t *testing.T) {
	r, missing := newRig(t, abi.Filter), of(abi.Missing, "")
	field := r.handle(abi.ServiceFieldCompile, "[%{k}]")
	template := func(use string) raw { return r.handle(abi.ServiceTemplateCompile, "<%{s}>", use) }
	reads := values(path("o"), path(field, "n"), template("text"), template("name"), template("path"), template("url"))
	r.SetReads(abi.Value{Kind: abi.Array, Data: reads})
	spoil(reads)
	r.begin(`{"k":"o","o":{"n":1.0},"s":"a/b c"}`, `{}`)
	one := of(abi.Number, "1.0")
	want := values(object("n", one), one, "<a/b c>", "<a/b c>", "<a%2Fb c>", "<a%2Fb%20c>", missing, missing, "<%{s}>", missing, missing, missing)
	if got := r.Input(); !bytes.Equal(got, want) {
		t.Errorf("the input is\n%q, want\n%q", got, want)
	}
	r.apply(edit(abi.OpSet, 1, path("s"), "new"), edit(abi.OpSet, 1, path("t"), template("text")))
	r.wantReply(values("<new>", missing), abi.ServiceRead, indexes(1, 0), path("t"))
}

func TestSystemServices(t *testing.T) {
	r := newRig(t, abi.Filter)
	r.wantReply(values(int(r.plugin.Now().UnixNano())), abi.ServiceClock)
	r.wantFailure(abi.FailureUnknown, "no.such")
	r.wantFailure(abi.FailureTransient, abi.ServiceSleep, 1)
	r.ask(abi.ServiceLog, int(abi.LevelWarn), "a\nb")
	if got := r.log.String(); got != `{"level":"warn","message":"a\nb"}`+"\n" {
		t.Errorf("the log is %q", got)
	}
	if r.begin().ask(abi.ServiceSleep, 1); r.deadline.waits != 1 {
		t.Error("sleeping was charged to the call")
	}
	r.waited = maxWaiting
	r.wantFailure(abi.FailureTransient, abi.ServiceSleep, 1)
	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	r.Begin(ctx, r.call)
	r.wantFailure(abi.FailureTransient, abi.ServiceSleep, int(time.Hour))
}

func TestWhatDoesNotCompileIsRefused(t *testing.T) {
	r := newRig(t, abi.Filter)
	r.wantFailure(abi.FailureRefused, abi.ServiceFieldCompile, "["+strings.Repeat("a", 2*maxReasonBytes))
	r.wantFailure(abi.FailureRefused, abi.ServiceTemplateCompile, "%{[a}", "text")
	r.wantFailure(abi.FailureRefused, abi.ServicePatternCompile, "(")
	r.wantFailure(abi.FailureRefused, abi.ServicePatternCompile, "(", true)
	r.wantFailure(abi.FailureRefused, abi.ServicePatternFind, nil, "", "(", 0)
	r.wantFailure(abi.FailureRefused, abi.ServiceGrokCompile, "%{NO_SUCH}", object())
	r.wantFailure(abi.FailureRefused, abi.ServiceTimeCompile, array("ISO8601"), "", "Mars/Olympus")
}

func TestFind(t *testing.T) {
	r, none := newRig(t, abi.Filter), ^uint32(0)
	r.wantReply(values(nil, "", "", "n", ""), abi.ServicePatternCompile, "(?<n>a)", true)
	r.wantReply(values(statuses(abi.StatusOK), indexes(6), indexes(0, 0, 2, 2, 3, 3)),
		abi.ServicePatternFind, of(abi.Missing, ""), array("éa"), "x*", 0)
	pattern := r.handle(abi.ServicePatternCompile, "a(b)?")
	r.begin(`{"m":"a ab a"}`, `{"m":"x"}`, `{}`, `{"m":[]}`)
	r.wantReply(values(statuses(abi.StatusOK, abi.StatusNoMatch, abi.StatusMissing, abi.StatusWrongType),
		indexes(8, 8, 8, 8), indexes(0, 1, none, none, 2, 4, 3, 4)), abi.ServicePatternFind, nil, path("m"), pattern, 2)
	r.wantReply(values(statuses(abi.StatusTimeout), indexes(0), indexes()),
		abi.ServicePatternFind, indexes(0), strings.Repeat("a", 60)+"!b", `^(a+)+\1b`, 0)
}

func TestExtract(t *testing.T) {
	r := newRig(t, abi.Filter)
	reply := r.ask(abi.ServiceGrokCompile, "%{W:w} %{N:n:int}(?<rest>!)?", object("files", array("W [a-z]*\n"), "definitions", object("N", `\S+`)))
	if want := values("", "", "w", "", "n", "int", "rest", ""); !bytes.Equal(reply[8:], want) {
		t.Fatalf("the groups are %q", reply[8:])
	}
	first := r.handle(abi.ServicePatternBind, reply[:8], 1, path("w"), "", true, false,
		2, path("o", "n"), "int", false, false, 2, path("f"), "float", false, false, 3, path("r"), "", false, true)
	second := r.handle(abi.ServicePatternBind, r.handle(abi.ServicePatternCompile, "^z"), 0, path("z"), "", false, false)
	r.begin(`{"w":"old"}`, `{}`, `{"o":1}`, `{}`, `{}`, `{}`)
	r.apply(edit(abi.OpDrop, 5))
	r.wantReply(statuses(abi.StatusOK, abi.StatusOK, abi.StatusUnassignable, abi.StatusOK, abi.StatusNoMatch, abi.StatusMissing),
		abi.ServicePatternExtract, nil, array("a -007.5e1x", " x", "b 1", "z", "?", "z"), first, second)
	r.wantState(`{"w":["old","a"],"o":{"n":-7},"f":-75.0,"r":null} {"o":{"n":0},"f":0.0,"r":null} {"o":1,"w":"b","f":1.0,"r":null} {"z":"z"} {} {}dropped`)
}

func TestParseJSON(t *testing.T) {
	r := newRig(t, abi.Filter).begin(`{}`, `{}`, `{}`, `{}`)
	r.wantReply(statuses(abi.StatusOK, abi.StatusUnassignable, abi.StatusNoMatch, abi.StatusWrongType),
		abi.ServiceJSONParse, nil, array(`{"[a][b]":"[1]"}`, "[1]", "{", 1), path())
	r.wantReply(statuses(abi.StatusOK), abi.ServiceJSONParse, indexes(0), path("a", "b"), path("c", "d"))
	r.wantState(`{"a":{"b":"[1]"},"c":{"d":[1]}} {} {} {}`)
}

func TestParseTime(t *testing.T) {
	r := newRig(t, abi.Filter)
	parser := r.handle(abi.ServiceTimeCompile, array("yyyy-MM-dd HH", "UNIX"), "", r.handle(abi.ServiceTemplateCompile, "%{z}", "text"))
	r.begin(`{"z":"Europe/Paris"}`, `{"z":"UTC"}`, `{}`)
	r.wantReply(statuses(abi.StatusOK, abi.StatusOK, abi.StatusNoMatch), abi.ServiceTimeParse, nil, array("2024-01-02 03", 60, 60), path("t"), parser)
	r.wantState(`{"z":"Europe/Paris","t":"2024-01-02T02:00:00.000Z"} {"z":"UTC","t":"1970-01-01T00:01:00.000Z"} {}`)
}

func TestBodies(t *testing.T) {
	r := newRig(t, abi.Output)
	r.plugin.Codec = func(dst []byte, e *event.Event) []byte { return append(dst, e.Fields().Get("m").Text()+"\n"...) }
	r.wantFailure(abi.FailureTransient, abi.ServiceStdoutWrite, array("early"))
	r.begin(`{"m":"a","@metadata":{"k":1}}`, `{"m":"bc"}`)
	r.wantReply(indexes(2, 3), abi.ServiceEventSizes, 0)
	r.wantReply(indexes(9, 10), abi.ServiceEventSizes, int(abi.FormJSON|abi.FormBare))
	r.ask(abi.ServiceStdoutWrite, array(events(0, 2, 0), "<", events(0, 2, abi.FormBare), of(abi.Bytes, ">"), events(0, 1, abi.FormJSON)))
	r.begin(`{"m":"next"}`).ask(abi.ServiceStdoutWrite, array(events(0, 1, 0)))
	if got, want := r.stdout.String(), "a\nbc\n<abc>{\"m\":\"a\"}\nnext\n"; got != want {
		t.Errorf("wrote %q, want %q", got, want)
	}
	r.plugin.Stdout = nil
	r.wantFailure(abi.FailureRefused, abi.ServiceStdoutWrite, array())
}

func TestRetry(t *testing.T) {
	r := newRig(t, abi.Output)
	r.wantFailure(abi.FailureTransient, abi.ServiceRetryDelay, 0)
	r.wantFailure(abi.FailureTransient, abi.ServiceRetryRetryable, 429)
	r.wantReply(values(false), abi.ServiceRetryWait)
	r.begin(`{}`)
	r.wantReply(values(int(11*time.Millisecond)), abi.ServiceRetryDelay, 1)
	r.wantReply(values(true), abi.ServiceRetryRetryable, 429)
	r.wantReply(values(false), abi.ServiceRetryRetryable, 400)
	r.wantReply(values(true), abi.ServiceRetryWait)
	r.wantReply(values(false), abi.ServiceRetryWait)
}

func TestFiles(t *testing.T) {
	r, dir := newRig(t, abi.Output), t.TempDir()
	r.plugin.Files, r.plugin.Grants.Dir = files.NewWriter(nil), dir
	defer r.plugin.Files.Close()
	for kind, value := range map[abi.Grant]string{abi.GrantFileWrite: "out/%{a}", abi.GrantFileRead: "out"} {
		if err := r.plugin.Grants.Add(kind, value); err != nil {
			t.Fatal(err)
		}
	}
	r.wantFailure(abi.FailureTransient, abi.ServiceFileAppend, "out/a.log", array("early"))
	r.begin(`{"a":1}`).ask(abi.ServiceFileAppend, "out/a.log", array(events(0, 1, 0)))
	r.wantReply(of(abi.Bytes, "{\"a\":1}\n"), abi.ServiceFileRead, "out/a.log")
	r.wantReply(values(filepath.Join(dir, "out", "a.log")), abi.ServiceFileList, "out", "*.log")
	r.wantFailure(abi.FailureTransient, abi.ServiceFileRead, "out/absent")
	for _, name := range []string{"other", "out/../other", "out/a.hcl", "out/a.log/b", "out/a.log/b/c", "out/a\x00", "out/" + strings.Repeat("a/", 4096)} {
		r.wantFailure(abi.FailureRefused, abi.ServiceFileAppend, name, array("x"))
	}
	r.wantFailure(abi.FailureRefused, abi.ServiceFileRead, "other")
	r.wantFailure(abi.FailureRefused, abi.ServiceFileList, ".", "*")
	if err := os.Truncate(filepath.Join(dir, "out", "a.log"), MinBudget); err != nil {
		t.Fatal(err)
	}
	r.wantFailure(abi.FailureTransient, abi.ServiceFileRead, "out/a.log")
}

func TestMalformedRequests(t *testing.T) {
	for _, c := range []struct {
		kind          abi.PluginKind
		service, want string
		request       raw
	}{
		{abi.Filter, abi.ServiceStdoutWrite, "not for a plugin of kind filter", array()},
		{abi.Output, abi.ServiceJSONParse, "not for a plugin of kind output", nil},
		{abi.Output, abi.ServiceStdoutWrite, "no events from 0 to 1", array(events(0, 1, 0))},
		{abi.Filter, abi.ServiceRead, "no event 0", values(indexes(0), path())},
		{abi.Filter, abi.ServiceJSONParse, "a list of events", values(of(abi.Missing, ""), array("{}"), path())},
		{abi.Filter, abi.ServiceRead, "handle of a field", values(nil, of(abi.Handle, words(1)))},
		{abi.Filter, abi.ServiceTemplateCompile, "a string was expected", values(of(abi.Handle, words(1)), "text")},
		{abi.Filter, abi.ServiceGrokCompile, "a string was expected", values("a", object("files", array(nested(1000))))},
		{abi.Filter, abi.ServiceGrokCompile, "a string was expected", values("a", object("definitions", object("A", nested(1000))))},
		{abi.Filter, abi.ServiceTimeCompile, "a string was expected", values(array(), "", nested(1000))},
	} {
		r := newRig(t, c.kind)
		r.KeepSecret("hidden")
		if got := violation(func() { r.try(c.service, c.request) }); !strings.Contains(got, c.want) {
			t.Errorf("%s: got %q, want %q", c.service, got, c.want)
		}
	}
}
