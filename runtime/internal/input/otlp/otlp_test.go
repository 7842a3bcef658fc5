package otlp

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
)

var roomy = Limits{EventBytes: 1 << 20, RequestBytes: 8 << 20}

func eventsOf(content []byte, limits Limits) (events []string, err error) {
	request, err := Parse(content, time.Unix(60, 0).UTC(), limits)
	if err != nil {
		return nil, err
	}
	for text := range request.Events() {
		events = append(events, string(text))
	}
	return events, nil
}

func eventsOfJSON(text string, limits Limits) ([]string, error) {
	content, err := FromJSON([]byte(text))
	if err != nil {
		return nil, err
	}
	return eventsOf(content, limits)
}

func withRecords(records string) string {
	return `{"resourceLogs":[{"scopeLogs":[{"logRecords":[` + records + `]}]}]}`
}

func withBody(value string) string {
	return withRecords(`{"timeUnixNano":1000000000,"body":` + value + `}`)
}

const fullRequest = `{"resourceLogs":[{"scopeLogs":[{"logRecords":[{
	"timeUnixNano":"1793690102000000001","observedTimeUnixNano":1793690103123456789,"severityNumber":17,"severityText":"ERROR",
	"traceId":"0102030405060708090A0B0C0D0E0F10","spanId":"0a0b0c0d0e0f1011","flags":1,"eventName":"paid","droppedAttributesCount":2,
	"body":{"stringValue":"é\n\"\ud83d\ude00"},"later":{"x":[1,"]}\"",{}]},
	"attributes":[{"key":"a.b","value":{"intValue":"-9223372036854775808"}},{"key":"tags","value":{"doubleValue":2}}]},{}],
	"scope":{"name":"lib","version":"1","attributes":[{"key":"k","value":{"boolValue":false}}]},"schemaUrl":"s"},
	{"logRecords":[{"observedTimeUnixNano":"2000000000"}]}],
	"schemaUrl":"r","resource":{"attributes":[{"key":"service.name","value":{"stringValue":"shop"}}],"droppedAttributesCount":1}},
	{"scopeLogs":[{"logRecords":[{"timeUnixNano":"1000000000"}]}]}]}`

func TestBothEncodingsGiveTheSameEvents(t *testing.T) {
	const resource = `{"otel":{"resource":{"service.name":"shop"},"resource_schema_url":"r","resource_dropped_attributes_count":1,`
	const scope = `"scope":{"name":"lib","version":"1","attributes":{"k":false},"schema_url":"s"},`
	want := []string{
		resource + scope + `"severity_number":17,"severity_text":"ERROR","event_name":"paid","trace_id":"0102030405060708090a0b0c0d0e0f10",` +
			`"span_id":"0a0b0c0d0e0f1011","flags":1,"dropped_attributes_count":2,"observed_timestamp":"2026-11-03T07:15:03.123456789Z",` +
			`"attributes":{"tags":2.0}},"@timestamp":"2026-11-03T07:15:02.000000001Z","message":"é\n\"😀","a.b":-9223372036854775808}`,
		resource + scope + `"observed_timestamp":"1970-01-01T00:01:00.000Z","time_unknown":true},"@timestamp":"1970-01-01T00:01:00.000Z"}`,
		resource + `"observed_timestamp":"1970-01-01T00:00:02.000Z","time_unknown":true},"@timestamp":"1970-01-01T00:00:02.000Z"}`,
		`{"otel":{},"@timestamp":"1970-01-01T00:00:01.000Z"}`,
	}
	got, err := eventsOfJSON("\uFEFF"+strings.ReplaceAll(fullRequest, "\n", "\r\n"), roomy)
	if !slices.Equal(got, want) {
		t.Errorf("JSON: %v\ngot  %s\nwant %s", err, got, want)
	}
	logs, err := new(plog.JSONUnmarshaler).UnmarshalLogs([]byte(fullRequest))
	if err != nil {
		t.Fatal(err)
	}
	content, _ := new(plog.ProtoMarshaler).MarshalLogs(logs)
	got, err = eventsOf(appendNumber(content, 99, wireFixed32, 7), roomy)
	if !slices.Equal(got, want) {
		t.Errorf("protobuf: %v\ngot  %s\nwant %s", err, got, want)
	}
}

func TestSpellingsOfValues(t *testing.T) {
	for value, want := range map[string]string{
		`{"intValue":1,"stringValue":null}`: `1`,
		`{"string_value":""}`:               `""`,
		"{\"stringValue\":\"a\xff\"}":       "\"a\uFFFD\"",
		`{"intValue":9007199254740993}`:     `9007199254740993`,
		`{"intValue":"1e3"}`:                `1000`,
		`{"doubleValue":"0.5"}`:             `0.5`,
		`{"doubleValue":"-Infinity"}`:       `{"@double":"-Infinity"}`,
		`{"doubleValue":"NaN"}`:             `{"@double":"NaN"}`,
		`{"bytesValue":"-_8"}`:              `{"@bytes":"+/8="}`,
		`{"bytesValue":"+/8="}`:             `{"@bytes":"+/8="}`,
		`{"kvlistValue":{}}`:                `{}`,

		`{"arrayValue":{"values":[null,{"boolValue":true},{"arrayValue":{}}]}}`: `[null,true,[]]`,
		`{"kvlistValue":{"values":[{"key":"@bytes"}]}}`:                         `{"@map":{"@bytes":null}}`,
	} {
		got, err := eventsOfJSON(withBody(value), roomy)
		if len(got) != 1 || !strings.HasSuffix(got[0], `"message":`+want+`}`) {
			t.Errorf("%s: got %s, %v; want %s", value, got, err, want)
		}
	}
	got, err := eventsOfJSON(withRecords(`{"severityNumber":"SEVERITY_NUMBER_WARN2"}`), roomy)
	if len(got) != 1 || !strings.Contains(got[0], `"severity_number":14`) {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestSpellingsOfNames(t *testing.T) {
	want, _ := eventsOfJSON(fullRequest, roomy)
	for _, respellings := range [][]string{
		{"resourceLogs", "resource_logs", "scopeLogs", "scope_logs", "logRecords", "log_records"},
		{"resourceLogs", "ResourceLogs", "scopeLogs", "scopelogs", "logRecords", "LOG_RECORDS", `"body"`, `"Body"`},
		{"scopeLogs", "instrumentationLibraryLogs", `"scope"`, `"instrumentationLibrary"`},
		{"scopeLogs", "instrumentation_library_logs", `"scope"`, `"instrumentation_library"`, "logRecords", "logs"},
	} {
		got, err := eventsOfJSON(strings.NewReplacer(respellings...).Replace(fullRequest), roomy)
		if len(got) != 4 || !slices.Equal(got, want) {
			t.Errorf("%q: got %s, %v", respellings, got, err)
		}
	}
}

func TestTheFormerScopeFieldCountsOnlyWithoutTodays(t *testing.T) {
	const today, former = `"scopeLogs":[{"logRecords":[{"eventName":"today"}]}]`, `"instrumentationLibraryLogs":[{"logRecords":[{"eventName":"former"}]}]`
	for members, want := range map[string]string{today + "," + former: "today", former + "," + today: "today", `"scopeLogs":[],` + former: "former"} {
		got, err := eventsOfJSON(`{"resourceLogs":[{`+members+`}]}`, roomy)
		if len(got) != 1 || !strings.Contains(got[0], want) {
			t.Errorf("%s: got %s, %v", members, got, err)
		}
	}
	scopeLogs := appendBytes(nil, groupMember, appendBytes(nil, recordEventName, []byte("former")))
	got, err := eventsOf(appendBytes(nil, requestLogs, appendBytes(nil, 1000, scopeLogs)), roomy)
	if len(got) != 1 || !strings.Contains(got[0], "former") {
		t.Errorf("protobuf gave %s, %v", got, err)
	}
}

func nested(depth int) string {
	return strings.Repeat(`{"kvlistValue":{"values":[{"key":"@map","value":`, depth) + `{}` + strings.Repeat(`}]}}`, depth)
}

func TestAnEmptyRequestIsNoError(t *testing.T) {
	for _, text := range []string{` { }`, `{"resourceLogs":null}`, `{"later":{},"resource_logs":[]}`} {
		if got, err := eventsOfJSON(text, roomy); err != nil || len(got) > 0 {
			t.Errorf("%s: got %s, %v", text, got, err)
		}
	}
}

func TestBadJSON(t *testing.T) {
	for _, test := range [][2]string{
		{``, "malformed"},
		{`{"resourceLogs":[`, "malformed"},
		{`[]`, "must be an object"},
		{` {"message":"a plain event","n":[1]}`, "with resourceLogs"},
		{`{"resourceSpans":[{}]}`, "with resourceLogs"},
		{`{"resourceLogs":{}}`, "resourceLogs must be an array"},
		{withRecords(`{},7`), "logRecords must hold an object"},
		{withRecords(`{"traceId":"AQIDBAUGBwgJCgsMDQ4PEA=="}`), "traceId must be a string of hexadecimal digits"},
		{withRecords(`{"timeUnixNano":-1}`), "timeUnixNano must be a whole number"},
		{withRecords(`{"severityNumber":"SEVERITY_NUMBER_LOUD"}`), "severityNumber must be"},
		{withBody(`"plain"`), "body must hold an object"},
		{withBody(`{"stringValue":1}`), "stringValue must be a string"},
		{withBody(`{"intValue":1.5}`), "intValue must be a whole number"},
		{withBody(`{"intValue":[]}`), "intValue must be a whole number"},
		{withBody(nested(MaxDepth + 1)), "nested more than 64"},
	} {
		if _, err := eventsOfJSON(test[0], roomy); err == nil || !strings.Contains(err.Error(), test[1]) {
			t.Errorf("%.80s: got %v, want %q", test[0], err, test[1])
		}
	}
}

// wrap puts content inside fields, of which the first is outermost.
func wrap(content []byte, numbers ...uint64) []byte {
	for _, number := range slices.Backward(numbers) {
		content = appendBytes(nil, number, content)
	}
	return content
}

func TestBadProtobuf(t *testing.T) {
	toRecord := []uint64{requestLogs, groupMember, groupMember}
	good := wrap(nil, toRecord...)
	deep := wrap(nil, slices.Repeat([]uint64{valueArray, listItem}, MaxDepth+1)...)
	for want, content := range map[string][]byte{
		"cut short":                       good[:len(good)-1],
		"malformed":                       wrap([]byte{0}, toRecord...),
		"timeUnixNano has the wrong type": wrap(wrap(nil, recordTime), toRecord...),
		"nested more than 64":             wrap(wrap(deep, recordBody), toRecord...),
	} {
		if _, err := eventsOf(slices.Concat(good, content), roomy); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestLimitsCountWhatIsRepeatedAndEscaped(t *testing.T) {
	limits := Limits{EventBytes: 2000, RequestBytes: 10_000}
	request := func(resource string, records int) string {
		return `{"resourceLogs":[{"resource":{"attributes":[{"key":"k","value":{"stringValue":"` + resource + `"}}]},` +
			`"scopeLogs":[{"logRecords":[{}` + strings.Repeat(",{}", records-1) + `]}]}]}`
	}
	for text, want := range map[string]error{
		request(strings.Repeat("x", 1000), 8):                          nil,
		request(strings.Repeat("x", 1000), 10):                         ErrRequestTooLarge,
		request(strings.Repeat(`\u0000`, 400), 1):                      ErrEventTooLarge,
		withBody(`{"bytesValue":"` + strings.Repeat("A", 2400) + `"}`): ErrEventTooLarge,
	} {
		if _, err := eventsOfJSON(text, limits); !errors.Is(err, want) {
			t.Errorf("%.120s: got %v, want %v", text, err, want)
		}
	}
}

func FuzzEventsAreObjectsThatAWorkerCanParse(f *testing.F) {
	for _, text := range []string{fullRequest, withBody(nested(MaxDepth))} {
		content, err := FromJSON([]byte(text))
		if err != nil {
			f.Fatal(err)
		}
		f.Add([]byte(text))
		f.Add(content)
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		if rewritten, err := FromJSON(content); err == nil {
			content = rewritten
			if err := message(content).validate(kindRequest, 0); err != nil {
				t.Fatal(err)
			}
		}
		events, _ := eventsOf(content, roomy)
		for _, text := range events {
			if _, ok := event.NewArena().ParseJSON(text); !ok {
				t.Fatalf("not JSON: %s", text)
			}
		}
	})
}

func BenchmarkEvents(b *testing.B) {
	const records = 512
	record := `{"timeUnixNano":"1793690102000000001","observedTimeUnixNano":"1793690102000000002","severityNumber":9,` +
		`"body":{"stringValue":"` + strings.Repeat("word ", 20) + `"},"attributes":[{"key":"user","value":{"stringValue":"ann"}},{"key":"n","value":{"intValue":"7"}}]}`
	text := []byte(withRecords(record + strings.Repeat(","+record, records-1)))
	content, _ := FromJSON(text)
	for name, read := range map[string]func() ([]byte, error){
		"protobuf": func() ([]byte, error) { return content, nil },
		"json":     func() ([]byte, error) { return FromJSON(text) },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				content, _ := read()
				request, _ := Parse(content, time.Time{}, roomy)
				for text := range request.Events() {
					if !bytes.HasSuffix(text, []byte("7}")) {
						b.Fatal(string(text))
					}
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*records), "ns/record")
		})
	}
}
