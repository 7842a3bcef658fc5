package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/plog/plogotlp"

	"github.com/wasmpipe/wasmpipe/runtime/test/internal/apptest"
)

// oddText has what could break out of a string, a path or a header.
const oddText = "a \"b\" \\ \n\t<é> 日本 שלום %41 ?#&+=😀"

func jsonOf(v any) string {
	text, _ := json.Marshal(v) // The tests give it plain data.
	return string(text)
}

// sendingTo returns a pipeline with one output. Its options are separated by "; ".
func sendingTo(t *testing.T, output, options string) *apptest.Pipeline {
	return app.Pipeline(t, fmt.Sprintf("pipeline \"main\" {\ninput \"stdin\" { codec = \"json_lines\" }\noutput %q {\n%s\n}\n}\n",
		output, strings.ReplaceAll(options, "; ", "\n")))
}

// lettersOf lists the dead letters as their field n, with a ! for those that the sweeper will not offer again.
func lettersOf(t *testing.T, p *apptest.Pipeline) (letters []string) {
	for _, l := range p.DeadLetters() {
		letters = append(letters, fmt.Sprint(apptest.ParseEvents(t, string(l.Event))[0]["n"], map[bool]string{false: "!"}[l.Exhausted]))
	}
	slices.Sort(letters)
	return letters
}

func wantSame(t *testing.T, what string, got, want any) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("%s: got  %v\nwant %v", what, got, want)
	}
}

type lokiPush struct {
	Streams []struct {
		Stream map[string]string
		Values [][]any
	}
}

func parsePush(t *testing.T, body string) (push lokiPush) {
	if err := json.Unmarshal([]byte(body), &push); err != nil {
		t.Errorf("%v: %s", err, body)
	}
	return push
}

func TestLokiKeepsTextAndGroupsStreams(t *testing.T) {
	t.Parallel()
	server := newReceiver(t, inTurn(204))
	p := sendingTo(t, "loki", fmt.Sprintf(`url = %q; labels = { app = "%%{app}" }; structured_metadata = { "a\"b" = "%%{meta}" }; tenant_id = "%%{tenant}"; `+
		`compression = "gzip"; codec "line" { format = "%%{message}" }`, server.URL))
	const at = "2026-11-03T07:15:02.123456789Z"
	var in strings.Builder
	for n, e := range []map[string]any{
		{"app": oddText, "message": "one", "tenant": "x", "meta": oddText}, {"message": "two", "tenant": "x"},
		{"app": oddText, "message": "three \"é\"", "tenant": "x"}, {"app": "b", "message": "four", "tenant": "y"}, {"message": "five"},
	} {
		e["n"], e["@timestamp"] = n, at
		in.WriteString(jsonOf(e) + "\n")
	}
	p.Run(in.String(), asOneBatch()...).Want(0)

	const nanos = "1793690102123456789"
	requests := server.requests()
	wantSame(t, "requests", []any{len(requests), requests[0].URL.Path, requests[0].Header.Get("X-Scope-OrgID"), requests[1].Header.Get("X-Scope-OrgID")}, "[2 /loki/api/v1/push x y]")
	wantSame(t, "streams", jsonOf(parsePush(t, requests[0].body).Streams), jsonOf([]map[string]any{
		{"Stream": map[string]any{"app": oddText}, "Values": [][]any{{nanos, "one", map[string]any{`a"b`: oddText}}, {nanos, `three "é"`}}},
		{"Stream": map[string]any{"job": "wasmpipe"}, "Values": [][]any{{nanos, "two"}}},
	}))
	wantSame(t, "dead letters", lettersOf(t, p), "[4!]")
}

func TestLokiVerdicts(t *testing.T) {
	t.Parallel()
	// As Loki does, the server stores what it can of a request that it complains about.
	stored := map[string]bool{}
	server := newReceiver(t, func(index int, h *hit, _ http.Header) (status int, complaint string) {
		if index == 0 {
			return 429, "Ingestion rate limit exceeded for user x"
		}
		status = 204
		for _, stream := range parsePush(t, h.body).Streams {
			for _, entry := range stream.Values {
				switch app := stream.Stream["app"]; {
				case app == "long":
					status, complaint = 400, "stream '{app=\"long\"}' has label value too long: 'long'"
				case app == "new":
					status, complaint = 429, "Maximum active stream limit exceeded when trying to create stream"
				case strings.HasPrefix(entry[0].(string), "9"):
					status, complaint = 400, "entry for stream 'x' has timestamp too old: 2000-01-01T00:00:00Z, oldest acceptable timestamp is: 2020-01-01T00:00:00Z\n"
				case entry[1] == "7":
					status, complaint = 400, "Max entry size '1' bytes exceeded for stream 'x' while adding an entry with length '2' bytes"
				default:
					stored[entry[1].(string)] = true
				}
			}
		}
		return status, complaint
	})
	var in strings.Builder
	for n := range 100 {
		e := map[string]any{"n": n, "app": "shop"}
		switch {
		case n == 1 || n == 2:
			e["app"] = []string{"long", "new"}[n-1]
		case n == 3:
			e["app"] = "one too many"
		case n >= 10:
			e["@timestamp"] = "2000-01-01T00:00:00Z"
		}
		in.WriteString(jsonOf(e) + "\n")
	}
	p := sendingTo(t, "loki", fmt.Sprintf(`url = %q; labels = { app = "%%{app}" }; max_streams = 3; codec "line" { format = "%%{n}" }`, server.URL))
	p.Run(in.String(), asOneBatch()...).Want(0)
	letters := slices.DeleteFunc(lettersOf(t, p), func(l string) bool { return len(l) == len("10!") })
	wantSame(t, "stored", stored, "map[0:true 4:true 5:true 6:true 8:true 9:true]")
	wantSame(t, "dead letters besides the old lines", letters, "[1! 2 3! 7!]")
	if letters, requests := len(p.DeadLetters()), len(server.requests()); letters != 94 || requests > 40 {
		t.Errorf("%d dead letters, in %d requests", letters, requests)
	}
}

func TestLokiFindsLinesFromTheFutureInFewRequests(t *testing.T) {
	t.Parallel()
	const first = "2099-01-01T00:00:10Z"
	server := newReceiver(t, func(_ int, h *hit, _ http.Header) (int, string) {
		if strings.Contains(h.body, "2099-") {
			return 400, "entry for stream 'x' has timestamp too new: " + first + "\n"
		}
		return 204, ""
	})
	in := "{}\n"
	for second := 10; second < 60; second++ {
		in += fmt.Sprintf(`{"@timestamp":"2099-01-01T00:00:%d.500Z"}`+"\n", second)
	}
	p := sendingTo(t, "loki", fmt.Sprintf(`url = %q`, server.URL))
	p.Run(in, asOneBatch()...).Want(0)
	wantSame(t, "dead letters and requests", []int{len(p.DeadLetters()), len(server.requests())}, "[50 2]")
}

func TestAnswersThatStall(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		output, options string
		status          int
		body            string
	}{
		{"loki", "", 260, "ingestion blocked for user x"},
		{"loki", `labels = { app = "a" }`, 400, "stream 'x' has label value too long: 'a'"},
		{"splunk_hec", `token = "secret-token"; index = "main"`, 400, `{"text":"Incorrect index","code":7,"invalid-event-number":1}`},
		{"splunk_hec", `token = "secret-token"`, 400, `{"text":"Data channel is missing","code":10}`},
		{"splunk_hec", `token = "secret-token"`, 403, `{"text":"Invalid token secret-token","code":4}`},
		{"otlp", "", 404, "404 page not found"},
	} {
		server := newReceiver(t, func(int, *hit, http.Header) (int, string) { return c.status, c.body })
		p := sendingTo(t, c.output, fmt.Sprintf(`url = %q; retry { on_exhausted = "dead_letter" }; %s`, server.URL, c.options))
		in, _ := numberedEvents(3)
		log := p.Run(in, asOneBatch()...).Want(0).Stderr
		wantSame(t, c.body, []any{lettersOf(t, p), len(server.requests()), strings.Contains(log, "secret-token")}, "[[0 1 2] 1 false]")
	}
}

func TestSplunkTakesEachEventOnce(t *testing.T) {
	t.Parallel()
	type envelope struct {
		Time          json.Number
		Index, Source string
		Event         struct{ N int }
	}
	var indexed []envelope
	server := newReceiver(t, func(index int, h *hit, _ http.Header) (int, string) {
		if index == 0 {
			return 503, `{"text":"Server is busy","code":9}`
		}
		decoder := json.NewDecoder(strings.NewReader(h.body))
		for place := 0; decoder.More(); place++ {
			var e envelope
			switch err := decoder.Decode(&e); {
			case err != nil || e.Event.N == 2 || e.Event.N == 5:
				return 400, fmt.Sprintf(`{"text":"Invalid data format","code":6,"invalid-event-number":%d}`, place)
			case e.Index == "unknown":
				return 400, `{"text":"Incorrect index","code":7,"invalid-event-number":1}`
			}
			indexed = append(indexed, e)
		}
		return 200, `{"text":"Success","code":0}`
	})
	p := sendingTo(t, "splunk_hec", fmt.Sprintf(`url = %q; token = "secret-token"; index = "%%{index}"; source = "%%{source}"`, server.URL))
	in, _ := numberedEvents(8)
	in += jsonOf(map[string]any{"n": 8, "index": "unknown"}) + "\n" + jsonOf(map[string]any{"n": 9, "source": oddText, "@timestamp": "2026-11-03T07:15:02.000005Z"})
	p.Run(in, asOneBatch()...).Want(0)

	var numbers []int
	for _, e := range indexed {
		numbers = append(numbers, e.Event.N)
	}
	wantSame(t, "indexed", numbers, []int{0, 1, 3, 4, 6, 7, 9})
	wantSame(t, "the last", indexed[len(indexed)-1], envelope{"1793690102.000005", "", oddText, struct{ N int }{9}})
	wantSame(t, "dead letters", lettersOf(t, p), "[2! 5! 8]")
	first := server.requests()[0]
	wantSame(t, "request", first.URL.Path+" "+first.Header.Get("Authorization"), "/services/collector/event Splunk secret-token")
}

func decodeOTLP(t *testing.T, body string) plog.Logs {
	request := plogotlp.NewExportRequest()
	if err := request.UnmarshalProto([]byte(body)); err != nil {
		t.Fatal(err)
	}
	return request.Logs()
}

func TestOTLPDecodesWithTheCollectorsLibrary(t *testing.T) {
	t.Parallel()
	server := newReceiver(t, func(int, *hit, http.Header) (int, string) { return 200, "" })
	long := strings.Repeat("x", 20_000)
	in := `{"@timestamp":"2026-11-03T07:15:02.5Z","message":{"deep":[1,2.5,null,true]},"app":"shop","big":18446744073709551616,"least":-9223372036854775808,` +
		jsonOf(oddText) + `:` + jsonOf(oddText) + `,"otel":{"resource":{"service.name":"own","pid":7},"scope":{"name":"lib","version":"1","attributes":{"k":"v"}},` +
		`"severity_number":17,"severity_text":"ERROR","trace_id":"0102030405060708090A0B0C0D0E0F10","span_id":"short"}}` + "\n" +
		`{"message":"` + long + `","otel":{"scope":"plain","span_id":"0102030405060708"}}`
	sendingTo(t, "otlp", fmt.Sprintf(`url = %q; resource = { "service.name" = "%%{app}" }`, server.URL)).Run(in, asOneBatch()...).Want(0)

	logs := decodeOTLP(t, server.requests()[0].body).ResourceLogs()
	scope := logs.At(0).ScopeLogs().At(0)
	record := scope.LogRecords().At(0)
	wantSame(t, "resource", logs.At(0).Resource().Attributes().AsRaw(), "map[pid:7 service.name:shop]")
	wantSame(t, "scope", []any{scope.Scope().Name(), scope.Scope().Version(), scope.Scope().Attributes().AsRaw()}, "[lib 1 map[k:v]]")
	wantSame(t, "record", []any{record.Timestamp().AsTime().Format(time.RFC3339Nano), record.SeverityNumber(), record.SeverityText(), record.TraceID(), record.Body().AsRaw()},
		"[2026-11-03T07:15:02.5Z Error ERROR 0102030405060708090a0b0c0d0e0f10 map[deep:[1 2.5 <nil> true]]]")
	attributes := record.Attributes().AsRaw()
	delete(attributes, "host")
	wantSame(t, "attributes", jsonOf(attributes), jsonOf(map[string]any{
		"app": "shop", "big": "18446744073709551616", "least": int64(-1 << 63), oddText: oddText, "otel.span_id": "short",
	}))
	scope = logs.At(1).ScopeLogs().At(0)
	record = scope.LogRecords().At(0)
	wantSame(t, "the second", []any{logs.At(1).Resource().Attributes().Len(), scope.Scope().Name(), record.SpanID(), record.Body().Str() == long}, "[0 plain 0102030405060708 true]")
}

func TestOTLPCountsAPartialSuccessAndDoesNotRetryIt(t *testing.T) {
	t.Parallel()
	response := plogotlp.NewExportResponse()
	response.PartialSuccess().SetRejectedLogRecords(2)
	response.PartialSuccess().SetErrorMessage("two were too old")
	answer, _ := response.MarshalProto()
	server := newReceiver(t, func(int, *hit, http.Header) (int, string) { return 200, string(answer) })
	p := sendingTo(t, "otlp", fmt.Sprintf(`url = %q`, server.URL))
	in, _ := numberedEvents(5)
	log := p.Run(in, asOneBatch()...).Want(0).Stderr
	if len(server.requests()) != 1 || len(p.DeadLetters()) > 0 || !strings.Contains(log, "dropped_by_destination=2") || !strings.Contains(log, "two were too old") {
		t.Errorf("%d requests\n%s", len(server.requests()), log)
	}
}

func TestHTTPBodyKeepsItsShape(t *testing.T) {
	t.Parallel()
	const shape = `body = { text = "said: %{message}", "%{key}" = ["%{n}", "%{object}", "%{absent}", 1.5, null, "%{+yyyy}"] }`
	event := jsonOf(map[string]any{"@timestamp": "2026-11-03T07:15:02Z", "message": oddText, "key": `"`, "n": 7, "object": map[string]int{"a": 1}})
	var want any
	_ = json.Unmarshal([]byte(`{"text":`+jsonOf("said: "+oddText)+`,"\"":[7,{"a":1},null,1.5,null,"2026"]}`), &want)
	for format, layout := range map[string]string{"json": "X", "json_lines": "X\nX\n", "json_batch": "[X,X]"} {
		server := newReceiver(t, nil)
		sendingTo(t, "http", fmt.Sprintf("url = %q; format = %q; %s", server.URL, format, shape)).Run(event+"\n"+event, asOneBatch()...).Want(0)
		body := server.requests()[0].body
		var first json.RawMessage
		var got any
		_ = json.NewDecoder(strings.NewReader(strings.TrimPrefix(body, "["))).Decode(&first)
		_ = json.Unmarshal(first, &got)
		wantSame(t, format, []string{jsonOf(got), strings.ReplaceAll(body, string(first), "X")}, []string{jsonOf(want), layout})
	}
}
