package config

import (
	"strconv"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/config/expression"
)

// datum is a value as written. Unlike HCL's own values it keeps the order of
// keys, the spelling of numbers, text that is not in Unicode's normal form, and
// the place of every part.
type datum struct {
	kind abi.Kind
	// text is that of a string, a number or a bool.
	text string
	// items are the elements of a list, or the values of a map under keys.
	items, keys []datum
	at          hcl.Range
}

func boolDatum(truth bool) datum {
	if truth {
		return datum{kind: abi.True, text: "true"}
	}
	return datum{kind: abi.False, text: "false"}
}

func (d datum) isScalar() bool { return d.kind > abi.Null && d.kind < abi.Array }

// member returns the element or value under a key.
func (d datum) member(key string) (datum, bool) {
	if i, err := strconv.Atoi(key); d.kind == abi.Array && err == nil && i >= 0 && i < len(d.items) {
		return d.items[i], true
	}
	for i := range d.keys {
		if d.keys[i].text == key {
			return d.items[i], true
		}
	}
	return datum{}, false
}

// movedTo returns a copy that stands at another place, such as where a variable is used.
func (d datum) movedTo(at hcl.Range) datum {
	move := func(parts []datum) (moved []datum) {
		for _, part := range parts {
			moved = append(moved, part.movedTo(at))
		}
		return moved
	}
	return datum{d.kind, d.text, move(d.items), move(d.keys), at}
}

func (d datum) appendTexts(texts []string) []string {
	if d.text != "" {
		texts = append(texts, d.text)
	}
	for _, item := range d.items {
		texts = item.appendTexts(texts)
	}
	return texts
}

func (d datum) toCty() cty.Value {
	switch d.kind {
	case abi.True, abi.False:
		return cty.BoolVal(d.kind == abi.True)
	case abi.String:
		return cty.StringVal(d.text)
	case abi.Number:
		if number, err := cty.ParseNumberVal(d.text); err == nil {
			return number
		}
	case abi.Array:
		items := make([]cty.Value, len(d.items))
		for i, item := range d.items {
			items[i] = item.toCty()
		}
		return cty.TupleVal(items)
	case abi.Object:
		members := make(map[string]cty.Value, len(d.items))
		for i, item := range d.items {
			members[d.keys[i].text] = item.toCty()
		}
		return cty.ObjectVal(members)
	}
	return cty.NullVal(cty.DynamicPseudoType)
}

// fromCty reports false for a value that JSON cannot hold.
func fromCty(v cty.Value, at hcl.Range) (d datum, ok bool) {
	ok = true
	switch t := v.Type(); {
	case v.IsNull():
		d.kind = abi.Null
	case !v.IsKnown():
		ok = false
	case t == cty.Bool:
		d = boolDatum(v.True())
	case t == cty.String:
		d.kind, d.text = abi.String, v.AsString()
	case t == cty.Number:
		d.kind = abi.Number
		d.text, ok = expression.Spell(v.AsBigFloat())
	default:
		d.kind = abi.Array
		if t.IsObjectType() || t.IsMapType() {
			d.kind = abi.Object
		}
		for it := v.ElementIterator(); ok && it.Next(); {
			key, element := it.Element()
			if d.kind == abi.Object {
				d.keys = append(d.keys, datum{kind: abi.String, text: key.AsString(), at: at})
			}
			var item datum
			item, ok = fromCty(element, at)
			d.items = append(d.items, item)
		}
	}
	d.at = at
	return d, ok
}
