package service

import (
	"strings"

	"github.com/wasmpipe/wasmpipe/abi"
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

// view returns a string that aliases the request.
func (r *request) view() string { return wire.Text(r.nextOf(abi.String, "a string").Data) }

// text returns a string that may be kept.
func (r *request) text() string { return strings.Clone(r.view()) }

func (r *request) int() int64 {
	n, ok := r.next().Int()
	if !ok {
		violate("a whole number was expected")
	}
	return n
}

func (r *request) bool() bool { return r.next().Kind == abi.True }

func (r *request) array() request { return r.nextOf(abi.Array, "an array").Data }

// reason returns a string, cut to a length that suits a log, that may be kept.
func (r *request) reason() string {
	data := r.nextOf(abi.String, "a reason").Data
	return strings.Clone(wire.Text(data[:min(len(data), maxReasonBytes)]))
}
