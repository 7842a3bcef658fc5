// Package codec frames an input's bytes into records, and writes events as an output's bytes.
package codec

import "github.com/wasmpipe/wasmpipe/runtime/internal/event"

// Spec is one codec as configured.
type Spec struct {
	Name string
	// Dir is where relative paths start.
	Dir string
	// Options is an object that fits the codec's schema, with defaults filled in.
	Options event.Value
}

// Encoder appends one event, with its final newline (dots has none). It is safe for concurrent use.
type Encoder func(dst []byte, e *event.Event) []byte
