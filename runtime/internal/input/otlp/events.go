package otlp

import (
	"errors"
	"iter"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
)

// The errors of a request that is valid, but beyond its Limits.
var (
	ErrEventTooLarge   = errors.New("a record with its resource and scope is too large")
	ErrRequestTooLarge = errors.New("the records, each with a copy of its resource and scope, are too large")
)

// Limits bound the JSON of a request's events, each of which repeats its resource and scope.
type Limits struct{ EventBytes, RequestBytes int64 }

// Request is a valid ExportLogsServiceRequest. It is not safe for concurrent use.
type Request struct {
	content  message
	received time.Time
	writer
}

// Parse checks all of a request in protobuf, which the result aliases, so that a bad one gives no events.
// Records without any time get the one at which they were received.
func Parse(content []byte, received time.Time, limits Limits) (*Request, error) {
	if err := message(content).validate(kindRequest, 0); err != nil {
		return nil, err
	}
	r := &Request{content: content, received: received, writer: writer{maxBytes: limits.EventBytes}}
	var total int64
	for text := range r.Events() {
		total += int64(len(text))
		if r.isFull() {
			return nil, ErrEventTooLarge
		}
		if total > limits.RequestBytes {
			return nil, ErrRequestTooLarge
		}
	}
	return r, nil
}

// scopesOf takes the former field only in place of today's, since a sender may put the same logs in both.
func scopesOf(resourceLogs message) iter.Seq[message] {
	for range resourceLogs.each(groupMember) {
		return resourceLogs.each(groupMember)
	}
	return resourceLogs.each(formerScopeLogs)
}

// Events yields the JSON of each record's event, which is valid until the next.
func (r *Request) Events() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		// Each event starts with its resource and scope, which stay in the buffer from one to the next.
		for resourceLogs := range r.content.each(requestLogs) {
			r.rewind(writerState{})
			r.raw(`{"otel":{`)
			r.resource(resourceLogs)
			afterResource := r.state()
			for scopeLogs := range scopesOf(resourceLogs) {
				r.rewind(afterResource)
				r.scope(scopeLogs)
				afterScope := r.state()
				for record := range scopeLogs.each(groupMember) {
					r.rewind(afterScope)
					r.record(record)
					if !yield(r.out) {
						return
					}
				}
			}
		}
	}
}

func (r *Request) resource(resourceLogs message) {
	var group [groupSchemaURL + 1]field
	var resource [resourceDropped + 1]field
	resourceLogs.index(group[:])
	group[groupOrigin].data.index(resource[:])
	if resource[resourcePair].number != 0 {
		r.key("resource")
		r.object(group[groupOrigin].data, resourcePair)
	}
	r.optionalText("resource_schema_url", group[groupSchemaURL].data)
	r.optionalInt("resource_dropped_attributes_count", int64(uint32(resource[resourceDropped].n)))
}

func (r *Request) scope(scopeLogs message) {
	var group [groupSchemaURL + 1]field
	var scope [scopeDropped + 1]field
	scopeLogs.index(group[:])
	group[groupOrigin].data.index(scope[:])
	before := r.begin("scope")
	r.optionalText("name", scope[scopeName].data)
	r.optionalText("version", scope[scopeVersion].data)
	if scope[scopePair].number != 0 {
		r.key("attributes")
		r.object(group[groupOrigin].data, scopePair)
	}
	r.optionalText("schema_url", group[groupSchemaURL].data)
	r.optionalInt("dropped_attributes_count", int64(uint32(scope[scopeDropped].n)))
	r.endUnlessEmpty(before)
}

// record ends [otel], and then the event.
func (r *Request) record(content message) {
	var record [recordEventName + 1]field
	content.index(record[:])
	r.optionalInt("severity_number", int64(int32(record[recordSeverityNumber].n)))
	r.optionalText("severity_text", record[recordSeverityText].data)
	r.optionalText("event_name", record[recordEventName].data)
	r.optionalID("trace_id", record[recordTraceID].data)
	r.optionalID("span_id", record[recordSpanID].data)
	r.optionalInt("flags", int64(record[recordFlags].n))
	r.optionalInt("dropped_attributes_count", int64(uint32(record[recordDropped].n)))
	timestamp := r.times(record[recordTime].n, record[recordObservedTime].n)
	before := r.begin("attributes")
	r.attributes(content, true)
	r.endUnlessEmpty(before)
	r.raw("}")

	r.time(event.KeyTimestamp, timestamp)
	if len(record[recordBody].data) > 0 { // some senders write an empty value for no body
		r.key(event.KeyMessage)
		r.value(record[recordBody].data)
	}
	r.attributes(content, false)
	r.raw("}")
}

// times writes what [otel] says of a record's times, and returns the event's. Zero stands for unknown.
func (r *Request) times(happened, observed uint64) time.Time {
	seen := r.received
	if observed != 0 {
		seen = fromNanos(observed)
	}
	if observed != 0 || happened == 0 {
		r.time("observed_timestamp", seen)
	}
	if happened != 0 {
		return fromNanos(happened)
	}
	r.key("time_unknown")
	r.raw("true")
	return seen
}

func fromNanos(n uint64) time.Time { return time.Unix(int64(n/1e9), int64(n%1e9)).UTC() }

// attributes writes those of a record whose names are reserved, or else the others.
func (r *Request) attributes(record message, reserved bool) {
	for pair := range record.each(recordPair) {
		if key, value := pair.pair(); isReserved(key) == reserved {
			r.member(key, value)
		}
	}
}

// isReserved reports whether a field of that name has a meaning of its own in an event.
func isReserved(key []byte) bool {
	switch string(key) {
	case "otel", event.KeyMessage, event.KeyTimestamp, event.KeyMetadata, event.KeyTags:
		return true
	}
	return false
}
