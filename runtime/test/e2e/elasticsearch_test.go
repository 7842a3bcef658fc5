package e2e

import (
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/test/internal/apptest"
)

// bulk is one request to a bulkServer.
type bulk struct {
	*http.Request
	body   string // decompressed
	number int    // from 0
	at     time.Time
}

// names returns the n of each event, joined.
func (b bulk) names() (names string) {
	for _, rest := range strings.Split(b.body, `"n":"`)[1:] {
		names += rest[:1]
	}
	return names
}

// answer gives the first operations these results, and the rest 201.
func (b bulk) answer(w http.ResponseWriter, results ...string) {
	items := slices.Repeat([]string{`{"index":{"status":201}}`}, strings.Count(b.body, `{"_index":`))
	for i, result := range results {
		items[i] = `{"index":{"status":` + result + `}}`
	}
	fmt.Fprintf(w, `{"errors":%v,"items":[%s]}`, len(results) > 0, strings.Join(items, ","))
}

type bulkServer struct {
	*httptest.Server
	mu    sync.Mutex
	bulks []bulk
}

func acceptBulk(w http.ResponseWriter, b bulk) { b.answer(w) }

func newBulkServer(t *testing.T, handle func(http.ResponseWriter, bulk)) *bulkServer {
	s := new(bulkServer)
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var body []byte
		reader, err := io.Reader(r.Body), error(nil)
		if r.Header.Get("Content-Encoding") == "gzip" {
			reader, err = gzip.NewReader(reader)
		}
		if err == nil {
			body, err = io.ReadAll(reader)
		}
		if err != nil {
			t.Errorf("reading a bulk: %v", err)
			return
		}
		s.mu.Lock()
		b := bulk{r, string(body), len(s.bulks), time.Now()}
		s.bulks = append(s.bulks, b)
		s.mu.Unlock()
		handle(w, b)
	}))
	t.Cleanup(s.Close)
	return s
}

func (s *bulkServer) seen() []bulk {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.bulks)
}

// want checks the events of every request so far, given as in "ABC B".
func (s *bulkServer) want(t *testing.T, want string) {
	t.Helper()
	var got []string
	for _, b := range s.seen() {
		got = append(got, b.names())
	}
	if strings.Join(got, " ") != want {
		t.Errorf("the server got %q, want %q", got, want)
	}
}

// bulkEvents returns an event for each letter.
func bulkEvents(names string) (lines string) {
	for _, name := range names {
		lines += fmt.Sprintf("{\"n\":\"%c\",\"@timestamp\":\"2021-06-01T00:00:00.000Z\"}\n", name)
	}
	return lines
}

// runBulks runs events through the output as one batch, and checks that each
// dead letter holds its text in its event or reason.
func runBulks(t *testing.T, hosts []string, options, events string, letters ...string) apptest.Result {
	t.Helper()
	p := outputPipeline(t, "elasticsearch", fmt.Sprintf(`hosts = ["%s"]; %s`, strings.Join(hosts, `", "`), options))
	result := p.Run(events, "--workers", "1", "--batch-delay", "30s").Want(0)
	got := p.DeadLetters()
	if len(got) != len(letters) {
		t.Fatalf("%d dead letters, want %d\n%s", len(got), len(letters), result.Stderr)
	}
	for i, letter := range got {
		if text := string(letter.Event) + " " + letter.Reason; !strings.Contains(text, letters[i]) {
			t.Errorf("the dead letter %.600s lacks %s", text, letters[i])
		}
	}
	return result
}

func TestElasticsearchResendsOnlyWhatFailed(t *testing.T) {
	t.Parallel()
	s := newBulkServer(t, func(w http.ResponseWriter, b bulk) {
		if b.number == 0 {
			b.answer(w, "201", "429", `400,"error":{"type":"mapper_parsing_exception","reason":"bad \"n\"","caused_by":{"reason":"why"}}`)
		} else {
			b.answer(w)
		}
	})
	runBulks(t, []string{s.URL}, "", bulkEvents("ABC"), `status 400: mapper_parsing_exception: bad "n": why`)
	s.want(t, "ABC B")
}

func TestElasticsearchItemStatuses(t *testing.T) {
	t.Parallel()
	for _, test := range []struct{ action, result, want string }{
		{"create", "409", "AB"}, {"update", "409", "AB A"}, {"index", "503", "AB A"},
		{"index", `403,"error":{"type":"cluster_block_exception"}`, "AB A"}, {"index", `400,"error":{"type":"index_closed_exception"}`, "AB A"},
	} {
		s := newBulkServer(t, func(w http.ResponseWriter, b bulk) { b.answer(w, []string{test.result, "200"}[min(b.number, 1)]) })
		runBulks(t, []string{s.URL}, fmt.Sprintf(`index = "i"; action = %q; document_id = "%%{n}"`, test.action), bulkEvents("AB"))
		s.want(t, test.want)
	}
}

func TestElasticsearchSplitsOn413(t *testing.T) {
	t.Parallel()
	s := newBulkServer(t, func(w http.ResponseWriter, b bulk) {
		if len(b.body) > 1000 {
			w.WriteHeader(http.StatusRequestEntityTooLarge)
		} else {
			b.answer(w)
		}
	})
	runBulks(t, []string{s.URL}, "", bulkEvents("A")+`{"n":"B","x":"`+strings.Repeat("x", 5000)+"\"}\n"+bulkEvents("C"), `"n":"B"`)
	s.want(t, "ABC A BC B C")
}

func TestElasticsearchHonoursRetryAfter(t *testing.T) {
	t.Parallel()
	s := newBulkServer(t, func(w http.ResponseWriter, b bulk) {
		if b.number == 0 {
			w.Header().Set("Retry-After", "2")
			w.WriteHeader(http.StatusTooManyRequests)
		} else {
			b.answer(w)
		}
	})
	runBulks(t, []string{s.URL}, "", bulkEvents("AB"))
	s.want(t, "AB AB")
	if seen := s.seen(); seen[len(seen)-1].at.Sub(seen[0].at) < 2*time.Second {
		t.Error("the retry came within 2 s")
	}
}

func TestElasticsearchTrustsOnlyBulkAnswers(t *testing.T) {
	t.Parallel()
	for _, answer := range []string{`<html>Sign in</html>`, ``, `{"errors":false}`, `{"errors":false,"items":[{"index":{"status":201}}]}`} {
		s := newBulkServer(t, func(w http.ResponseWriter, _ bulk) { fmt.Fprint(w, answer) })
		runBulks(t, []string{s.URL}, `retry {; on_exhausted = "dead_letter"; }`, bulkEvents("AB"), "not that of the bulk API", answer)
		s.want(t, "AB")
	}
}

func TestElasticsearchSendsLessAfterATimeout(t *testing.T) {
	t.Parallel()
	s := newBulkServer(t, func(w http.ResponseWriter, b bulk) {
		if len(b.names()) > 2 {
			<-b.Context().Done()
		} else {
			b.answer(w)
		}
	})
	runBulks(t, []string{s.URL}, `retry {; request_timeout = "2s"; }`, bulkEvents("ABCD"))
	s.want(t, "ABCD AB CD")
}

func TestElasticsearchFailsOverAndStays(t *testing.T) {
	t.Parallel()
	hangsUp := newBulkServer(t, func(http.ResponseWriter, bulk) { panic(http.ErrAbortHandler) })
	busy := newBulkServer(t, func(w http.ResponseWriter, _ bulk) { w.WriteHeader(http.StatusServiceUnavailable) })
	login := newBulkServer(t, func(w http.ResponseWriter, _ bulk) { fmt.Fprint(w, "Sign in") })
	good, spare := newBulkServer(t, acceptBulk), newBulkServer(t, acceptBulk)
	runBulks(t, []string{hangsUp.URL, busy.URL, login.URL, good.URL, spare.URL}, "max_bulk_bytes = 1", bulkEvents("ABC")).Want(0, "to "+good.URL)
	for s, want := range map[*bulkServer]string{hangsUp: "A", busy: "A", login: "A", good: "A B C", spare: ""} {
		s.want(t, want)
	}
}

func TestElasticsearchRequest(t *testing.T) {
	t.Parallel()
	s := newBulkServer(t, acceptBulk)
	twoEvents := len(bulkEvents("AB")) + 2*len(`{"index":{"_index":"i"}}`+"\n")
	for _, size := range []int{twoEvents, twoEvents - 1} {
		runBulks(t, []string{s.URL + "/es/"}, fmt.Sprintf(`index = "i"; http_compression = true; max_bulk_bytes = %d; auth {; user = "u"; password = "sesame"; }`, size), bulkEvents("ABC"))
	}
	s.want(t, "AB C A B C")
	b := s.seen()[0]
	if _, password, _ := b.BasicAuth(); b.URL.Path != "/es/_bulk" || password != "sesame" ||
		b.Header.Get("Content-Encoding") != "gzip" || b.Header.Get("Content-Type") != "application/x-ndjson" {
		t.Errorf("got %s with %v", b.URL, b.Header)
	}
}

func TestElasticsearchOptions(t *testing.T) {
	t.Parallel()
	const odd = `"a\"}}\n\\"`
	const event = `{"t":` + odd + `,"do":"create","e":"","data_stream":{"dataset":"own"},"@timestamp":"2021-06-01T00:00:00.000Z"}`
	for options, want := range map[string]string{
		`codec = "pretty"`: `{"index":{"_index":"logstash-2021.06.01"}}|` + event,
		`index = "%{t}"; document_id = "%{t}"; routing = "%{t}"; pipeline = "%{t}"`: `{"index":{"_index":` + odd + `,"_id":` + odd + `,"routing":` + odd + `,"pipeline":` + odd + `}}|` + event,
		`index = "i"; action = "%{do}"; pipeline = "%{e}"`:                          `{"create":{"_index":"i"}}|` + event,
		`index = "i"; action = "update"; document_id = 1`:                           `{"update":{"_index":"i","_id":"1"}}|{"doc":` + event + `}`,
		`index = "i"; action = "update"; document_id = 1; doc_as_upsert = true`:     `{"update":{"_index":"i","_id":"1"}}|{"doc":` + event + `,"doc_as_upsert":true}`,
		`index = "i"; action = "delete"; document_id = 1`:                           `{"delete":{"_index":"i","_id":"1"}}`,
		`data_stream_sync_fields = false`:                                           `{"create":{"_index":"logs-own-default"}}|` + event,
		`data_stream_type = "metrics"; data_stream_dataset = "d"; data_stream_namespace = "n"; data_stream_auto_routing = false; data_stream_sync_fields = false`: `{"create":{"_index":"metrics-d-n"}}|` + event,
	} {
		s := newBulkServer(t, acceptBulk)
		runBulks(t, []string{s.URL}, options, event)
		if seen := s.seen(); len(seen) != 1 || strings.ReplaceAll(seen[0].body, "\n", "|") != want+"|" {
			t.Errorf("with %s: got %v, want %s", options, seen, want)
		}
	}
}

func TestElasticsearchRejectsBadAddresses(t *testing.T) {
	t.Parallel()
	s := newBulkServer(t, acceptBulk)
	events := `{"a":"index","id":"1"}
{"a":"index","i":"","id":"1"}
{"a":"index","i":"<x-{now/d}>","id":"1"}
{"a":"index","i":"x","id":"1","n":"A"}
{"a":"index","i":"x","id":""}
{"a":"index","i":"x","id":"` + strings.Repeat("é", 257) + `"}
{"a":"erase","i":"x","id":"1"}`
	runBulks(t, []string{s.URL}, `action = "%{a}"; index = "%{i}"; document_id = "%{id}"`, events,
		"lacks a field of index", "empty index", "date math", "empty document_id", "514 bytes", `not "erase"`)
	s.want(t, "A")
}

func TestElasticsearchBadOptions(t *testing.T) {
	t.Parallel()
	s := newBulkServer(t, acceptBulk)
	for options, want := range map[string]string{
		`hosts = ["127.0.0.1"]`:                       "http://",
		`hosts = ["` + s.URL + `?x"]`:                 "no query",
		`hosts = []`:                                  "hosts",
		`action = "upsert"`:                           "index, create, update or delete",
		`action = "delete"`:                           "needs document_id",
		`index = ""`:                                  "index is empty",
		`max_bulk_bytes = 0`:                          "max_bulk_bytes",
		`data_stream = true; index = "i"`:             "index cannot be set",
		`data_stream = true; action = "index"`:        "only the action create",
		`data_stream = false; data_stream_type = "x"`: "data_stream is false",
		`data_stream_dataset = "%{app}"`:              "[data_stream][dataset]",
		`user = "u"`:                                  "auth block",
	} {
		if !strings.HasPrefix(options, "hosts") {
			options += `; hosts = ["` + s.URL + `"]`
		}
		outputPipeline(t, "elasticsearch", options).Run("").Want(2, want)
	}
}

func TestElasticsearchReadsAnswersThatHoldAnAuthValue(t *testing.T) {
	t.Parallel()
	s := newBulkServer(t, func(w http.ResponseWriter, b bulk) {
		b.answer(w, `404,"error":{"type":"document_missing_exception","reason":"no status"}`)
	})
	auth := `auth {; user = "u"; password = "status"; header = { A = "index", B = "true", C = "items", D = "exception" }; }`
	runBulks(t, []string{s.URL}, auth+`; retry { on_exhausted = "drop" }`, bulkEvents("AB"), "document_missing_exception: no ***")
	s.want(t, "AB")
}
