package otlp

import (
	"encoding/hex"
	"math"
	"slices"
	"time"

	"github.com/wasmpipe/wasmpipe/plugins/internal/outgoing"
	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

// The fields of the messages, from the request down to a LogRecord.
const (
	requestResourceLogs = 1

	logsResource    = 1
	logsScopeLogs   = 2
	logsSchemaURL   = 3
	resourcePair    = 1
	resourceDropped = 2

	scopeLogsScope     = 1
	scopeLogsRecord    = 2
	scopeLogsSchemaURL = 3
	scopeName          = 1
	scopeVersion       = 2
	scopePair          = 3
	scopeDropped       = 4

	recordTime           = 1
	recordSeverityNumber = 2
	recordSeverityText   = 3
	recordBody           = 5
	recordPair           = 6
	recordDropped        = 7
	recordFlags          = 8
	recordTraceID        = 9
	recordSpanID         = 10
	recordObservedTime   = 11
	recordEventName      = 12
)

const (
	maxSeverity  = 24
	traceIDBytes = 16
	spanIDBytes  = 8
)

// times are a record's, which are written once all its fields have been seen.
type times struct {
	observed int64
	// isUnknown says that the event's timestamp was only a copy of the observed time.
	isUnknown bool
}

// appendRecord appends an event as a LogRecord of a ScopeLogs.
func (out *output) appendRecord(m *message, event sdk.Value, now int64) {
	start := m.begin(scopeLogsRecord)
	var timestamp int64
	t := times{observed: now}
	for key, value := range event.Members() {
		switch {
		case string(key) == "message":
			m.value(recordBody, value)
		case string(key) == "@timestamp":
			timestamp = out.clock.Nanos(value)
		case string(key) == "otel" && value.Kind == sdk.Object:
			appendOwnFields(m, event, value, &t)
		default:
			m.pair(recordPair, key, value)
		}
	}
	if !t.isUnknown || timestamp != t.observed {
		m.fixed64(recordTime, uint64(timestamp))
	}
	m.fixed64(recordObservedTime, uint64(t.observed))
	m.end(start)
}

// appendOwnFields appends the members of [otel]. One that has no place in a record, or does not fit it, becomes an attribute.
func appendOwnFields(m *message, event, otel sdk.Value, t *times) {
	for key, value := range otel.Members() {
		switch {
		case !value.Exists() || standsAbove(string(key), value) || t.take(string(key), value):
		case string(key) == "attributes" && value.Kind == sdk.Object:
			appendAttributes(m, event, value)
		case !appendOwnField(m, string(key), value):
			m.pair(recordPair, append([]byte("otel."), key...), value)
		}
	}
}

// standsAbove reports whether a member of [otel] belongs to the resource or the scope.
func standsAbove(key string, v sdk.Value) bool {
	switch key {
	case "resource":
		return v.Kind == sdk.Object
	case "scope":
		return v.Kind == sdk.Object || v.Kind == sdk.String
	case "resource_schema_url":
		return v.Kind == sdk.String
	case "resource_dropped_attributes_count":
		_, isCount := asUint32(v)
		return isCount
	}
	return false
}

func (t *times) take(key string, v sdk.Value) (fits bool) {
	switch {
	case key == "time_unknown" && v.Kind == sdk.True:
		t.isUnknown = true
	case key == "observed_timestamp" && v.Kind == sdk.String:
		var observed time.Time
		if observed.UnmarshalText(v.Data) != nil || observed.Unix() < 0 || observed.Unix() >= math.MaxInt64/int64(time.Second) {
			return false
		}
		t.observed = observed.UnixNano()
	default:
		return false
	}
	return true
}

// appendAttributes appends [otel][attributes]. A record's keys must be unique, so one that a field has taken gets a prefix.
func appendAttributes(m *message, event, attributes sdk.Value) {
	for key, value := range attributes.Members() {
		if isAttribute(event, string(key)) {
			key = append([]byte("otel.attributes."), key...)
		}
		m.pair(recordPair, key, value)
	}
}

func isAttribute(event sdk.Value, name string) bool {
	if name == "message" || name == "@timestamp" || name == "otel" {
		return false
	}
	for key := range event.Members() {
		if string(key) == name {
			return true
		}
	}
	return false
}

func asUint32(v sdk.Value) (_ uint32, fits bool) {
	n, isInt := v.Int()
	return uint32(n), isInt && n >= 0 && n <= math.MaxUint32
}

func appendOwnField(m *message, key string, v sdk.Value) (fits bool) {
	n, isInt := asUint32(v)
	switch {
	case key == "severity_number" && isInt && n <= maxSeverity:
		m.varint(recordSeverityNumber, uint64(n))
	case key == "severity_text" && v.Kind == sdk.String:
		m.bytes(recordSeverityText, v.Data)
	case key == "event_name" && v.Kind == sdk.String:
		m.bytes(recordEventName, v.Data)
	case key == "flags" && isInt:
		m.fixed32(recordFlags, n)
	case key == "dropped_attributes_count" && isInt:
		m.varint(recordDropped, uint64(n))
	case key == "trace_id":
		return appendID(m, recordTraceID, v, traceIDBytes)
	case key == "span_id":
		return appendID(m, recordSpanID, v, spanIDBytes)
	default:
		return false
	}
	return true
}

func appendID(m *message, field byte, v sdk.Value, size int) (fits bool) {
	var room [traceIDBytes]byte
	id, err := hex.AppendDecode(room[:0], v.Data)
	if v.Kind != sdk.String || err != nil || len(id) != size {
		return false
	}
	m.bytes(field, id)
	return true
}

// appendResource appends the Resource and schema URL of a ResourceLogs: the option's attributes, and then those of the event's own that it lacks.
func (out *output) appendResource(m *message, e sdk.Outgoing) {
	start := m.begin(logsResource)
	for i := range out.resource {
		if value := out.resource[i].Value.Of(e); value.Exists() {
			m.pair(resourcePair, sdk.TextOf(out.resource[i].Key).Data, value)
		}
	}
	for key, value := range e.Get(out.ownResource).Members() {
		isSet := slices.ContainsFunc(out.resource, func(given sdk.Entry[outgoing.Text]) bool {
			return given.Key == string(key) && given.Value.Of(e).Exists()
		})
		if !isSet {
			m.pair(resourcePair, key, value)
		}
	}
	if dropped, isCount := asUint32(e.Get(out.resourceDropped)); isCount {
		m.varint(resourceDropped, uint64(dropped))
	}
	m.end(start)
	if url := e.Get(out.resourceSchemaURL); url.Kind == sdk.String {
		m.bytes(logsSchemaURL, url.Data)
	}
}

// appendScope appends the InstrumentationScope and schema URL of a ScopeLogs, from its name alone or from an object.
func appendScope(m *message, scope sdk.Value) {
	start := m.begin(scopeLogsScope)
	if scope.Kind == sdk.String {
		m.bytes(scopeName, scope.Data)
	}
	var schemaURL []byte
	for key, value := range scope.Members() {
		dropped, isCount := asUint32(value)
		switch {
		case string(key) == "schema_url" && value.Kind == sdk.String:
			schemaURL = value.Data
		case string(key) == "dropped_attributes_count" && isCount:
			m.varint(scopeDropped, uint64(dropped))
		case string(key) == "name" && value.Kind == sdk.String:
			m.bytes(scopeName, value.Data)
		case string(key) == "version" && value.Kind == sdk.String:
			m.bytes(scopeVersion, value.Data)
		case string(key) == "attributes" && value.Kind == sdk.Object:
			for key, attribute := range value.Members() {
				m.pair(scopePair, key, attribute)
			}
		default:
			m.pair(scopePair, key, value)
		}
	}
	m.end(start)
	if len(schemaURL) > 0 {
		m.bytes(scopeLogsSchemaURL, schemaURL)
	}
}
