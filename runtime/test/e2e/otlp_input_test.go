package e2e

import (
	"bytes"
	"fmt"
	"math"
	"net/http"
	"strings"
	"syscall"
	"testing"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/wasmpipe/wasmpipe/runtime/test/internal/apptest"
)

func putEveryType(attributes pcommon.Map) {
	attributes.PutStr("dotted.key", oddText)
	attributes.PutStr("[bracketed][key]", "")
	attributes.PutStr("", "no name")
	attributes.PutInt("least", math.MinInt64)
	attributes.PutBool("no", false)
	attributes.PutEmpty("null")
	attributes.PutEmptyBytes("bytes").FromRaw([]byte{0, 0xff, '"'})
	doubles := attributes.PutEmptySlice("doubles")
	for _, f := range []float64{2, 0.1, 1e300, 5e-324, 1e20, math.Copysign(0, -1), math.Inf(-1), math.NaN()} {
		doubles.AppendEmpty().SetDouble(f)
	}
	inner := attributes.PutEmptyMap("map")
	inner.PutEmptyMap("empty")
	inner.PutEmptySlice("list").AppendEmpty().SetEmptyBytes().FromRaw([]byte("x"))
	inner.PutEmptyMap("disguised").PutStr("@bytes", "eA==")
	inner.PutEmptyMap("twice").PutEmptyMap("@map").PutStr("@double", "NaN")
}

func richLogs() plog.Logs {
	logs := plog.NewLogs()
	for i := range 2 {
		resource := logs.ResourceLogs().AppendEmpty()
		resource.SetSchemaUrl(fmt.Sprint("https://example.com/resource/", i))
		resource.Resource().SetDroppedAttributesCount(1)
		putEveryType(resource.Resource().Attributes())
		scope := resource.ScopeLogs().AppendEmpty()
		scope.SetSchemaUrl("https://example.com/scope")
		scope.Scope().SetName("lib")
		scope.Scope().SetVersion("1.2")
		scope.Scope().SetDroppedAttributesCount(2)
		putEveryType(scope.Scope().Attributes())

		record := scope.LogRecords().AppendEmpty()
		record.SetTimestamp(1793690102_000000001)
		record.SetObservedTimestamp(1793690103_123456789)
		record.SetSeverityNumber(plog.SeverityNumberFatal4)
		record.SetSeverityText("doom")
		record.SetEventName("order.paid")
		record.SetTraceID(pcommon.TraceID{0: 0xab, 15: 1})
		record.SetSpanID(pcommon.SpanID{7: 2})
		record.SetFlags(math.MaxUint32)
		record.SetDroppedAttributesCount(3)
		putEveryType(record.Body().SetEmptyMap())
		// The output writes attributes with reserved names first.
		for n, name := range []string{"message", "otel", "@timestamp", "@metadata", "tags"} {
			record.Attributes().PutInt(name, int64(n))
		}
		putEveryType(record.Attributes())

		untimed := scope.LogRecords().AppendEmpty()
		untimed.SetObservedTimestamp(1793690104_000000000)
		untimed.Body().SetEmptyBytes().FromRaw([]byte{0xfe})
		scope.LogRecords().AppendEmpty().SetObservedTimestamp(1)
	}
	return logs
}

func TestOTLPLogsPassFromTheInputToTheOutputUnchanged(t *testing.T) {
	t.Parallel()
	asProtobuf, _ := new(plog.ProtoMarshaler).MarshalLogs(richLogs())
	asJSON, _ := new(plog.JSONMarshaler).MarshalLogs(richLogs())
	for _, test := range []struct {
		contentType, queue string
		body               []byte
	}{
		{"application/x-protobuf", "persisted", asProtobuf},
		{"application/json", "memory", asJSON},
	} {
		server := newReceiver(t, func(int, *hit, http.Header) (int, string) { return 200, "" })
		process, address := listening(t, "otlp", "", fmt.Sprintf("queue { type = %q }\noutput \"otlp\" { url = %q }", test.queue, server.URL))
		status := post(http.DefaultClient, "http://"+address+"/v1/logs", bytes.NewReader(test.body), "Content-Type", test.contentType)
		wantSame(t, "status", status, "200")
		process.WaitUntil("the logs are sent on", func() bool { return len(server.requests()) > 0 })
		wantSame(t, "events in", process.Stat("events.in"), "6")
		terminate(process)

		got := decodeOTLP(t, server.requests()[0].body)
		if again, _ := new(plog.ProtoMarshaler).MarshalLogs(got); !bytes.Equal(again, asProtobuf) {
			text, _ := new(plog.JSONMarshaler).MarshalLogs(got)
			t.Errorf("%s:\ngot  %s\nwant %s", test.contentType, text, asJSON)
		}
	}
}

func TestOTLPOutputSendsWhatFiltersChanged(t *testing.T) {
	t.Parallel()
	server := newReceiver(t, func(int, *hit, http.Header) (int, string) { return 200, "" })
	const in = `{"@timestamp":"2026-11-03T07:15:02Z","tags":["added"],"bad":{"@bytes":"?"},"more":{"@bytes":"eA==","n":1},` +
		`"otel":{"observed_timestamp":"2026-11-03T07:15:09Z","time_unknown":true,"attributes":{"tags":"own"}}}`
	sendingTo(t, "otlp", fmt.Sprintf(`url = %q`, server.URL)).Run(in).Want(0)
	record := decodeOTLP(t, server.requests()[0].body).ResourceLogs().At(0).ScopeLogs().At(0).LogRecords().At(0)
	wantSame(t, "seconds", []int{record.Timestamp().AsTime().Second(), record.ObservedTimestamp().AsTime().Second()}, "[2 9]")
	wantSame(t, "attributes", record.Attributes().AsRaw(), "map[bad:map[@bytes:?] more:map[@bytes:eA== n:1] otel.attributes.tags:own tags:[added]]")
}

func otlpJSON(body string) string {
	return `{"resourceLogs":[{"scopeLogs":[{"logRecords":[{"timeUnixNano":1,"severityText":"WARN","body":{"stringValue":"` + body + `"}}]}]}]}`
}

func TestOTLPInputIsReplacedOnItsPortsByAReload(t *testing.T) {
	t.Parallel()
	addresses := []string{fmt.Sprint("127.0.0.1:", apptest.VacantPort(t)), fmt.Sprint("127.0.0.1:", apptest.VacantPort(t))}
	hcl := func(token string) string {
		return fmt.Sprintf("pipeline \"main\" {\ninput \"otlp\" {\naddress = %s\npeer_field = \"from\"\nauth { bearer = %q }\n}\n"+
			"output \"stdout\" { codec = \"json_lines\" }\n}\n", jsonOf(addresses), token)
	}
	send := func(address, token string) int {
		return post(http.DefaultClient, "http://"+address+"/v1/logs", strings.NewReader(otlpJSON(token)),
			"Content-Type", "application/json", "Authorization", "Bearer "+token)
	}
	p := app.Pipeline(t, hcl("first"))
	process := p.Start()
	process.API()
	wantSame(t, "before", []int{send(addresses[0], "first"), send(addresses[1], "second")}, "[200 401]")
	p.WriteFile(strings.TrimPrefix(p.File, p.Dir), hcl("second"))
	process.Signal(syscall.SIGHUP)
	process.WaitUntil("the new token is taken", func() bool { return send(addresses[1], "second") == 200 })
	wantSame(t, "after", send(addresses[0], "first"), "401")
	events := terminate(process).Events()
	wantField(t, events, "message", "first", "second")
	wantField(t, events, "from", "127.0.0.1", "127.0.0.1")
}

func TestOTLPInputInAPipelineTest(t *testing.T) {
	t.Parallel()
	p := app.Pipeline(t, fmt.Sprintf(`pipeline "main" {
  input "otlp" {}
  output "stdout" {}
}

test "requests and bodies" {
  input  = [%q, "plain"]
  expect = [{ message = "a", otel = { severity_text = "WARN" } }, { message = "plain" }]
}`, otlpJSON("a")))
	p.Command("test", p.File).Want(0)
}
