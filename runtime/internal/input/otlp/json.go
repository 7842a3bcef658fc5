package otlp

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
)

var errNoLogs = errors.New("the JSON must be an object with resourceLogs")

// FromJSON rewrites a request in OTLP's JSON as protobuf. It builds no tree, which could be many times the size of the text.
func FromJSON(text []byte) ([]byte, error) {
	text = bytes.TrimPrefix(text, []byte("\uFEFF"))
	if !json.Valid(text) {
		return nil, fmt.Errorf("the JSON is malformed: %w", json.Unmarshal(text, new(struct{})))
	}
	t := transcoder{cursor: cursor{text}, out: make([]byte, 0, len(text)/2)}
	if t.peek() != '{' {
		return nil, errNoLogs
	}
	err := t.message(kindRequest, 0)
	if err == nil && len(t.out) == 0 && hasOnlyUnknownMembers(cursor{text}) {
		return nil, errNoLogs
	}
	return t.out, err
}

// hasOnlyUnknownMembers tells an empty request from an object of another kind, which must not be acknowledged and dropped.
func hasOnlyUnknownMembers(c cursor) (isUnknown bool) {
	c.peek()
	for c.enter(); c.hasMore(); c.skip() {
		if kindRequest.numberOf(c.scalar()) != 0 {
			return false
		}
		isUnknown = true
	}
	return isUnknown
}

type transcoder struct {
	cursor
	out []byte
}

func (t *transcoder) message(k kind, depth int) error {
	depth = k.depthWithin(depth)
	if depth > MaxDepth {
		return errTooDeep
	}
	for t.enter(); t.hasMore(); {
		number := k.numberOf(t.scalar())
		spec := k.field(number)
		var err error
		switch {
		case number == 0 || t.peek() == 'n':
			t.skip()
		case spec.isRepeated:
			err = t.repeated(number, spec, depth)
		default:
			err = t.field(number, spec, depth)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// numberOf returns 0 for an unknown name. It knows former names too, and names in snake case or with other
// capitals: they are not valid, but to ignore them would acknowledge logs and drop them.
func (k kind) numberOf(written []byte) uint64 {
	name := event.View(written)
	if strings.IndexByte(name, '_') > 0 {
		name = strings.ReplaceAll(name, "_", "")
	}
	isName := func(known string) bool { return len(known) == len(name) && strings.EqualFold(known, name) }
	for number, spec := range messages[k] {
		if spec.kind != 0 && isName(spec.name) {
			return uint64(number)
		}
	}
	for _, former := range formerNames {
		if former.message == k && isName(former.name) {
			return former.number
		}
	}
	return 0
}

func (t *transcoder) repeated(number uint64, spec fieldSpec, depth int) error {
	if t.peek() != '[' {
		return fmt.Errorf("%s must be an array", spec.name)
	}
	for t.enter(); t.hasMore(); {
		if err := t.field(number, spec, depth); err != nil {
			return err
		}
	}
	return nil
}

func (t *transcoder) field(number uint64, spec fieldSpec, depth int) error {
	first := t.peek()
	switch {
	case spec.kind.isMessage() && first == '{':
		return t.nested(number, spec.kind, depth)
	case spec.kind == kindValue && first == 'n':
		t.skip()
		t.out = appendBytes(t.out, number, nil)
		return nil
	case spec.kind.isMessage():
		return fmt.Errorf("%s must hold an object", spec.name)
	case first == '{' || first == '[':
		return fmt.Errorf("%s must be %s", spec.name, spec.kind.spelling())
	}
	text := t.scalar()
	var isValid bool
	if wireType := spec.kind.wireType(); wireType == wireBytes {
		var data []byte
		data, isValid = parseBytes(spec.kind, text)
		isValid = isValid && first == '"'
		t.out = appendBytes(t.out, number, data)
	} else {
		var n uint64
		n, isValid = parseNumber(spec.kind, event.View(text))
		t.out = appendNumber(t.out, number, wireType, n)
	}
	if !isValid {
		return fmt.Errorf("%s must be %s, and not %.40q", spec.name, spec.kind.spelling(), text)
	}
	return nil
}

// nested writes the length as a varint of fixed width, so that the content need not move once it is known.
func (t *transcoder) nested(number uint64, k kind, depth int) error {
	const width = binary.MaxVarintLen32
	t.out = append(appendTag(t.out, number, wireBytes), make([]byte, width)...)
	start := len(t.out)
	err := t.message(k, depth)
	for i := range width {
		t.out[start-width+i] = byte((len(t.out)-start)>>(7*i)) | 0x80
	}
	t.out[start-1] &^= 0x80
	return err
}

func (k kind) spelling() string {
	switch k {
	case kindString:
		return "a string"
	case kindBytes:
		return "a string in base64"
	case kindID:
		return "a string of hexadecimal digits"
	case kindBool:
		return "true or false"
	case kindDouble:
		return "a number"
	default:
		return "a whole number within its range"
	}
}

func parseBytes(k kind, text []byte) (data []byte, isValid bool) {
	var err error
	switch {
	case k == kindString:
		data = text
	case k == kindID:
		data, err = hex.AppendDecode(nil, text)
	case bytes.ContainsAny(text, "-_"):
		data, err = base64.RawURLEncoding.AppendDecode(nil, bytes.TrimRight(text, "="))
	default:
		data, err = base64.RawStdEncoding.AppendDecode(nil, bytes.TrimRight(text, "="))
	}
	return data, err == nil
}

// parseNumber returns the bits that protobuf has for text, which JSON had with or without quotes.
func parseNumber(k kind, text string) (n uint64, isValid bool) {
	var err error
	var signed int64
	switch k {
	case kindBool:
		if text == "true" {
			return 1, true
		}
		return 0, text == "false"
	case kindDouble:
		f, err := strconv.ParseFloat(text, 64)
		return math.Float64bits(f), err == nil
	case kindSeverity:
		if name, isName := strings.CutPrefix(text, "SEVERITY_NUMBER_"); isName {
			return parseSeverity(name)
		}
		signed, err = strconv.ParseInt(plainDigits(text), 10, 32)
		n = uint64(signed)
	case kindInt64:
		signed, err = strconv.ParseInt(plainDigits(text), 10, 64)
		n = uint64(signed)
	case kindFixed64:
		n, err = strconv.ParseUint(plainDigits(text), 10, 64)
	default:
		n, err = strconv.ParseUint(plainDigits(text), 10, 32)
	}
	return n, err == nil
}

// plainDigits respells a whole number that has a point or an exponent.
func plainDigits(text string) string {
	if !strings.ContainsAny(text, ".eE") {
		return text
	}
	f, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return text
	}
	return strconv.FormatFloat(f, 'f', -1, 64)
}

// parseSeverity reads a name such as WARN2. Senders must not use names, but protobuf's own JSON encoders do.
func parseSeverity(name string) (n uint64, isValid bool) {
	word := strings.TrimRight(name, "234")
	level := slices.Index([]string{"TRACE", "DEBUG", "INFO", "WARN", "ERROR", "FATAL"}, word)
	step := slices.Index([]string{"", "2", "3", "4"}, name[len(word):])
	if level < 0 || step < 0 {
		return 0, name == "UNSPECIFIED"
	}
	return uint64(4*level + step + 1), true
}
