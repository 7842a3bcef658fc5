package syntax

import (
	"math/big"
	"strconv"

	"github.com/wasmpipe/wasmpipe/abi"
)

const (
	// MaxDigits is the longest number that a file may hold. A Precision of bits keeps it exact.
	MaxDigits = 150
	Precision = 512
)

// Value is a value as written. It keeps the order of keys, the spelling of
// numbers, text that is not in Unicode's normal form, and the place of every
// part. The zero Value is missing, and stands for one whose error has been reported.
type Value struct {
	Kind abi.Kind
	// Text is that of a string, a number or a bool.
	Text string
	// Items are the elements of a list, or the values of a map.
	Items []Value
	// Keys has the key of each of a map's Items.
	Keys  []Value
	Range Range
}

// String returns text as a value.
func String(text string, at Range) Value { return Value{Kind: abi.String, Text: text, Range: at} }

// Bool returns true or false as a value.
func Bool(truth bool, at Range) Value {
	if truth {
		return Value{Kind: abi.True, Text: "true", Range: at}
	}
	return Value{Kind: abi.False, Text: "false", Range: at}
}

// Number spells a number as JSON does, a whole one with all its digits. It
// reports false for one far outside what a float64 can hold.
func Number(f *big.Float, at Range) (Value, bool) {
	const maxBinaryExponent = 1100
	if exponent := f.MantExp(nil); f.IsInf() || exponent > maxBinaryExponent || exponent < -maxBinaryExponent {
		return Value{Range: at}, false
	}
	return Value{Kind: abi.Number, Text: f.Text('f', -1), Range: at}, true
}

// IsScalar reports whether v is a bool, a number or text.
func (v Value) IsScalar() bool { return v.Kind > abi.Null && v.Kind < abi.Array }

// Member returns a list's element or a map's value.
func (v Value) Member(key string) (Value, bool) {
	if i, err := strconv.Atoi(key); v.Kind == abi.Array && err == nil && i >= 0 && i < len(v.Items) {
		return v.Items[i], true
	}
	for i := range v.Keys {
		if v.Keys[i].Text == key {
			return v.Items[i], true
		}
	}
	return Value{}, false
}

// MovedTo returns a copy that stands at another place, such as where a variable is used.
func (v Value) MovedTo(at Range) Value {
	move := func(parts []Value) (moved []Value) {
		for _, part := range parts {
			moved = append(moved, part.MovedTo(at))
		}
		return moved
	}
	return Value{Kind: v.Kind, Text: v.Text, Items: move(v.Items), Keys: move(v.Keys), Range: at}
}
