package plugintest

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

type obeyOptions struct {
	Field  sdk.Field `option:"field" default:"do"`
	File   string    `option:"file" grant:"file_read"`
	Refuse bool      `option:"refuse" default:"false"`
}

// obey is a filter that does what each event says.
func obey(s *sdk.Setup, o *obeyOptions) (sdk.Filter, error) {
	if o.Refuse {
		return nil, errors.New("refused as asked")
	}
	order := s.Read(o.Field)
	s.OnFlush(func(b *sdk.Batch, final bool) { b.Emit().SetBool(o.Field, final) })
	s.OnClose(func() { sdk.Log(sdk.LevelInfo, "closed") })
	return sdk.EachEvent(func(e sdk.Event) {
		sdk.Count("seen", 1)
		switch verb, object, _ := strings.Cut(e.Get(order).String(), " "); verb {
		case "drop":
			e.Drop()
		case "pass":
			e.Unmatched()
		case "fail":
			e.Tag("undone")
			e.Fail("failed as asked")
		case "sleep":
			sdk.Sleep(time.Hour)
		case "read":
			text, err := sdk.ReadFile(object)
			e.SetString(o.Field, fmt.Sprint(string(text), err != nil))
		case "panic":
			panic("as asked")
		case "misuse":
			sdk.Count("", 1)
		case "overreach":
			new(sdk.Batch).Event(99).Drop()
			sdk.Now()
		}
	}), nil
}

type postOptions struct {
	URL string `option:"url,required" grant:"http"`
}

func post(_ *sdk.Setup, o *postOptions) (sdk.Output, error) {
	return func(events sdk.Events) {
		for i := range events {
			one := events[i : i+1]
			var body sdk.Body
			body.Events(one, sdk.ByCodec)
			response, err := sdk.HTTP(sdk.Request{Method: http.MethodPost, URL: o.URL, Body: &body})
			switch {
			case err != nil:
				one.Report(err)
			case response.Status == http.StatusOK:
				one.Delivered()
			case response.Status == http.StatusBadRequest:
				one.Reject("bad")
			default:
				one.Retry("busy")
			}
		}
	}, nil
}

func init() {
	sdk.RegisterFilter(sdk.Info{Name: "obey", Threadsafe: true}, obey)
	sdk.RegisterOutput(sdk.Info{Name: "post"}, post)
}

func TestAFiltersVerdictsHaveTheirEffects(t *testing.T) {
	t.Parallel()
	p := Start(t, `filter "obey" {
		module  = "not-built.wasm"
		when    = event.do != "skip"
		add_tag = ["did %{do}"]
	}`)
	got := p.Send(`{"do":"skip"} {"do":"drop"}`, `{"do":"pass"}`, `{"do":"fail"}`, `{"do":"sleep"}`)
	got.Want(`{"do":"skip"} {"do":"pass"} {"do":"sleep","tags":["did sleep"]}`)
	if want := []Verdict{Skipped, Dropped, Unmatched, Failed, Matched}; !slices.Equal(got.Verdicts, want) {
		t.Errorf("the verdicts are %q, want %q", got.Verdicts, want)
	}
	if want := `[{{"@timestamp":"2026-01-01T00:00:00.000Z","do":"fail"} failed as asked false}]`; fmt.Sprint(got.DeadLetters) != want {
		t.Errorf("the dead letters are %v, want %s", got.DeadLetters, want)
	}
	if got.Slept != time.Hour || p.Counter("seen") != 4 || !p.Threadsafe() {
		t.Errorf("slept %v, seen %d, threadsafe %v", got.Slept, p.Counter("seen"), p.Threadsafe())
	}
}

func TestTheTestDecidesWhenToFlush(t *testing.T) {
	t.Parallel()
	p := Start(t, `filter "obey" {}`)
	p.Send(`{}`).Want(`{}`)
	p.Advance(time.Minute)
	p.Flush().Want(`{"do":false,"@timestamp":"2026-01-01T00:01:00.000Z"}`)
	closes := strings.Count(p.Log(), "closed")
	p.Close().Want(`{"do":true}`)
	if strings.Count(p.Log(), "closed") != closes+1 {
		t.Errorf("the plugin was not closed:\n%s", p.Log())
	}
}

func TestOnlyGrantedFilesAreRead(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range []string{"granted", "other"} {
		if err := os.WriteFile(name, []byte("text "), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	Start(t, `filter "obey" { file = "granted" }`).Send(`{"do":"read granted"} {"do":"read other"}`).Want(`{"do":"text false"} {"do":"true"}`)
}

func TestCheckSaysWhyABlockIsRefused(t *testing.T) {
	t.Parallel()
	for block, want := range map[string]string{
		`filter "obey" { feild = "a" }`:          `did you mean "field"`,
		`filter "obey" { refuse = true }`:        "refused as asked",
		`filter "obei" {}`:                       `did you mean "obey"`,
		`output "post" {}`:                       "url",
		`field = "a"`:                            "field",
		``:                                       "one block",
		"filter \"obey\" {}\nfilter \"obey\" {}": "one block",
	} {
		if err := Check(t, block); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", block, err, want)
		}
	}
	if err := Check(t, "filter \"obey\" {\r\n}\r\n"); err != nil {
		t.Error(err)
	}
}

func TestAnOutputRetriesWithoutWaitingOrBlocking(t *testing.T) {
	t.Parallel()
	var busy atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch body, _ := io.ReadAll(r.Body); {
		case strings.Contains(string(body), "bad"):
			w.WriteHeader(http.StatusBadRequest)
		case strings.Contains(string(body), "busy"):
			busy.Add(1)
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	defer server.Close()
	got := Start(t, fmt.Sprintf(`output "post" {
		url = %q
		retry {
			backoff = "1h"
			count   = 2
		}
	}`, server.URL)).Send(`{"a":"good"} {"a":"bad"} {"a":"busy"}`)
	if want := []Verdict{Delivered, Rejected, Retryable}; !slices.Equal(got.Verdicts, want) || busy.Load() != 3 {
		t.Errorf("the verdicts are %q after %d attempts, want %q after 3", got.Verdicts, busy.Load(), want)
	}
	var letters []string
	for _, l := range got.DeadLetters {
		letters = append(letters, fmt.Sprint(l.Event["a"], " ", l.Reason, " ", l.Retryable))
	}
	if want := []string{"bad bad false", "busy busy true"}; !slices.Equal(letters, want) {
		t.Errorf("the dead letters are %q, want %q", letters, want)
	}
}

// recorder is a test whose failure is the expected result.
type recorder struct {
	testing.TB
	failure string
}

func (r *recorder) Errorf(format string, args ...any) { r.failure += fmt.Sprintf(format, args...) }
func (r *recorder) Fatal(args ...any)                 { r.Fatalf("%s", fmt.Sprint(args...)) }

func (r *recorder) Fatalf(format string, args ...any) {
	r.Errorf(format, args...)
	runtime.Goexit()
}

func failureOf(t *testing.T, test func(testing.TB)) string {
	r := &recorder{TB: t}
	done := make(chan struct{})
	go func() {
		defer close(done)
		test(r)
	}()
	<-done
	return r.failure
}

func TestWhatFailsATest(t *testing.T) {
	t.Parallel()
	const stack = "plugintest.obey.func"
	for _, c := range []struct {
		send, want string
		failure    []string
	}{
		{`{"do":"panic"}`, ``, []string{"panicked: as asked", stack, "plugintest_test.go"}},
		{`{"do":"misuse"}`, ``, []string{"panicked: counter.add", stack}},
		{`{"do":"overreach"}`, ``, []string{"fault: malformed answer", stack}},
		{`hello`, ``, []string{"must be JSON objects"}},
		{`[1]`, ``, []string{"must be JSON objects"}},
		{`{"n":1}`, `{"n":1.0}`, []string{`want {"n":1.0}`}},
		{`{"n":1}`, `{"n":1} {"n":1}`, []string{"got 1 events, want 2"}},
		{`{"n":1}`, `{"n":1,"@metadata":{"a":1}}`, []string{"event 0"}},
	} {
		failure := failureOf(t, func(t testing.TB) { Start(t, `filter "obey" {}`).Send(c.send).Want(c.want) })
		for _, want := range c.failure {
			if !strings.Contains(failure, want) {
				t.Errorf("%s: the failure lacks %q:\n%s", c.send, want, failure)
			}
		}
	}
}

func TestAMissingHostIsExplained(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("PATH", dir)
	for value, want := range map[string]string{"": "put it on the PATH", filepath.Join(dir, "absent"): "$WASMPIPE must be"} {
		t.Setenv("WASMPIPE", value)
		if _, err := findWasmpipeFrom(dir); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
