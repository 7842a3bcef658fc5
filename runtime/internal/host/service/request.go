package service

import (
	"strings"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/host/wire"
)

// request is values from a guest, read from the front.
type request []byte

func (r *request) next() abi.Value {
	v, rest, ok := abi.Next(*r)
	if !ok {
		violate("%v", wire.ErrCutShort)
	}
	*r = rest
	return v
}

func (r *request) more() bool { return len(*r) > 0 }

func (r *request) nextOf(kind abi.Kind, what string) abi.Value {
	v := r.next()
	if v.Kind != kind {
		violate("%s was expected, not a value of kind %d", what, v.Kind)
	}
	return v
}

// textOf returns a copy of a string.
func textOf(v abi.Value) string {
	if v.Kind != abi.String {
		violate("a string was expected, not a value of kind %d", v.Kind)
	}
	return strings.Clone(wire.Text(v.Data))
}

// view returns a string that aliases the request.
func (r *request) view() string { return wire.Text(r.nextOf(abi.String, "a string").Data) }

// text returns a string that may be kept.
func (r *request) text() string { return textOf(r.next()) }

func (r *request) int() int64 {
	n, ok := r.next().Int()
	if !ok {
		violate("a whole number was expected")
	}
	return n
}

func (r *request) bool() bool { return r.next().Kind == abi.True }

func (r *request) array() request { return r.nextOf(abi.Array, "an array").Data }

func (r *request) reason() string { return brief(event.View(r.nextOf(abi.String, "a reason").Data)) }

// brief returns a copy of text, cut to a length that suits a log.
func brief(text string) string {
	return wire.Text([]byte(text[:min(len(text), maxReasonBytes)]))
}
