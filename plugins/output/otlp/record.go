package otlp

import (
	"encoding/hex"
	"math"
	"slices"

	"github.com/wasmpipe/wasmpipe/plugins/internal/outgoing"
	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

// The fields of the messages, from the request down to a LogRecord.
const (
	requestResourceLogs = 1

	logsResource  = 1
	logsScopeLogs = 2
	resourcePair  = 1

	scopeLogsScope  = 1
	scopeLogsRecord = 2
	scopeName       = 1
	scopeVersion    = 2
	scopePair       = 3

	recordTime           = 1
	recordSeverityNumber = 2
	recordSeverityText   = 3
	recordBody           = 5
	recordPair           = 6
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

// appendRecord appends an event as a LogRecord of a ScopeLogs.
func (out *output) appendRecord(m *message, event sdk.Value, now int64) {
	start := m.begin(scopeLogsRecord)
	for key, value := range event.Members() {
		switch {
		case string(key) == "message":
			m.value(recordBody, value)
		case string(key) == "@timestamp":
			m.fixed64(recordTime, uint64(out.clock.Nanos(value)))
		case string(key) == "otel" && value.Kind == sdk.Object:
			appendOwnFields(m, value)
		default:
			m.pair(recordPair, key, value)
		}
	}
	m.fixed64(recordObservedTime, uint64(now))
	m.end(start)
}

// appendOwnFields appends the members of [otel]. One that has no place in a record, or does not fit it, becomes an attribute.
func appendOwnFields(m *message, otel sdk.Value) {
	for key, value := range otel.Members() {
		if value.Exists() && !appendOwnField(m, string(key), value) {
			m.pair(recordPair, append([]byte("otel."), key...), value)
		}
	}
}

func appendOwnField(m *message, key string, v sdk.Value) (fits bool) {
	n, isInt := v.Int()
	switch {
	case key == "resource" && v.Kind == sdk.Object, key == "scope" && (v.Kind == sdk.Object || v.Kind == sdk.String):
		// These stand above the record.
	case key == "severity_number" && isInt && n >= 0 && n <= maxSeverity:
		m.varint(recordSeverityNumber, uint64(n))
	case key == "severity_text" && v.Kind == sdk.String:
		m.bytes(recordSeverityText, v.Data)
	case key == "event_name" && v.Kind == sdk.String:
		m.bytes(recordEventName, v.Data)
	case key == "flags" && isInt && n >= 0 && n <= math.MaxUint32:
		m.fixed32(recordFlags, uint32(n))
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

// appendResource appends the Resource of a ResourceLogs: the option's attributes, and then those of the event's own that it lacks.
func (out *output) appendResource(m *message, e sdk.Outgoing, own sdk.Value) {
	start := m.begin(logsResource)
	for i := range out.resource {
		if value := out.resource[i].Value.Of(e); value.Exists() {
			m.pair(resourcePair, sdk.TextOf(out.resource[i].Key).Data, value)
		}
	}
	for key, value := range own.Members() {
		isSet := slices.ContainsFunc(out.resource, func(given sdk.Entry[outgoing.Text]) bool {
			return given.Key == string(key) && given.Value.Of(e).Exists()
		})
		if !isSet {
			m.pair(resourcePair, key, value)
		}
	}
	m.end(start)
}

// appendScope appends the InstrumentationScope of a ScopeLogs, from its name alone or from an object.
func appendScope(m *message, scope sdk.Value) {
	start := m.begin(scopeLogsScope)
	if scope.Kind == sdk.String {
		m.bytes(scopeName, scope.Data)
	}
	for key, value := range scope.Members() {
		switch {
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
}
