package aggregate

import (
	"github.com/wasmpipe/wasmpipe/abi"
	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

// The most that one target of collect holds for a task.
const (
	maxCollectedValues = 10_000
	maxCollectedBytes  = 1 << 20
)

type operation uint8

const (
	sum operation = iota
	least
	greatest
	first
	last
	collect
)

// measure is one entry of an option such as sum.
type measure struct {
	operation operation
	target    sdk.Field
	source    sdk.Column
}

// tally is a measure's state in one task.
type tally struct {
	amount    amount
	kept      sdk.Builder // encoded values
	values    int32       // how many are kept or, for amount, 1 once it has any
	truncated bool
}

// add takes in a value, and returns by how many bytes the tally grew.
func (t *tally) add(op operation, v sdk.Value, scratch *[]byte) int {
	before := cap(t.kept)
	switch op {
	case first, last:
		if op == last || len(t.kept) == 0 {
			t.kept = t.kept[:0]
			t.kept.Value(v)
		}
	case collect:
		if t.values == maxCollectedValues || len(t.kept)+len(v.Data) > maxCollectedBytes {
			t.truncated = true
		}
		if !t.truncated {
			t.kept.Value(v)
			t.values++
		}
	default:
		n, ok := parseAmount(v, scratch)
		switch {
		case !ok:
		case op == sum:
			t.amount = t.amount.plus(n)
		case t.values == 0, op == least && n.less(t.amount), op == greatest && t.amount.less(n):
			t.amount, t.values = n, 1
		}
	}
	return cap(t.kept) - before
}

// result is Missing where there was no value to choose from. It may alias scratch.
func (t *tally) result(op operation, scratch *[]byte) sdk.Value {
	switch {
	case op == collect:
		return sdk.Value{Kind: sdk.Array, Data: t.kept}
	case op == first || op == last:
		v, _, _ := abi.Next(t.kept)
		return v
	case op == sum || t.values > 0:
		return t.amount.value(scratch)
	}
	return sdk.Value{}
}
