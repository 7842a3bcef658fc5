// Package wire converts between the ABI's values and those of events.
package wire

import (
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
)

// ErrCutShort says that a value runs past the end of its buffer.
var ErrCutShort = errors.New("a value is cut short")

// Append encodes v. The caller sees to it that no payload passes abi.MaxPayload.
func Append(b *abi.Buffer, v event.Value) {
	switch kind := v.Kind(); kind {
	case abi.String, abi.Number:
		text := v.Text()
		*b = append(binary.LittleEndian.AppendUint32(*b, abi.Header(kind, len(text))), text...)
	case abi.Array, abi.Object:
		mark := b.Begin(kind)
		for key, member := range v.All() {
			if kind == abi.Object {
				b.String(key)
			}
			Append(b, member)
		}
		b.End(mark)
	default:
		b.Word(abi.Header(kind, 0))
	}
}

// Text returns a guest's bytes, which it may alias, as valid UTF-8.
func Text(data []byte) string {
	if IsText(data) {
		return event.View(data)
	}
	return strings.ToValidUTF8(event.View(data), string(utf8.RuneError))
}

// IsText is utf8.Valid, made quicker for the short ASCII that most keys and values are.
func IsText(data []byte) bool {
	const highBits = 0x8080808080808080
	var all uint64
	switch n := len(data); {
	case n >= 8:
		for rest := data; len(rest) > 8; rest = rest[8:] {
			all |= binary.LittleEndian.Uint64(rest)
		}
		all |= binary.LittleEndian.Uint64(data[n-8:])
	case n >= 4:
		all = uint64(binary.LittleEndian.Uint32(data) | binary.LittleEndian.Uint32(data[n-4:]))
	case n > 0:
		all = uint64(data[0] | data[n/2] | data[n-1])
	}
	return all&highBits == 0 || utf8.Valid(data)
}

// Decode checks a value from a guest and converts it. The result aliases v.
func Decode(a *event.Arena, v abi.Value) (event.Value, error) {
	if v.Kind == abi.String {
		return event.String(Text(v.Data)), nil
	}
	return decode(a, v, event.MaxDepth)
}

func decode(a *event.Arena, v abi.Value, depth int) (event.Value, error) {
	switch v.Kind {
	case abi.Missing:
		return event.Value{}, nil
	case abi.Null:
		return event.Null(), nil
	case abi.False, abi.True:
		return event.Bool(v.Kind == abi.True), nil
	case abi.String, abi.Bytes:
		return event.String(Text(v.Data)), nil
	case abi.Number:
		if spelling := event.View(v.Data); event.IsNumber(spelling) {
			return event.Number(spelling), nil
		}
	case abi.Int:
		if n, ok := v.Int(); ok {
			return a.Int(n), nil
		}
	case abi.Float:
		if f, ok := v.Float(); ok {
			return a.Float(f), nil
		}
	case abi.JSON:
		if parsed, ok := a.ParseJSON(Text(v.Data)); ok {
			return parsed, nil
		}
	case abi.Array, abi.Object:
		return decodeContainer(a, v, depth)
	}
	return event.Value{}, fmt.Errorf("a value of kind %d and %d bytes is not one that an event can hold", v.Kind, len(v.Data))
}

func decodeContainer(a *event.Arena, v abi.Value, depth int) (event.Value, error) {
	if depth == 0 {
		return event.Value{}, fmt.Errorf("a value nests deeper than %d", event.MaxDepth)
	}
	var result event.Value
	if v.Kind == abi.Array {
		result = a.Array()
	} else {
		result = a.ObjectWithRoom(Count(v)/2 + 1)
	}
	for rest := v.Data; len(rest) > 0; {
		var key, item abi.Value
		var ok bool
		if v.Kind == abi.Object {
			key, rest, _ = abi.Next(rest)
			if key.Kind != abi.String {
				return event.Value{}, errors.New("an object's key is not a string")
			}
		}
		if item, rest, ok = abi.Next(rest); !ok {
			return event.Value{}, ErrCutShort
		}
		if item.Kind == abi.String && v.Kind == abi.Object {
			result = a.Put(result, Text(key.Data), event.String(Text(item.Data)))
			continue
		}
		member, err := decode(a, item, depth-1)
		switch {
		case err != nil:
			return event.Value{}, err
		case member.Kind() == abi.Missing:
		case v.Kind == abi.Object:
			result = a.Put(result, Text(key.Data), member)
		default:
			result = a.Append(result, member)
		}
	}
	return result, nil
}

// Count returns how many whole values a container holds, keys included.
func Count(v abi.Value) (count int) {
	for rest := v.Data; len(rest) >= abi.HeaderSize; count++ {
		_, size := abi.SplitHeader(binary.LittleEndian.Uint32(rest))
		rest = rest[min(abi.HeaderSize+size, len(rest)):]
	}
	return count
}
