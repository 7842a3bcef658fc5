package sdk

import (
	"bytes"

	"github.com/wasmpipe/wasmpipe/abi"
)

// Value is a JSON value, or a missing one. For a String or Number, Data is its text.
type Value = abi.Value

// Builder makes arrays, objects and numbers: Begin, append the parts, End.
type Builder = abi.Buffer

// The kinds of Value.
const (
	Missing = abi.Missing
	Null    = abi.Null
	False   = abi.False
	True    = abi.True
	Number  = abi.Number
	String  = abi.String
	Array   = abi.Array
	Object  = abi.Object
)

// Text returns a string value that aliases text.
func Text(text []byte) Value { return Value{Kind: String, Data: text} }

// TextOf returns a string value. Its Data must not be changed.
func TextOf(text string) Value { return Value{Kind: String, Data: view(text)} }

// Keep returns a copy of v that outlives the call.
func Keep(v Value) Value { return Value{Kind: v.Kind, Data: bytes.Clone(v.Data)} }
