// Package otlp reads OpenTelemetry's log requests, in protobuf and JSON, and writes the answers to them.
//
// JSON is first rewritten as protobuf, so there is one way from a request to its events.
// The wire format is read here because the generated packages, and even protowire, do work when any process starts.
package otlp

// MaxDepth is how many arrays and maps may stand within each other in a value.
const MaxDepth = 64

// kind is the type of a field: a scalar, or from kindRequest on a message.
type kind uint8

const (
	kindString kind = iota + 1
	kindBytes
	kindID
	kindBool
	kindInt64
	kindUint32
	kindSeverity
	kindDouble
	kindFixed32
	kindFixed64

	kindRequest
	kindResourceLogs
	kindResource
	kindScopeLogs
	kindScope
	kindRecord
	kindPair
	kindValue
	kindArray
	kindMap
)

// The numbers of the fields. ResourceLogs and ScopeLogs share theirs, and so do ArrayValue and KeyValueList.
const (
	requestLogs = 1

	groupOrigin    = 1
	groupMember    = 2
	groupSchemaURL = 3
	// formerScopeLogs is instrumentation_library_logs, which has the shape of scope_logs.
	formerScopeLogs = 1000

	resourcePair    = 1
	resourceDropped = 2

	scopeName    = 1
	scopeVersion = 2
	scopePair    = 3
	scopeDropped = 4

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

	pairKey   = 1
	pairValue = 2

	valueString = 1
	valueBool   = 2
	valueInt    = 3
	valueDouble = 4
	valueArray  = 5
	valueMap    = 6
	valueBytes  = 7

	listItem = 1
)

// fieldSpec describes a field. Its name is the one in JSON.
type fieldSpec struct {
	name       string
	kind       kind
	isRepeated bool
}

// messages has the known fields of each message, by number.
var messages = [...][]fieldSpec{
	kindRequest: {requestLogs: {"resourceLogs", kindResourceLogs, true}},
	kindResourceLogs: {
		groupOrigin:    {"resource", kindResource, false},
		groupMember:    {"scopeLogs", kindScopeLogs, true},
		groupSchemaURL: {"schemaUrl", kindString, false},
	},
	kindResource: {
		resourcePair:    {"attributes", kindPair, true},
		resourceDropped: {"droppedAttributesCount", kindUint32, false},
	},
	kindScopeLogs: {
		groupOrigin:    {"scope", kindScope, false},
		groupMember:    {"logRecords", kindRecord, true},
		groupSchemaURL: {"schemaUrl", kindString, false},
	},
	kindScope: {
		scopeName:    {"name", kindString, false},
		scopeVersion: {"version", kindString, false},
		scopePair:    {"attributes", kindPair, true},
		scopeDropped: {"droppedAttributesCount", kindUint32, false},
	},
	kindRecord: {
		recordTime:           {"timeUnixNano", kindFixed64, false},
		recordSeverityNumber: {"severityNumber", kindSeverity, false},
		recordSeverityText:   {"severityText", kindString, false},
		recordBody:           {"body", kindValue, false},
		recordPair:           {"attributes", kindPair, true},
		recordDropped:        {"droppedAttributesCount", kindUint32, false},
		recordFlags:          {"flags", kindFixed32, false},
		recordTraceID:        {"traceId", kindID, false},
		recordSpanID:         {"spanId", kindID, false},
		recordObservedTime:   {"observedTimeUnixNano", kindFixed64, false},
		recordEventName:      {"eventName", kindString, false},
	},
	kindPair: {
		pairKey:   {"key", kindString, false},
		pairValue: {"value", kindValue, false},
	},
	kindValue: {
		valueString: {"stringValue", kindString, false},
		valueBool:   {"boolValue", kindBool, false},
		valueInt:    {"intValue", kindInt64, false},
		valueDouble: {"doubleValue", kindDouble, false},
		valueArray:  {"arrayValue", kindArray, false},
		valueMap:    {"kvlistValue", kindMap, false},
		valueBytes:  {"bytesValue", kindBytes, false},
	},
	kindArray: {listItem: {"values", kindValue, true}},
	kindMap:   {listItem: {"values", kindPair, true}},
}

// formerNames are what JSON called some fields in early versions of OTLP.
var formerNames = [...]struct {
	message kind
	number  uint64
	name    string
}{
	{kindResourceLogs, formerScopeLogs, "instrumentationLibraryLogs"},
	{kindScopeLogs, groupOrigin, "instrumentationLibrary"},
	{kindScopeLogs, groupMember, "logs"},
}

func (k kind) isMessage() bool { return k >= kindRequest }

// field returns the zero fieldSpec if the message has no field of that number.
func (k kind) field(number uint64) fieldSpec {
	if k == kindResourceLogs && number == formerScopeLogs {
		number = groupMember
	}
	if number >= uint64(len(messages[k])) {
		return fieldSpec{}
	}
	return messages[k][number]
}

// depthWithin returns the nesting of values inside a message that stands at depth.
func (k kind) depthWithin(depth int) int {
	if k == kindArray || k == kindMap {
		return depth + 1
	}
	return depth
}

func (k kind) wireType() uint64 {
	switch k {
	case kindBool, kindInt64, kindUint32, kindSeverity:
		return wireVarint
	case kindDouble, kindFixed64:
		return wireFixed64
	case kindFixed32:
		return wireFixed32
	default:
		return wireBytes
	}
}
