package otlp

import (
	"encoding/base64"
	"encoding/hex"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/text/timefmt"
)

// A value that JSON has no type for becomes an object with one of these keys, which the otlp output reads back.
const (
	keyBytes  = "@bytes"
	keyDouble = "@double"
	// keyMap holds a map that could be taken for such an object.
	keyMap = "@map"
)

// writer builds the JSON of one event. Once it is full, it leaves things out.
type writer struct {
	out      []byte
	maxBytes int64
	// hasOverflowed says that a value was left out because it would not fit.
	hasOverflowed bool
}

type writerState struct {
	size          int
	hasOverflowed bool
}

func (w *writer) state() writerState { return writerState{len(w.out), w.hasOverflowed} }

func (w *writer) rewind(to writerState) {
	w.out = w.out[:to.size]
	w.hasOverflowed = to.hasOverflowed
}

func (w *writer) room() int64 { return w.maxBytes - int64(len(w.out)) }

func (w *writer) isFull() bool { return w.hasOverflowed || w.room() < 0 }

// fits reports whether there is room for size bytes, and otherwise makes the writer full.
func (w *writer) fits(size int) bool {
	w.hasOverflowed = w.hasOverflowed || int64(size) > w.room()
	return !w.hasOverflowed
}

func (w *writer) raw(text string) { w.out = append(w.out, text...) }

func (w *writer) separate() {
	if last := w.out[len(w.out)-1]; last != '{' && last != '[' {
		w.raw(",")
	}
}

// key starts a member whose name needs no escapes.
func (w *writer) key(name string) {
	w.separate()
	w.raw(`"`)
	w.raw(name)
	w.raw(`":`)
}

// begin starts a member that is an object. Give the result to endUnlessEmpty.
func (w *writer) begin(name string) (before writerState) {
	before = w.state()
	w.key(name)
	w.raw("{")
	return before
}

func (w *writer) endUnlessEmpty(before writerState) {
	if w.out[len(w.out)-1] == '{' && !w.hasOverflowed {
		w.rewind(before)
		return
	}
	w.raw("}")
}

func (w *writer) optionalText(name string, text []byte) {
	if len(text) > 0 {
		w.key(name)
		w.text(text)
	}
}

func (w *writer) optionalInt(name string, n int64) {
	if n != 0 {
		w.key(name)
		w.out = strconv.AppendInt(w.out, n, 10)
	}
}

func (w *writer) optionalID(name string, id []byte) {
	if len(id) > 0 && w.fits(hex.EncodedLen(len(id))) {
		w.key(name)
		w.out = append(hex.AppendEncode(append(w.out, '"'), id), '"')
	}
}

func (w *writer) time(name string, t time.Time) {
	w.key(name)
	w.out = append(timefmt.AppendTimestamp(append(w.out, '"'), t), '"')
}

func (w *writer) text(data []byte) {
	const longestEscape = len(`\u0000`)
	text := event.View(data)
	if !utf8.ValidString(text) {
		text = strings.ToValidUTF8(text, "\uFFFD")
	}
	if int64(len(text))*int64(longestEscape) <= w.room() || w.fits(escapedSize(text)) {
		w.out = event.AppendQuoted(w.out, text)
	}
}

func escapedSize(text string) int {
	size := len(text)
	for _, c := range []byte(text) {
		switch {
		case c == '"' || c == '\\' || c == '\n' || c == '\r' || c == '\t':
			size++
		case c < ' ':
			size += len(`u0000`)
		}
	}
	return size
}

func (w *writer) member(key []byte, value message) {
	if w.isFull() {
		return
	}
	w.separate()
	w.text(key)
	w.raw(":")
	w.value(value)
}

// object writes the KeyValues in a repeated field.
func (w *writer) object(holder message, number uint64) {
	w.raw("{")
	for pair := range holder.each(number) {
		w.member(pair.pair())
	}
	w.raw("}")
}

// value writes an AnyValue.
func (w *writer) value(value message) {
	switch f := value.choice(); f.number {
	case valueString:
		w.text(f.data)
	case valueBool:
		w.out = strconv.AppendBool(w.out, f.n != 0)
	case valueInt:
		w.out = strconv.AppendInt(w.out, int64(f.n), 10)
	case valueDouble:
		w.double(math.Float64frombits(f.n))
	case valueArray:
		w.array(f.data)
	case valueMap:
		w.keyValueList(f.data)
	case valueBytes:
		w.bytes(f.data)
	default:
		w.raw("null")
	}
}

func (w *writer) double(f float64) {
	switch {
	case math.IsNaN(f):
		w.raw(`{"` + keyDouble + `":"NaN"}`)
	case math.IsInf(f, 1):
		w.raw(`{"` + keyDouble + `":"Infinity"}`)
	case math.IsInf(f, -1):
		w.raw(`{"` + keyDouble + `":"-Infinity"}`)
	default:
		w.out = abi.AppendFloat(w.out, f)
	}
}

func (w *writer) bytes(data []byte) {
	if w.fits(base64.StdEncoding.EncodedLen(len(data))) {
		w.raw(`{"` + keyBytes + `":"`)
		w.out = base64.StdEncoding.AppendEncode(w.out, data)
		w.raw(`"}`)
	}
}

func (w *writer) array(list message) {
	w.raw("[")
	for item := range list.each(listItem) {
		if w.isFull() {
			break
		}
		w.separate()
		w.value(item)
	}
	w.raw("]")
}

func (w *writer) keyValueList(list message) {
	if !looksWrapped(list) {
		w.object(list, listItem)
		return
	}
	w.raw(`{"` + keyMap + `":`)
	w.object(list, listItem)
	w.raw("}")
}

func looksWrapped(list message) bool {
	for pair := range list.each(listItem) {
		key, _ := pair.pair()
		return string(key) == keyBytes || string(key) == keyDouble || string(key) == keyMap
	}
	return false
}
